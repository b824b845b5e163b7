"""Witnesses in the syntax of VNN-LIB 2.0, which names and shapes them as the property does."""

import math
import re
from itertools import islice
from pathlib import Path

from networks.arrays import Array
from networks.files import read_bytes
from networks.vnnlib.limits import MAX_BYTES
from networks.vnnlib.parser import COMMENT

_DECLARATION = re.compile(r"\(\s*declare-(input|output)\s+(\S+)\s+(\w+)\s*\[([\d,\s]*)\]")


def tensor_assignment(property_path: Path, inputs: Array, outputs: Array) -> str:
    """A header for each declared tensor, then its values one a line. Empty for VNN-LIB 1.0."""
    text = read_bytes(property_path, MAX_BYTES).decode(errors="replace")
    values = {"input": iter(inputs.tolist()), "output": iter(outputs.tolist())}
    lines = []
    for side, name, element, extents in _DECLARATION.findall(COMMENT.sub("", text)):
        shape = extents.replace(",", " ").split()
        lines.append(f"{name} {element} [{','.join(shape)}]\n")
        lines += (f"{value!r}\n" for value in islice(values[side], math.prod(map(int, shape))))
    return "".join(lines)
