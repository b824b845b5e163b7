"""From a request to one solver's named settings, and which of those a user may change."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TypeAlias

import numpy as np
from scipy import sparse

from bench.solvers.protocol import Request
from encoders.milp import Milp
from networks.errors import InputError

Value: TypeAlias = bool | int | float | str
Settings: TypeAlias = Mapping[str, Value]

ABSOLUTE_GAP = 1e-9
MOST_NODES = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What one solver calls each setting.

    Proofs rely on `always` and on what matches a pattern in `reserved`, so users cannot set those.
    They can tighten `gaps` and `tolerances`; the latter are listed with the solver's defaults.
    """

    name: str
    profiles: Mapping[str, Settings]
    always: Settings
    gaps: tuple[str, str]  # Relative, absolute.
    tolerances: Mapping[str, float]
    reserved: str
    no_presolve: Settings
    no_cuts: Settings
    seconds: str
    nodes: str
    seed: str
    target: str | None = None

    def settings(self, request: Request, target: float | None = None) -> dict[str, Value]:
        """All but the time limit and the cutoff. Later entries override earlier ones."""
        if request.profile not in self.profiles:
            known = ", ".join(self.profiles)
            raise InputError(f"unknown profile {request.profile!r}; choose from {known}")
        for name, value in request.parameters.items():
            self.check(name, value)
        layers = (
            {**self.always, **self._gaps, self.seed: request.seed},
            self.profiles[request.profile],
            request.parameters,
            {} if request.presolve else self.no_presolve,
            {} if request.cuts else self.no_cuts,
            {} if request.node_limit is None else {self.nodes: min(request.node_limit, MOST_NODES)},
            {self.target: target} if self.target and target is not None else {},
        )
        settings: dict[str, Value] = {}
        for layer in layers:  # Order counts where one setting stands for a group of others.
            settings = {name: settings[name] for name in settings if name not in layer} | {**layer}
        return settings

    def check(self, name: str, value: Value) -> None:
        """Refuse a user's parameter that would change what a status means."""
        if not re.fullmatch(r"[\w./-]+", name) or not str(value).isprintable():
            raise self.bad_parameter(name, value)
        ceilings = {_plain(key): most for key, most in {**self.tolerances, **self._gaps}.items()}
        fixed = (*self.always, self.seconds, self.target or "", *self.reserved.split())
        if (most := ceilings.get(_plain(name))) is not None:
            if not _number(value) <= most:
                raise InputError(f"proofs rely on {self.name}'s {name!r} being at most {most:g}")
        elif any(fnmatchcase(_plain(name), _plain(pattern)) for pattern in fixed):
            raise InputError(f"proofs rely on {self.name}'s {name!r}, so it cannot be given")

    def bad_parameter(self, name: str, value: Value) -> InputError:
        return InputError(f"{self.name} has no parameter {name!r} that takes the value {value!r}")

    @property
    def _gaps(self) -> dict[str, float]:
        return dict(zip(self.gaps, (0.0, ABSOLUTE_GAP), strict=True))


def with_cutoff_row(milp: Milp, cutoff: float | None) -> Milp:
    """A row means the same in every solver, for LPs too. Their cutoff settings do not."""
    if cutoff is None:
        return milp
    return replace(
        milp,
        matrix=sparse.vstack([milp.matrix, sparse.csr_array(milp.objective[None])], "csr"),
        row_lower=np.append(milp.row_lower, -np.inf),
        row_upper=np.append(milp.row_upper, cutoff - milp.offset),
    )


def _plain(name: str) -> str:
    return name.lower().replace("_", "")  # As the most lenient solver compares names.


def _number(value: Value) -> float:
    try:
        return float(value)
    except ValueError:
        return math.nan
