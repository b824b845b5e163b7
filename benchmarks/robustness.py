"""Checks `robustness` and `harden` against their targets, through the command line.

python -m benchmarks.robustness [WIDTHxDEPTH ...]    # the digits classifiers to harden
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from networks.families import Spec, generate

RADIUS = 0.05


def timed(*arguments: object) -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "bench", *map(str, arguments)], check=True)
    return time.monotonic() - start


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def classifier(size: str) -> Path:
    width, depth = map(int, size.split("x"))
    return generate(Spec("digits", width, depth)).network_path


def certify(folder: Path) -> bool:
    """200 samples of a 64x2 classifier in under a minute, none undecided."""
    seconds = timed(
        "robustness", classifier("64x2"), "--samples", 200, "--radius", RADIUS, "--out", folder
    )
    undecided = sum(int(row["undecided"]) for row in read(folder / "accuracy.csv"))
    print(f"robustness 64x2: {seconds:.0f} s, {undecided} undecided")
    return seconds < 60 and not undecided


def harden(size: str, folder: Path) -> bool:
    """20 points more certified for at most 3 points of clean accuracy, within 10 minutes."""
    seconds = timed(
        "harden", classifier(size), "--radius", RADIUS, "--out", folder / f"{size}.onnx"
    )
    rounds = folder / f"{size}-rounds"
    held_out = [row for row in read(rounds / "rounds.csv") if row["part"] == "held-out"]
    written = (folder / f"{size}.onnx").read_bytes()
    after = next(
        row
        for row in held_out
        if (rounds / f"round-{row['round']}/network.onnx").read_bytes() == written
    )
    certified, clean = (
        100 * (int(after[name]) - int(held_out[0][name])) / int(after["samples"])
        for name in ("certified", "clean")
    )
    print(f"harden {size}: {seconds:.0f} s, certified {certified:+.1f}, clean {clean:+.1f} points")
    return seconds < 600 and certified >= 20 and clean >= -3


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = [certify(Path(scratch, "certify"))]
        met += [harden(size, Path(scratch)) for size in sys.argv[1:] or ["64x2"]]
    sys.exit(0 if all(met) else "a target was missed")
