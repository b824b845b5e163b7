"""A digest of a program or a plug-in, which tells apart two that report one version."""

import ast
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

# The harness keeps its own digest of these.
KNOWN = {"bench", "encoders", "networks", "prover", "relubench", "numpy", "scipy"}
CODE = re.compile(r".*\.(py|so|dylib|pyd|dll)(\.\d+)*")


def digest(files: Iterable[str | Path]) -> str:
    """Of the files and the shared libraries that they load, wherever they are kept."""
    paths = {Path(file) for file in files}
    compiled = [path for path in paths if path.suffix != ".py"]
    if compiled and shutil.which("ldd"):
        listing = subprocess.run(["ldd", *compiled], capture_output=True).stdout
        paths |= set(map(Path, re.findall(r"=> (/.*) \(0x", os.fsdecode(listing))))
    parts = set()
    for path in {path.resolve() for path in paths}:
        with path.open("rb") as file:
            parts.add(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:12]


def code_files(module: str) -> set[Path]:
    """The code of a module's package, and of what that imports: directly, or through local code."""
    own = module.partition(".")[0]
    waiting, seen, files = {own}, KNOWN | sys.stdlib_module_names, set()
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        for path in _package_files(name):
            files.add(path)
            if path.suffix == ".py" and (name == own or "site-packages" not in path.parts):
                waiting |= _imported_packages(path)
    return files


def _package_files(name: str) -> list[Path]:
    spec = None if name == "__main__" else find_spec(name)
    if spec is None:
        return []
    if not spec.submodule_search_locations:
        return [Path(str(spec.origin))] if spec.has_location else []
    found = (path for root in spec.submodule_search_locations for path in Path(root).rglob("*"))
    return [p for p in found if p.is_file() and (CODE.fullmatch(p.name) or os.access(p, os.X_OK))]


def _imported_packages(source: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except SyntaxError:  # Then nothing imports it either.
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [str(n.module) for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return {name.partition(".")[0] for name in names}
