"""A property: no input of a set makes a formula true."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from networks.arrays import Array
from networks.errors import InputError
from networks.formula import TRUE, Formula, any_of, at_most, atoms, checked, holds
from networks.heads import gives_index
from networks.input_set import InputSet, numbers
from networks.network import Network


@dataclass(frozen=True)
class Tensor:
    """One declaration of a VNN-LIB 2.0 query. A hidden one names its `node` in the model."""

    role: Literal["input", "hidden", "output"]
    name: str
    element: str
    shape: tuple[int, ...]
    network: str = ""
    node: str = ""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Property:
    """Holds when no input in `input_set` satisfies `violation`, as in VNN-LIB.

    `output_size` is the number of outputs that the property's author expects, where known.
    With `real`, its author asks about the network over the real numbers.
    `tensors` are the declarations of a query that names and shapes its variables, and
    `networks` maps each network that it declares to itself, or to the one that it is equal to.
    `vacuous` says why a query has no inputs at all, which makes its violation false.
    `implied` holds on the input set, but a witness's inputs must satisfy it once they are rounded.
    """

    input_set: InputSet
    violation: Formula
    output_size: int | None = None
    real: bool = False
    tensors: tuple[Tensor, ...] = ()
    networks: Mapping[str, str] = field(default_factory=dict)
    vacuous: str = ""
    implied: Formula = TRUE

    def __post_init__(self) -> None:
        if not isinstance(self.input_set, InputSet):
            raise InputError(f"expected an InputSet, not {self.input_set!r:.40}")
        checked(self.violation)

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
        if (reach := numbers(radius, "the radius")).size != 1 or not reach[0] >= 0:
            raise InputError(f"the radius must be zero or more, not {radius}")
        point = numbers(centre, "the centre")
        try:
            low, high = (np.broadcast_to(numbers(x, "it"), point.shape) for x in valid_range)
        except (TypeError, ValueError) as error:
            raise InputError(f"the valid range must be (low, high): {error}") from error
        ball = InputSet(np.maximum(point - reach, low), np.minimum(point + reach, high))
        return cls(ball, misclassified(label, classes), classes)

    def is_violated(self, inputs: Array, outputs: Array) -> bool:
        return all(holds(each, inputs, outputs) for each in (self.violation, self.implied))

    def check_fits(self, network: Network) -> None:
        outputs = 1 if gives_index(network.head) else network.output_size
        for side, ours, theirs in (
            ("inputs", self.input_set.input_size, network.input_size),
            ("outputs", self.output_size or outputs, outputs),
        ):
            if ours != theirs:
                raise InputError(f"the property has {ours} {side} but the network has {theirs}")
        if self.tensors and network.onnx:
            from networks.onnx import Runtime

            runtime = Runtime(network)
            for role, shapes in (("input", runtime.shapes), ("output", runtime.output_shapes)):
                _check_shapes([each for each in self.tensors if each.role == role], shapes)
        for atom in atoms(self.violation):
            for name, terms, size in (
                ("X", atom.inputs, network.input_size),
                ("Y", atom.outputs, outputs),
            ):
                for index, _ in terms:
                    if not 0 <= index < size:
                        raise InputError(
                            f"the property uses {name}_{index} but the network's last is "
                            f"{name}_{size - 1}"
                        )


def _check_shapes(declared: list[Tensor], actual: dict[str, list[int]]) -> None:
    """Tensors are matched in order. Only a flat shape can stand for another without ambiguity."""
    names = [tensor.name for tensor in declared]
    if names != list(actual) and set(names) == set(actual):
        raise InputError(f"the property declares {names}, but the model's order is {list(actual)}")
    if len(declared) != len(actual) and min(len(declared), len(actual)) > 1:
        raise InputError(f"the property declares {names}, but the model has {list(actual)}")
    for tensor, shape in zip(declared, actual.values(), strict=False):
        ours, theirs = ([n for n in each if n != 1] for each in (tensor.shape, shape))
        resized = len(declared) == len(actual) and tensor.size != math.prod(shape)
        if resized or (ours != theirs and min(len(ours), len(theirs)) > 1):
            raise InputError(
                f"{tensor.name} is declared {list(tensor.shape)}, but the model has {shape}"
            )


def misclassified(label: int, classes: int) -> Formula:
    """Some other class scores at least as high as `label`."""
    if not all(isinstance(number, Integral) for number in (label, classes)):
        raise InputError(f"label and classes must be whole numbers, not {label!r} and {classes!r}")
    if not 0 <= label < classes:
        raise InputError(f"label {label} is not one of the classes 0 to {classes - 1}")
    rivals = (rival for rival in range(classes) if rival != label)
    return any_of(at_most(0, outputs={label: 1, rival: -1}) for rival in rivals)
