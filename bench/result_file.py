"""VNN-COMP result files: a verdict, then a witness. Imports no numeric library."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from networks.errors import InputError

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
_TENSOR_HEADER = re.compile(r"^[ \t]*\S+[ \t]+\w+[ \t]*\[([\d, \t]*)\][ \t]*$", re.MULTILINE)


def write_result(
    path: str | Path,
    verdict: str,
    inputs: Iterable[float] | None = None,
    outputs: Iterable[float] | None = None,
) -> None:
    """Write the verdict and, given flat inputs, a witness in the syntax of VNN-LIB 1.0."""
    pairs = [
        f"({name}_{index} {float(value)!r})"
        for name, values in (("X", inputs), ("Y", outputs))
        if values is not None
        for index, value in enumerate(values)
    ]
    witness = "(" + "\n ".join(pairs) + ")\n" if pairs else ""
    Path(path).write_text(f"{verdict}\n{witness}", encoding="utf-8")


def read_result(path: str | Path) -> tuple[str, list[float] | None]:
    """The verdict (sat, unsat, timeout, unknown or error), and the flat inputs of any witness."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    word, *rest = text.split(maxsplit=1) or [""]
    verdict = VERDICTS.get(word.lower())
    if verdict is None:
        raise InputError(f"{path} starts with {word[:40]!r}, which is not a verdict")
    if verdict != "sat" or not rest:
        return verdict, None
    try:
        return verdict, _scalars(rest[0]) if rest[0].startswith("(") else _first_tensor(rest[0])
    except ValueError as error:
        raise InputError(f"{path} has a malformed witness: {error}") from None


def _scalars(witness: str) -> list[float]:
    """VNN-LIB 1.0: `((X_0 0.5) (X_1 (- 2)) (Y_0 1))`, in any order."""
    found = _SCALAR.findall(witness)
    pairs = sorted((int(index), float(re.sub(r"[()\s]", "", value))) for index, value in found)
    if not pairs or [index for index, _ in pairs] != list(range(len(pairs))):
        raise ValueError("it must give X_0, X_1 and so on, once each")
    return [value for _, value in pairs]


def _first_tensor(witness: str) -> list[float]:
    """VNN-LIB 2.0: a line such as `X float32 [1,2]`, then its values. Inputs come first."""
    parts = _TENSOR_HEADER.split(witness)
    if len(parts) < 3:
        raise ValueError("it has neither (X_0 value) pairs nor a line such as X float32 [1,2]")
    values = [float(value) for value in parts[2].split()]
    size = math.prod(int(extent) for extent in parts[1].replace(",", " ").split())
    if len(values) != size:
        raise ValueError(f"the input has {len(values)} values but its shape needs {size}")
    return values
