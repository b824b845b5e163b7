"""Reading and writing files that may be compressed with gzip."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from networks.errors import InputError

MEGABYTE = 2**20


def locate(path: str | Path) -> Path:
    """The path itself, or its `.gz` where only that exists, as benchmarks are often shipped."""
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
