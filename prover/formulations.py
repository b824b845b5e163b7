"""A formulation says what MILP is emitted: a kind of bounds, and a kind of rows built from them."""

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from encoders.rows import ROWS
from networks.errors import InputError
from prover.bounds import BOUNDS

if TYPE_CHECKING:
    from encoders.bounds import Bounds
    from encoders.encode import Encoding
    from encoders.rows.interface import Kind
    from networks.deadline import Deadline
    from networks.input_set import InputSet
    from networks.network import Network
    from networks.query import Query


@dataclass(frozen=True)
class Formulation:
    bounds: str
    rows: str

    @classmethod
    def named(cls, name: str) -> "Formulation":
        if name not in PRESETS:
            raise InputError(f"unknown formulation {name!r}; choose from {', '.join(PRESETS)}")
        return PRESETS[name]

    @property
    def is_literal(self) -> bool:
        """Whether the model keeps what the bounds have already decided."""
        return self._rows.literal

    @property
    def _rows(self) -> "type[Kind]":
        return importlib.import_module(ROWS[self.rows]).Rows

    def bound(self, network: "Network", box: "InputSet", deadline: "Deadline") -> "Bounds":
        return importlib.import_module(BOUNDS[self.bounds]).bounds(network, box, deadline)

    def encode(
        self, query: "Query", bounds: "Bounds", minimise: bool, deadline: "Deadline"
    ) -> "Encoding":
        from encoders.encode import encode_query

        return encode_query(query, bounds, self._rows, minimise, deadline)


PRESETS = {
    "constant": Formulation("constant", "textbook"),
    "interval": Formulation("interval", "scaled"),
    "symbolic": Formulation("symbolic", "scaled"),
    "lp": Formulation("lp", "scaled"),
    "partition": Formulation("lp", "partition"),
    "ideal": Formulation("lp", "ideal"),
    "branched": Formulation("branched", "scaled"),
}
DEFAULT_FORMULATION = "branched"
