"""The Python interface; see docs/python.md. A name's module is imported when it is first used."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Before it is imported, which would run the user's code. It checks the other packages itself.
_found = getattr(find_spec("bench"), "origin", None)
if _found and Path(_found).resolve() != Path(__file__).resolve().parents[1] / "bench/__init__.py":
    raise ImportError(f"{_found} hides relubench's own package 'bench'; rename it")

from bench.solvers import DEFAULT_SOLVER  # noqa: E402
from networks.errors import InputError  # noqa: E402
from prover.formulations import DEFAULT_FORMULATION  # noqa: E402

if TYPE_CHECKING:
    from bench.analysis.frame import load_results
    from bench.questions.answers import Comparison, Range
    from bench.questions.extremes import Extreme
    from bench.solvers.protocol import Solution
    from encoders.encode import Encoding
    from encoders.files import read_milp, write_milp
    from encoders.milp import Milp
    from networks.features import Feature
    from networks.formula import all_of, any_of, at_most, negate
    from networks.input_set import InputSet
    from networks.network import Network
    from networks.onnx import read_onnx, write_onnx
    from networks.property import Property
    from networks.vnnlib import read_vnnlib, write_vnnlib
    from prover.outcome import Outcome
    from relubench.questions import (
        difference_within,
        keeps_class,
        largest_difference,
        monotone,
        output_range,
    )

__all__ = [
    "Comparison",
    "Extreme",
    "Feature",
    "InputError",
    "InputSet",
    "Milp",
    "Network",
    "Outcome",
    "Property",
    "Range",
    "Solution",
    "all_of",
    "any_of",
    "at_most",
    "difference_within",
    "encode",
    "keeps_class",
    "largest_difference",
    "load_results",
    "monotone",
    "negate",
    "output_range",
    "read_milp",
    "read_onnx",
    "read_vnnlib",
    "solve",
    "verify",
    "write_milp",
    "write_onnx",
    "write_vnnlib",
]  # fmt: skip
_MODULES = {
    "relubench.questions": (
        "Comparison",
        "Extreme",
        "Feature",
        "Range",
        "difference_within",
        "keeps_class",
        "largest_difference",
        "monotone",
        "output_range",
    ),
    "bench.analysis.frame": ("load_results",),
    "bench.solvers.protocol": ("Solution",),
    "prover.outcome": ("Outcome",),
    "encoders.files": ("read_milp", "write_milp"),
    "encoders.milp": ("Milp",),
    "networks.formula": ("all_of", "any_of", "at_most", "negate"),
    "networks.input_set": ("InputSet",),
    "networks.network": ("Network",),
    "networks.onnx": ("read_onnx", "write_onnx"),
    "networks.property": ("Property",),
    "networks.vnnlib": ("read_vnnlib", "write_vnnlib"),
}


def verify(
    network: Network | str | PathLike[str] | Mapping[str, Network | str | PathLike[str]],
    prop: Property | str | PathLike[str],
    *,
    strategy: str = "auto",
    solver: str = DEFAULT_SOLVER,
    executable: str | None = None,
    formulation: str = DEFAULT_FORMULATION,
    bounds: str | None = None,
    rows: str | None = None,
    arithmetic: str = "model",
    timeout: float = 300.0,
    jobs: int = 1,
    seed: int = 0,
    permutation: int = 0,
    profile: str | None = None,
    parameters: Mapping[str, bool | int | float | str] | None = None,
    minimise: bool = False,
) -> Outcome:
    """Prove a property, or find a counterexample. Paths are read as ONNX and VNN-LIB."""
    options = {name: value for name, value in locals().items() if name not in ("network", "prop")}
    from bench import configuration

    options["parameters"] = parameters or {}
    chosen = configuration.Configuration(**options)
    return configuration.verify(*_read(network, prop), chosen)


def encode(
    network: Network | str | PathLike[str],
    prop: Property | InputSet | str | PathLike[str],
    formulation: str = DEFAULT_FORMULATION,
    minimise: bool = False,
    arithmetic: str = "model",
    *,
    bounds: str | None = None,
    rows: str | None = None,
    embed: bool = False,
) -> Encoding:
    """The model that the `milp` strategy solves. With `minimise`, no disjunct is left out.

    With `embed`, it is the network alone over an input set, with columns for its outputs.
    """
    from bench.configuration import Configuration
    from networks.formula import FALSE
    from networks.input_set import InputSet
    from networks.property import Property
    from prover import single_model
    from prover.formulations import Formulation

    chosen = Configuration(formulation=formulation, bounds=bounds, rows=rows, minimise=minimise)
    if not embed:
        return single_model.encode(*_read(network, prop), chosen.formulation, minimise, arithmetic)
    network, prop = _read(network, Property(prop, FALSE) if isinstance(prop, InputSet) else prop)
    return Formulation.named(chosen.formulation).embed(network, prop.input_set)


def solve(
    milp: Milp,
    solver: str = DEFAULT_SOLVER,
    timeout: float = math.inf,
    *,
    executable: str | None = None,
    cutoff: float | None = None,
    target: float | None = None,
    node_limit: int | None = None,
    presolve: bool = True,
    seed: int = 0,
    profile: str = "default",
    parameters: Mapping[str, bool | int | float | str] | None = None,
) -> Solution:
    """Minimise a MILP."""
    from bench.configuration import Configuration, check_fields
    from encoders.milp import Milp
    from prover.solver import Request

    request = Request(
        seconds=timeout, cutoff=cutoff, target=target, node_limit=node_limit, presolve=presolve,
        seed=seed, profile=profile, parameters=parameters or {},
    )  # fmt: skip
    check_fields(request)
    if not isinstance(milp, Milp):
        raise InputError(f"solve needs a Milp, not {type(milp).__name__}; see encode and read_milp")
    return Configuration(solver=solver, executable=executable, profile=profile).solve(milp, request)


def _read(network: object, prop: object) -> tuple[Network, Property]:
    from networks.network import Network
    from networks.onnx import read_onnx
    from networks.property import Property
    from networks.vnnlib import read_vnnlib

    network = read_onnx(Path(network)) if isinstance(network, str | PathLike) else network
    prop = read_vnnlib(Path(prop)) if isinstance(prop, str | PathLike) else prop
    if isinstance(network, Mapping) and network and isinstance(prop, Property):
        from networks.fitting import bind

        return bind({name: _read(each, prop)[0] for name, each in network.items()}, prop)
    if not isinstance(network, Network) or not isinstance(prop, Property):
        given = f"{type(network).__name__} and {type(prop).__name__}"
        raise InputError(f"expected a Network and a Property, or their paths, not {given}")
    return network, prop


if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(module), name)
        raise AttributeError(f"module 'relubench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
