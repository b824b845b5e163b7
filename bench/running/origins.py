"""How a folder's runs were asked for, so that any of their jobs can be planned again."""

import json
import os
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench.suites import Overrides, load_suite, shipped_suites
from bench.suites.suite import Suite
from networks.errors import InputError

ORIGINS = "origins.json"


def note_origin(suite: Suite, folder: Path) -> None:
    """Paths are relative to the folder, so that they name no more of the machine than they must."""
    if suite.source:
        source = suite.source.parent.resolve() / suite.source.name
        origin = {
            "suite": os.path.relpath(source, folder.resolve()),
            "directory": os.path.relpath(Path.cwd(), folder.resolve()),
            "overrides": {name: given for name, given in asdict(suite.overrides).items() if given},
        }
        distinct = dict.fromkeys(
            json.dumps(each, default=list) for each in (origin, *_read(folder))
        )
        (folder / ORIGINS).write_text(f"[{', '.join(distinct)}]\n")


def suites_of(folder: Path, name: str, problems: list[str]) -> Iterator[Suite]:
    """Those that a job of the folder may have come from, likeliest first.

    Why one of them cannot be loaded is added to `problems`.
    """
    folder = folder.resolve()
    copies = sorted(folder.glob("suite-copy.*"))
    attempts: list[tuple[Path, Path | None, dict]] = []
    for origin in _read(folder):
        source = Path(os.path.normpath(folder / origin["suite"]))
        attempts += [(source, None, origin), *((copy, source.parent, origin) for copy in copies)]
    attempts += [(copy, None, {}) for copy in copies]
    attempts += [(path, None, {}) for stem, path in shipped_suites().items() if stem == name]
    for path, base, origin in attempts:
        directory = folder / origin.get("directory", "")
        try:
            with chdir(directory if directory.is_dir() else folder):
                suite = load_suite(path, Overrides(**origin.get("overrides", {})), base)
        except InputError as error:
            problems.append(str(error))
        else:
            yield suite


def _read(folder: Path) -> list[dict[str, Any]]:
    with suppress(OSError, ValueError, TypeError):  # The next run writes it again.
        origins = json.loads((folder / ORIGINS).read_bytes())
        return [each for each in origins if isinstance(each, dict) and "suite" in each]
    return []
