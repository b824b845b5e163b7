"""Generated instances as a VNN-COMP folder."""

import csv
import shutil
from collections.abc import Iterable
from pathlib import Path

from networks.errors import InputError
from networks.families.instances import Generated

INSTANCES, EXPECTED = "instances.csv", "expected.csv"


def check_unused(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose a new folder")


def write_folder(instances: Iterable[Generated], folder: Path, timeout: float) -> None:
    check_unused(folder)
    limits, verdicts = [], []
    for instance in instances:
        files = [_copy(path, folder) for path in (instance.network_path, instance.property_path)]
        limits.append([*files, f"{timeout:g}"])
        verdicts.append([*files, instance.expected or "unknown"])
    for name, rows in ((INSTANCES, limits), (EXPECTED, verdicts)):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def _copy(source: Path, folder: Path) -> str:
    """Into `onnx/` or `vnnlib/`. Returns the path within the folder."""
    relative = f"{source.suffix[1:]}/{source.name}"
    target = folder / relative
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return relative
