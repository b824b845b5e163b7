"""Start-up against the bare imports, and model building against OMLT. Needs the peers.

tox -e peers -- python -m benchmarks.side_by_side NET.onnx PROP.vnnlib
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import relubench
from bench.peers.omlt_highs import build_model
from tests.bench.running.example import write_example

IMPORTS = "import click, numpy, onnx, onnxruntime, scipy.sparse"
MOST_START_UP, LEAST_BUILDING_SPEED_UP = 1.3, 50


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 15)


def start_up() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write_example(Path(folder))
        files = Path(folder, "net.onnx"), Path(folder, "safe.vnnlib")
        ours = process_seconds("-m", "bench", "verify", *files)
        marabou = process_seconds("-m", "bench.peers.marabou", *files, Path(folder, "result"), 10)
    imports = process_seconds("-c", IMPORTS)
    print(f"verify {ours:.3f} s, imports {imports:.3f} s: {ours / imports:.2f}x")
    print(f"Marabou {marabou:.3f} s")
    return ours <= MOST_START_UP * imports


def building(network: Path, vnnlib: Path) -> bool:
    """Both sides go from the ONNX file to a real-valued model that no solver has loaded."""
    prop = relubench.read_vnnlib(vnnlib)
    box = prop.input_set

    def build(arithmetic: str) -> object:
        return relubench.encode(relubench.read_onnx(network), prop, "interval", False, arithmetic)

    ours, rounded = (median_seconds(partial(build, each), 7) for each in ("real", "model"))
    omlt = median_seconds(lambda: build_model(network, box.lower, box.upper), 3)
    print(f"interval model {ours:.3f} s, OMLT {omlt:.2f} s: {omlt / ours:.0f}x")
    print(f"with the allowance for rounding {rounded:.3f} s")
    return omlt >= LEAST_BUILDING_SPEED_UP * ours


if __name__ == "__main__":
    met = [start_up(), building(*map(Path, sys.argv[1:]))]
    sys.exit(0 if all(met) else "a target was missed")
