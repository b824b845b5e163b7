import pytest

from bench.solvers.conformance.models import small_model
from encoders.highs_model import extract_milp, load_highs
from networks.errors import InputError


@pytest.mark.parametrize(("relax", "minimum"), [(False, 4), (True, 3.5)])
def test_loads_the_model_or_its_relaxation(relax, minimum):
    highs = load_highs(small_model([[2, 2]], (1, 3), 1, offset=3), relax)
    highs.run()
    assert highs.getObjectiveValue() == minimum


def test_keeps_tiny_coefficients():
    milp = small_model([[1e-11, 1]], (0, 1), 1)
    assert extract_milp(load_highs(milp)).hash == milp.hash


def test_refuses_what_highs_cannot_hold():
    with pytest.raises(InputError, match="too large"):
        load_highs(small_model([[1e30]], (0, 1), 1))
