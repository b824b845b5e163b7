"""Declared variables: scalars in VNN-LIB 1.0, and tensors in 2.0."""

import math
import re
from typing import Literal

from networks.errors import InputError
from networks.property import Tensor
from networks.vnnlib.limits import MAX_VARIABLES
from networks.vnnlib.operators import Variable

SCALAR = re.compile(r"([XY])_(\d{1,30})")
ELEMENT = re.compile(r"([^][]+)(?:\[([\d,\s]{0,500})\])?")
TENSOR = re.compile(r'([^][ ]+) (\w+) ?\[([\d,\s]{0,500})\](?: ?("[^"]*"|[^" ]+))?')
ROLES: dict[str, Literal["input", "hidden", "output"]] = {
    "declare-input": "input",
    "declare-hidden": "hidden",
    "declare-output": "output",
}


class Declarations:
    """Inputs and outputs are numbered row-major, tensor after tensor in the order declared.

    Hidden tensors count as outputs.
    """

    def __init__(self) -> None:
        self.sizes = {"X": 0, "Y": 0}
        self.scalars: dict[str, Variable] = {}
        self.networks: dict[str, str] = {}
        self.tensors: list[Tensor] = []
        self._tensors: dict[str, tuple[str, int, list[int]]] = {}

    def declare_scalar(self, name: str, sort: str) -> None:
        if not (match := SCALAR.fullmatch(name)):
            raise InputError(
                f"variables must be named X_0, X_1, ... and Y_0, ..., not {name!r:.40}"
            )
        if sort != "Real":
            raise InputError(f"{name} is declared {sort!r:.40}, but only Real is supported")
        side, index = match[1], int(match[2])
        self.scalars[name] = side, index
        self._grow(side, index + 1)

    def declare_network(self, network: str, entries: list[list[str]]) -> None:
        if self.scalars or network in self.networks:
            raise InputError(f"the network {network!r:.40} is declared twice, or after scalars")
        original = network
        for kind, *words in entries:
            if kind in ROLES:
                self._declare_tensor(network, kind, " ".join(words))
            elif kind not in ("equal-to", "isomorphic-to"):
                raise InputError(f"{kind!r:.40} is not part of a network's declaration")
            elif len(words) != 1 or words[0] not in self.networks:
                raise InputError(f"{kind} must name a network that is declared before {network}")
            elif kind == "equal-to":  # No proof relies on the other relation.
                original = self.networks[words[0]]
        self.networks[network] = original
        roles = [tensor.role for tensor in self.tensors if tensor.network == network]
        if "output" in roles and "hidden" in roles[roles.index("output") :]:
            raise InputError(f"{network} must declare its hidden tensors before its outputs")

    def _declare_tensor(self, network: str, kind: str, text: str) -> None:
        role, match = ROLES[kind], TENSOR.fullmatch(text)
        if not match or (role == "hidden" and not match[4]):
            node = ' "NODE"' if role == "hidden" else ""
            raise InputError(f"expected ({kind} NAME TYPE [SHAPE]{node})")
        name, element, shape = match[1], match[2], _integers(match[3])
        side = "X" if role == "input" else "Y"
        if side == "X" and not element.lower().startswith(("float", "real", "double")):
            raise InputError(f"{name} is declared {element}, but inputs must have a real type")
        if name in self._tensors:
            raise InputError(f"{name} is declared twice")
        node = match[4].strip('"') if role == "hidden" else ""
        self.tensors.append(Tensor(role, name, element, tuple(shape), network, node))
        self._tensors[name] = side, self.sizes[side], shape
        self._grow(side, self.sizes[side] + math.prod(shape))

    def _grow(self, side: str, size: int) -> None:
        if size > self.sizes[side]:
            if size > MAX_VARIABLES:
                raise InputError(f"{size:,} variables exceed the limit of {MAX_VARIABLES:,}")
            self.sizes[side] = size

    def lookup(self, word: str) -> Variable:
        if word in self.scalars:
            return self.scalars[word]
        match = ELEMENT.fullmatch(word)
        if not match or match[1] not in self._tensors:
            raise InputError(f"{word!r:.40} is neither a number nor a declared variable")
        (side, start, shape), indices = self._tensors[match[1]], _integers(match[2] or "")
        if len(indices) != len(shape) or any(map(int.__ge__, indices, shape)):
            raise InputError(f"{word} does not fit the declared shape {shape}")
        flat = 0
        for index, length in zip(indices, shape, strict=True):
            flat = flat * length + index
        return side, start + flat


def _integers(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]
