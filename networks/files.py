"""Reading and writing files, which may be compressed, and never writing over an input."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from networks.errors import InputError

MEGABYTE = 2**20
MAX_FILE_BYTES = 2**31  # The most that ONNX can hold.
# How protobuf spells a tensor's `location` entry, up to the one or two bytes of its length.
_LOCATION = re.compile(rb"\n\x08location\x12(?:([\x80-\xff])([\0-\x7f])|([\0-\x7f]))")


def locate(path: str | Path) -> Path:
    """The path itself, or its `.gz` where only that exists, as benchmarks are often shipped."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {type(path).__name__}")
    compressed = Path(f"{path}.gz")
    return compressed if not Path(path).exists() and compressed.exists() else Path(path)


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The uncompressed contents of a file of at most `limit` bytes."""
    path = locate(path)
    chunks: list[bytes] = []
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        while chunk := file.read(MEGABYTE):
            chunks.append(chunk)
            if len(chunks) * MEGABYTE > limit:
                raise InputError(f"the contents exceed the limit of {limit // MEGABYTE} MB")
    return b"".join(chunks)


def write_bytes(path: str | Path, contents: bytes) -> None:
    path = Path(path)
    with blaming(path):
        compress = path.suffix.lower() == ".gz"
        path.write_bytes(gzip.compress(contents, mtime=0) if compress else contents)


def external_data(path: Path) -> list[str]:
    """The files in or below a model's folder that hold its weights, whatever the model is called.

    Read off the bytes, since importing onnx is slow and a damaged model still has weights to lose.
    """
    contents, names = b"", set()
    with suppress(InputError), blaming(path):  # Whoever parses the file reports the cause.
        contents = read_bytes(path, MAX_FILE_BYTES) if path.is_file() else b""
    for entry in _LOCATION.finditer(contents):
        length = ord(entry[3]) if entry[3] else ord(entry[1]) - 128 + 128 * ord(entry[2])
        names.add(os.fsdecode(contents[entry.end() : entry.end() + length]))
    folder = path.parent.resolve()
    present = (name for name in names if os.path.isfile(folder / name))
    inside = (name for name in present if (folder / name).resolve().is_relative_to(folder))
    return sorted({os.path.relpath(folder / name, folder) for name in inside})


def refuse_overwriting(
    outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]
) -> None:
    """Refuse an output that is an input, its `.gz` or its external weights, under any name."""
    written = {_identity(path): path for path in outputs if path}
    replaces_something = any(map(os.path.exists, written.values()))
    for path in filter(None, inputs):
        stored = locate(path)
        weights = external_data(stored) if replaces_something else []
        for file in (path, stored, *(stored.parent / name for name in weights)):
            if output := written.get(_identity(file)):
                raise InputError(f"writing {output} would replace the input {file}")


def _identity(path: str | Path) -> object:
    """The same for all of a file's names and links, even before it exists."""
    real = os.path.realpath(path)
    return os.stat(real)[1:3] if os.path.exists(real) else real  # Its inode and device.


@contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """Report what is wrong with a file as one line that starts with its name."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{path}: {' '.join(cause.split())}") from error
    except MemoryError as error:
        raise InputError(f"{path}: too large for the available memory") from error
