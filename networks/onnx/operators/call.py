"""One ONNX node with the values of its inputs, as an operator's lowering sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import onnx

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.builder import Builder
from networks.onnx.model_file import STANDARD_DOMAINS
from networks.onnx.values import Linear, Value


@dataclass(frozen=True)
class Call:
    """`last` says that only operators which a head can move past come after it.

    `sign_matters` says that it leads to a function with a limited domain, such as a quotient.
    """

    node: onnx.NodeProto
    inputs: list[Any]  # a Value, or None for an omitted optional input
    opset: int
    build: Builder
    last: bool = False
    sign_matters: bool = False

    @property
    def operator(self) -> str:
        return operator_name(self.node)

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return {entry.name: onnx.helper.get_attribute_value(entry) for entry in self.node.attribute}

    def get(self, attribute: str, default: Any = None) -> Any:
        value = self.attributes.get(attribute, default)
        return value.decode() if isinstance(value, bytes) else value

    def optional(self, index: int, attribute: str = "", default: Any = None) -> Any:
        """A constant argument. Many were attributes in old opsets and are inputs in new ones."""
        value = self.inputs[index] if index < len(self.inputs) else None
        if value is None:
            return self.get(attribute, default)
        if not isinstance(value, np.ndarray):
            name = self.node.input[index]
            raise InputError(f"{name!r} depends on the input, but only a constant is supported")
        return value

    def weights(self, index: int, attribute: str = "", default: Any = None) -> Array:
        return np.asarray(self._required(index, attribute, default), float)

    def integers(self, index: int, attribute: str = "", default: Any = None) -> list[int]:
        return [int(value) for value in np.ravel(self._required(index, attribute, default))]

    def _required(self, index: int, attribute: str, default: Any) -> Any:
        value = self.optional(index, attribute, default)
        if value is None:
            raise InputError(f"{attribute or f'input {index}'} is missing")
        return value

    @property
    def data(self) -> Linear:
        """The first input, of an operator whose other inputs must all be constants."""
        for index in range(1, len(self.inputs)):
            self.optional(index)
        return self.inputs[0]


# Several outputs come as a list, with None for one that cannot be used.
Lowering: TypeAlias = Callable[[Call], Value | list[Value | None]]


def operator_name(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"


def describe(node: onnx.NodeProto) -> str:
    return f"operator {operator_name(node)} at node {node.name or ', '.join(node.output)!r}"
