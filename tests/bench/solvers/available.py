import pytest

from bench.solvers import OPEN_SOLVERS, get_solver
from bench.solvers.conformance.models import small_model
from bench.solvers.protocol import Request
from networks.errors import InputError


def available(name):
    """The solver. Skips the test if it is a commercial one with no package or licence."""
    if name not in OPEN_SOLVERS:
        try:
            get_solver(name).solve(small_model([[1]], (0, 1), 1), Request())
        except InputError as error:
            pytest.skip(str(error))
    return get_solver(name)
