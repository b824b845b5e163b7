"""What an entrant's command runs, so that a resumed run notices when that has changed."""

import itertools
import shutil
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from os.path import isfile
from pathlib import Path

from bench.configuration import Entrant
from networks.errors import InputError
from networks.fingerprint import digest


def program_digest(name: str, entrant: Entrant, must_exist: bool) -> str:
    """Of the program, and of each file and Python package that its arguments name."""
    word = entrant.command[0].replace("{python}", sys.executable)
    program = shutil.which(entrant.folder / word if "/" in word else word)
    if must_exist and not program:
        raise InputError(f"entrant {name}: {word} is not an executable program")
    return digest(filter(None, (program, *_named(entrant))))


def _named(entrant: Entrant) -> Iterator[Path]:
    words = " ".join(entrant.command).replace("=", " ").split()  # As in `sh -c` and `--flag=file`.
    for word in {*entrant.command[1:], *words[1:], entrant.command[0]}:
        if isfile(path := entrant.folder / word):
            yield from path.parent.glob("*.py") if path.suffix == ".py" else [path]
    for flag, module in itertools.pairwise(words):
        search = [str(entrant.folder), *sys.path]
        if flag == "-m" and (spec := PathFinder.find_spec(module.partition(".")[0], search)):
            yield from [Path(spec.origin)] if spec.origin else []
            for package in spec.submodule_search_locations or ():
                yield from Path(package).rglob("*.py")
