"""Declared variables: scalars in VNN-LIB 1.0, and tensors in 2.0."""

import math
import re

from networks.errors import InputError
from networks.property import Tensor
from networks.vnnlib.limits import MAX_VARIABLES
from networks.vnnlib.operators import Variable

SCALAR = re.compile(r"([XY])_(\d{1,30})")
ELEMENT = re.compile(r"([^][]+)(?:\[([\d,\s]{0,500})\])?")
TENSOR = re.compile(r'([^][ ]+) (\w+) ?\[([\d,\s]{0,500})\](?: "[^"]*")?')
SIDES = {"declare-input": "X", "declare-output": "Y"}


class Declarations:
    """Inputs and outputs are numbered row-major, tensor after tensor in the order declared."""

    def __init__(self) -> None:
        self.sizes = {"X": 0, "Y": 0}
        self.scalars: dict[str, Variable] = {}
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

    def declare_network(self, entries: list[list[str]]) -> None:
        if self._tensors or self.scalars:
            raise InputError("a second network is declared, but only one is supported")
        for kind, *words in entries:
            if kind not in SIDES:
                raise InputError(f"{kind!r:.40} is not supported, only inputs and outputs")
            if not (match := TENSOR.fullmatch(" ".join(words))):
                raise InputError(f"expected ({kind} NAME TYPE [SHAPE])")
            name, element, shape, side = match[1], match[2], _integers(match[3]), SIDES[kind]
            if not element.lower().startswith(("float", "real", "double")):
                raise InputError(f"{name} is declared {element}, but only real types are supported")
            if name in self._tensors:
                raise InputError(f"{name} is declared twice")
            self.tensors.append(
                Tensor("input" if side == "X" else "output", name, element, tuple(shape))
            )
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
