"""The set of inputs that a property ranges over."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from networks.arrays import Array
from networks.errors import InputError
from networks.formula import Formula, at_most
from networks.network import Network


def numbers(values: ArrayLike, what: str) -> Array:
    """A flat float64 copy of what a user passed."""
    try:
        return np.array(values, float).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numeric, not {values!r:.40}") from error


@dataclass(frozen=True, eq=False)
class Constraints:
    """`lower <= matrix @ parameters <= upper`, with whole numbers where `integral` is set.

    `anchor` satisfies them all. It shows that the set is not empty, and repairs pull towards it.
    """

    matrix: sparse.csr_array
    lower: Array
    upper: Array
    integral: Array
    anchor: Array

    def as_formulas(self) -> Iterator[Formula]:
        """The rows, without integrality."""
        for index, (lower, upper) in enumerate(zip(self.lower, self.upper, strict=True)):
            row = self.matrix[[index]]
            for sign, limit in ((1, upper), (-1, -lower)):
                if np.isfinite(limit):
                    yield at_most(
                        limit, inputs=dict(zip(row.indices, sign * row.data, strict=True))
                    )


@dataclass(frozen=True, eq=False)
class InputSet:
    """A box of parameters, cut by optional constraints and sent to the inputs by `deformation`.

    Without a deformation the parameters are the inputs. A deformation is any network, so it may
    be an affine map or also clip its result.
    """

    lower: Array
    upper: Array
    constraints: Constraints | None = None
    deformation: Network | None = None

    def __post_init__(self) -> None:
        for name in ("lower", "upper"):
            bound = numbers(getattr(self, name), f"the {name} bounds")
            object.__setattr__(self, name, bound)
            if not np.isfinite(bound).all():
                index = np.flatnonzero(~np.isfinite(bound))[0]
                raise InputError(f"input X_{index} has no finite {name} bound")
        if self.lower.size != self.upper.size:
            raise InputError(f"{self.lower.size} lower bounds but {self.upper.size} upper bounds")
        widths = {
            "constraints": self.constraints and self.constraints.matrix.shape[1],
            "deformation": self.deformation and self.deformation.input_size,
        }
        for name, width in widths.items():
            if width not in (None, self.lower.size):
                raise InputError(f"{self.lower.size} bounds but {width} parameters in the {name}")
        if (self.lower > self.upper).any():
            index = np.flatnonzero(self.lower > self.upper)[0]
            raise InputError(
                f"input X_{index} has no possible value: its lower bound {self.lower[index]} "
                f"is above its upper bound {self.upper[index]}"
            )

    @property
    def input_size(self) -> int:
        return self.deformation.output_size if self.deformation else self.lower.size

    @property
    def anchor(self) -> Array:
        """Parameters that are known to lie in the set."""
        return self.constraints.anchor if self.constraints else (self.lower + self.upper) / 2

    def inputs(self, parameters: Array) -> Array:
        return self.deformation(parameters) if self.deformation else parameters

    def satisfies_constraints(self, parameters: Array) -> bool:
        """Whether the rows and integrality hold, in exact arithmetic. The box is not checked."""
        if self.constraints is None:
            return True
        if (parameters[self.constraints.integral] % 1).any():
            return False
        rows = self.constraints.matrix.tocoo()
        totals = [Fraction(0)] * rows.shape[0]
        for row, value, parameter in zip(rows.row, rows.data, parameters[rows.col], strict=True):
            totals[row] += Fraction(float(value)) * Fraction(float(parameter))
        limits = zip(self.constraints.lower.tolist(), self.constraints.upper.tolist(), strict=True)
        return all(low <= total <= high for total, (low, high) in zip(totals, limits, strict=True))
