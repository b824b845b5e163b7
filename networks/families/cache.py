"""Files that are made once, whichever process asks first."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]
# Everything that decides what a generated file holds.
SOURCES = (
    "families/*.py", "datasets/*.py", "training.py", "attack.py", "cases.py", "gradients.py",
    "network.py", "property.py", "query.py", "onnx/export.py", "vnnlib/writ*.py",
)  # fmt: skip
LIBRARIES = ("numpy", "scikit-learn")


@cache
def _code_key() -> str:
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for pattern in SOURCES:
        for path in sorted(PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def cached(name: str, write: Callable[[Path], object], key: str | None = None) -> Path:
    """The cache's file of that name. If missing or damaged, `write` makes it; it appears whole.

    It is made again when the generating code changes, or else when `key` does.
    """
    root = Path(os.environ.get("RELUBENCH_CACHE") or user_cache_path("relubench"))
    path = root.expanduser().absolute() / "families" / (key or _code_key()) / name
    drafts = path.parent / "drafts"
    seal = drafts / f"{name}.sha256"
    if not _is_intact(path, seal):
        drafts.mkdir(parents=True, exist_ok=True)
        with FileLock(drafts / f"{name}.lock"):
            if not _is_intact(path, seal):
                write(drafts / name)
                seal.write_bytes(_digest(drafts / name))
                (drafts / name).replace(path)
    return path


def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _is_intact(path: Path, seal: Path) -> bool:
    return path.exists() and seal.exists() and seal.read_bytes() == _digest(path)
