"""A property: no input of a set makes a formula true."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from networks.errors import InputError
from networks.formula import Formula, any_of, at_most, atoms
from networks.input_set import InputSet
from networks.network import Network


@dataclass(frozen=True, eq=False)
class Property:
    """Holds when no input in `input_set` satisfies `violation`, as in VNN-LIB.

    `output_size` is the number of outputs that the property's author expects, where known.
    With `real`, its author asks about the network over the real numbers.
    """

    input_set: InputSet
    violation: Formula
    output_size: int | None = None
    real: bool = False

    @classmethod
    def robustness(
        cls,
        centre: ArrayLike,
        radius: float,
        label: int,
        classes: int,
        valid_range: tuple[float, float] = (-np.inf, np.inf),
    ) -> "Property":
        """Class `label` scores strictly highest throughout an l-infinity ball."""
        if not radius >= 0:
            raise InputError(f"the radius must be zero or more, not {radius}")
        point = np.asarray(centre, float)
        low, high = valid_range
        ball = InputSet(np.maximum(point - radius, low), np.minimum(point + radius, high))
        return cls(ball, misclassified(label, classes), classes)

    def check_fits(self, network: Network) -> None:
        for side, ours, theirs in (
            ("inputs", self.input_set.input_size, network.input_size),
            ("outputs", self.output_size or network.output_size, network.output_size),
        ):
            if ours != theirs:
                raise InputError(f"the property has {ours} {side} but the network has {theirs}")
        for atom in atoms(self.violation):
            for name, terms, size in (
                ("X", atom.inputs, network.input_size),
                ("Y", atom.outputs, network.output_size),
            ):
                for index, _ in terms:
                    if not 0 <= index < size:
                        raise InputError(
                            f"the property uses {name}_{index} but the network's last is "
                            f"{name}_{size - 1}"
                        )


def misclassified(label: int, classes: int) -> Formula:
    """Some other class scores at least as high as `label`."""
    if not 0 <= label < classes:
        raise InputError(f"label {label} is not one of the classes 0 to {classes - 1}")
    rivals = (rival for rival in range(classes) if rival != label)
    return any_of(at_most(0, outputs={label: 1, rival: -1}) for rival in rivals)
