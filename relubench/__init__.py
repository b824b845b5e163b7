"""The Python interface; see docs/python.md. A name's module is imported when it is first used."""

from __future__ import annotations

import importlib
import math
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.choices import DEFAULT_SOLVER

if TYPE_CHECKING:
    from bench.analysis.frame import load_results
    from bench.solvers.protocol import Solution
    from encoders.files import read_milp, write_milp
    from encoders.milp import Milp
    from networks.errors import InputError
    from networks.formula import all_of, any_of, at_most, negate
    from networks.input_set import InputSet
    from networks.network import Network
    from networks.onnx import read_onnx, write_onnx
    from networks.property import Property
    from networks.vnnlib import read_vnnlib, write_vnnlib
    from prover.outcome import Outcome
    from prover.single_model import encode

__all__ = [
    "InputError", "InputSet", "Milp", "Network", "Outcome", "Property", "Solution",
    "all_of", "any_of", "at_most", "encode", "load_results", "negate", "read_milp", "read_onnx",
    "read_vnnlib", "solve", "verify", "write_milp", "write_onnx", "write_vnnlib",
]  # fmt: skip
_MODULES = {
    "bench.analysis.frame": ("load_results",),
    "bench.solvers.protocol": ("Solution",),
    "prover.outcome": ("Outcome",),
    "prover.single_model": ("encode",),
    "encoders.files": ("read_milp", "write_milp"),
    "encoders.milp": ("Milp",),
    "networks.errors": ("InputError",),
    "networks.formula": ("all_of", "any_of", "at_most", "negate"),
    "networks.input_set": ("InputSet",),
    "networks.network": ("Network",),
    "networks.onnx": ("read_onnx", "write_onnx"),
    "networks.property": ("Property",),
    "networks.vnnlib": ("read_vnnlib", "write_vnnlib"),
}


def verify(
    network: Network | str | PathLike[str], prop: Property | str | PathLike[str], **options: Any
) -> Outcome:
    """Prove a property, or find a counterexample. Paths are read as ONNX and VNN-LIB.

    Options: strategy, solver, formulation, timeout, jobs, seed, permutation, profile, parameters
    and minimise.
    """
    from bench.options import Options, verify
    from networks.onnx import read_onnx
    from networks.vnnlib import read_vnnlib

    chosen = Options(**options)
    if isinstance(network, str | PathLike):
        network = read_onnx(Path(network))
    if isinstance(prop, str | PathLike):
        prop = read_vnnlib(Path(prop))
    return verify(network, prop, chosen)


def solve(
    milp: Milp, solver: str = DEFAULT_SOLVER, timeout: float = math.inf, **request: Any
) -> Solution:
    """Minimise a MILP. Options: cutoff, target, node_limit, presolve, seed, profile, parameters."""
    from bench.solvers import get_solver
    from bench.solvers.protocol import Request

    return get_solver(solver).solve(milp, Request(timeout, **request))


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'relubench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
