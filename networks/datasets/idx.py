"""IDX files, the format of MNIST and its relatives."""

import math
import re
from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.files import MAX_FILE_BYTES, blaming, locate, read_bytes

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
IMAGES = re.compile(r"(.*)images([-_.])idx\d(-\w+)(\.gz)?", re.IGNORECASE)


def pairs(path: Path) -> list[tuple[Path, Path]]:
    """The images' file and the labels': of the test samples, then of any training samples."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    found = {
        name[1]: (file, locate(file.with_name(f"{name[1]}labels{name[2]}idx1{name[3]}")))
        for file in files
        if (name := IMAGES.fullmatch(file.name)) and not file.name.startswith(".")
        if file.is_file()
    }
    parts = sorted(found, key=lambda prefix: "train" in prefix.lower())
    if len(parts) != 1 and ["train" in prefix.lower() for prefix in parts] != [False, True]:
        raise InputError(
            f"{path}: expected IDX files named like t10k-images-idx3-ubyte, one to test on and "
            f"at most one to train on, but found {len(parts)}"
        )
    return [found[prefix] for prefix in parts]


def read_idx(path: Path) -> Array:
    with blaming(path):
        content = read_bytes(path, MAX_FILE_BYTES)
        if len(content) < 8 or any(content[:2]) or content[2] not in TYPES or not content[3]:
            raise InputError("not an IDX file")
        start, dtype = 4 + 4 * content[3], np.dtype(TYPES[content[2]])
        shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
        if len(content) != (size := start + math.prod(shape) * dtype.itemsize):
            raise InputError(f"it has {len(content)} bytes, but its header promises {size}")
        return np.frombuffer(content, dtype, offset=start).reshape(shape)
