"""The two sides of a comparison, and whether they differ in what a suite runs."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from networks.errors import InputError


@dataclass(frozen=True)
class Environment:
    """`first` is a folder that goes ahead of the interpreter's own packages."""

    name: str
    python: str
    first: Path | None = None

    @classmethod
    def named(cls, name: str) -> "Environment":
        folder = Path(name).absolute()
        if (folder / "pyvenv.cfg").is_file():
            return cls(name, str(folder / "bin/python"))
        if name and folder.is_dir():
            return cls(name, sys.executable, folder)
        if program := shutil.which(name):
            return cls(name, program)
        raise InputError(f"{name!r} is neither a folder nor a Python interpreter")

    def command(self, module: str, *arguments: str) -> list[str]:
        # Without -P, both sides would import the code in the current folder.
        return [self.python, "-P", "-m", f"bench.gate.{module}", *arguments]

    @property
    def variables(self) -> dict[str, str]:
        paths = filter(None, [self.first, os.environ.get("PYTHONPATH")])
        return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    def identity(self, source: str, overrides: str) -> dict | None:
        """What `bench.gate.identity` prints there. If that fails, the run itself will say why."""
        done = subprocess.run(
            self.command("identity", source, overrides),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=self.variables,
        )
        return None if done.returncode else json.loads(done.stdout.splitlines()[-1])


def refuse_alike(sides: list[Environment], source: str, overrides: str) -> None:
    """A comparison of something with itself passes, and would hide what the user set out to see."""
    identities = [side.identity(source, overrides) for side in sides]
    advice = "Use --allow-same if that is what you mean."
    for side, identity in zip(sides, identities, strict=True):
        if identity and side.first and str(side.first.resolve()) not in identity["folders"]:
            raise InputError(
                f"the suite imports nothing from {side.name}: it should be a checkout, a virtual "
                f"environment or the target of pip install --target. {advice}"
            )
    old, new = (identity and identity["versions"] for identity in identities)
    if old and old == new:
        raise InputError(
            f"{sides[0].name} and {sides[1].name} have the same code, libraries and builds of the "
            f"suite's solvers. {advice}"
        )
