"""VNN-COMP result files: a verdict, then a witness. Imports no numeric library."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from networks.errors import InputError

if TYPE_CHECKING:
    from networks.property import Tensor

VERDICTS = {
    "sat": "sat",
    "violated": "sat",
    "unsat": "unsat",
    "holds": "unsat",
    "timeout": "timeout",
    "timed-out": "timeout",
    "unknown": "unknown",
    "error": "error",
}
_SCALAR = re.compile(r"\(\s*X_(\d+)\s+(\(\s*-\s*[^\s()]+\s*\)|[^\s()]+)\s*\)")
_TENSOR_HEADER = re.compile(r"^[ \t]*(\S+)[ \t]+\w+[ \t]*\[([\d, \t]*)\][ \t]*$", re.MULTILINE)


def write_result(
    path: str | Path,
    verdict: str,
    inputs: Iterable[float] | None = None,
    outputs: Iterable[float] | None = None,
    tensors: Sequence["Tensor"] = (),
) -> None:
    witness = "" if inputs is None else assignment(inputs, outputs, tensors)
    Path(path).write_text(f"{verdict}\n{witness}", encoding="utf-8")


def assignment(
    inputs: Iterable[float], outputs: Iterable[float] | None, tensors: Sequence["Tensor"]
) -> str:
    """A witness in the syntax of VNN-LIB 2.0 if `tensors` were declared, and else of 1.0."""
    values = {"X": map(float, inputs), "Y": map(float, () if outputs is None else outputs)}
    if not tensors:
        pairs = (f"({side}_{i} {x!r})" for side in values for i, x in enumerate(values[side]))
        return "(" + "\n ".join(pairs) + ")\n"
    lines = []
    for tensor in tensors:
        lines.append(f"{tensor.name} {tensor.element} [{','.join(map(str, tensor.shape))}]")
        lines += map(repr, islice(values["X" if tensor.role == "input" else "Y"], tensor.size))
    return "\n".join([*lines, ""])


def read_result(
    path: str | Path, tensors: Sequence["Tensor"] = ()
) -> tuple[str, list[float] | None]:
    """The verdict (sat, unsat, timeout, unknown or error), and the flat inputs of any witness."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    word, *rest = text.split(maxsplit=1) or [""]
    verdict = VERDICTS.get(word.lower())
    if verdict is None:
        raise InputError(f"{path} starts with {word[:40]!r}, which is not a verdict")
    if verdict != "sat" or not rest:
        return verdict, None
    try:
        [witness] = rest
        return verdict, _scalars(witness) if witness[0] == "(" else _input_tensors(witness, tensors)
    except ValueError as error:
        raise InputError(f"{path} has a malformed witness: {error}") from None


def _scalars(witness: str) -> list[float]:
    """VNN-LIB 1.0: `((X_0 0.5) (X_1 (- 2)) (Y_0 1))`, in any order."""
    found = _SCALAR.findall(witness)
    pairs = sorted((int(index), float(re.sub(r"[()\s]", "", value))) for index, value in found)
    if not pairs or [index for index, _ in pairs] != list(range(len(pairs))):
        raise ValueError("it must give X_0, X_1 and so on, once each")
    return [value for _, value in pairs]


def _input_tensors(witness: str, declared: Sequence["Tensor"]) -> list[float]:
    """VNN-LIB 2.0: for each tensor a line such as `X float32 [1,2]`, then its values."""
    parts = _TENSOR_HEADER.split(witness)
    given = dict(zip(parts[1::3], zip(parts[2::3], parts[3::3], strict=True), strict=True))
    if not given:
        raise ValueError("it has neither (X_0 value) pairs nor a line such as X float32 [1,2]")
    names = [tensor.name for tensor in declared if tensor.role == "input"]
    if not names or not given.keys() >= set(names):
        names = list(given)[: len(names) or 1]
    inputs: list[float] = []
    for name in names:
        shape, values = (text.replace(",", " ").split() for text in given[name])
        if len(values) != math.prod(map(int, shape)):
            raise ValueError(f"{name} has {len(values)} values but the shape [{given[name][0]}]")
        inputs += map(float, values)
    return inputs
