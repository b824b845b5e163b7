"""A formulation says what MILP is emitted: a kind of bounds, and a kind of rows built from them."""

from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

from encoders.rows import ROWS
from networks.errors import InputError
from networks.registry import Registry
from prover.bounds import BOUNDS

if TYPE_CHECKING:
    from encoders.bounds import Bounds
    from encoders.encode import Encoding
    from encoders.rows.interface import Kind
    from networks.deadline import Deadline
    from networks.input_set import InputSet
    from networks.network import Network
    from networks.query import Query

JOINER = "+"


@dataclass(frozen=True)
class Formulation:
    bounds: str
    rows: str

    @classmethod
    def named(cls, name: str, bounds: str | None = None, rows: str | None = None) -> "Formulation":
        """A preset or a label, with either half replaced. Refuses a pair that makes no sense."""
        halves = name.split(JOINER)
        if name not in PRESETS and len(halves) != 2:
            raise InputError(
                f"unknown formulation {name!r}; choose from {', '.join(PRESETS)}, or BOUNDS+ROWS"
            )
        start = PRESETS.get(name) or cls(*halves)
        chosen = cls(
            start.bounds if bounds is None else bounds, start.rows if rows is None else rows
        )
        if chosen not in PRESETS.values() and (reason := chosen.objection()):
            raise InputError(f"{chosen.bounds} bounds do not go with {chosen.rows} rows: {reason}")
        return chosen

    @property
    def label(self) -> str:
        presets = (name for name, preset in PRESETS.items() if preset == self)
        return next(presets, f"{self.bounds}{JOINER}{self.rows}")

    @property
    def fingerprint(self) -> str:
        """Changes with the code of a half that is a plug-in."""
        return BOUNDS.fingerprint(self.bounds) + ROWS.fingerprint(self.rows)

    @property
    def is_literal(self) -> bool:
        """Whether the model keeps what the bounds have already decided."""
        return self._rows.literal

    def objection(self) -> str | None:
        if all([hasattr(self._bounds, "one_for_all"), self._rows.bounds_terms]):
            return "those rows bound each neuron's terms themselves, which would undo the one M"
        return None

    def bound(self, network: "Network", box: "InputSet", deadline: "Deadline") -> "Bounds":
        return self._bounds.bounds(network, box, deadline)

    def encode(
        self, query: "Query", bounds: "Bounds", minimise: bool, deadline: "Deadline"
    ) -> "Encoding":
        from encoders.encode import encode_query

        bounds = self._for_rows(query.margins, bounds)
        return encode_query(query, bounds, self._rows, minimise, deadline)

    def embed(self, network: "Network", box: "InputSet") -> "Encoding":
        """The network itself over an input set, as a part for a user's own model."""
        from encoders.embedding import embed, from_parameters
        from networks.deadline import NEVER

        whole = from_parameters(network, box)
        return embed(whole, box, self._for_rows(whole, self.bound(whole, box, NEVER)), self._rows)

    def _for_rows(self, network: "Network", bounds: "Bounds") -> "Bounds":
        widens = hasattr(self._bounds, "one_for_all") and not self.is_literal
        return self._bounds.one_for_all(network, bounds) if widens else bounds

    @property
    def _bounds(self) -> ModuleType:
        return _offering(BOUNDS, self.bounds, "bounds")

    @property
    def _rows(self) -> "type[Kind]":
        return _offering(ROWS, self.rows, "Rows").Rows


def _offering(registry: Registry, name: str, attribute: str) -> ModuleType:
    if not hasattr(module := registry.load(name), attribute):
        raise InputError(f"{registry.noun} {name} must be a module that offers `{attribute}`")
    return module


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
