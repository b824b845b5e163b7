"""Write the `library` suites and their files afresh: `python -m benchmarks.freeze_library`.

The rule, stated in docs/library.md, treats the solvers alike. Measurements are cached, so an
interrupted run goes on where it stopped.
"""

import itertools
import json
import os
import resource
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from bench.solvers import get_solver
from bench.solvers.protocol import Request, Status
from encoders.files import read_milp, write_milp
from encoders.milp import Milp
from encoders.rows import ROWS
from networks.families import Spec, generate
from networks.onnx import read_onnx
from networks.vnnlib import read_vnnlib
from prover.single_model import encode

ROOT = Path(__file__).parents[1]
FOLDER, CACHE = ROOT / "bench/suites/library", ROOT / "build/library"
SOLVERS = ("scip", "highs", "cbc")
BOUNDS = ("interval", "symbolic", "slopes", "lp", "branched")
WIDTHS = (2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64)
# Each family's depths, with the narrowest width worth trying.
SHAPES = {
    "twin": {2: 8, 3: 6, 4: 4, 6: 4, 5: 4},
    "planted": {4: 6, 3: 10, 6: 4, 5: 6, 2: 14},
    "digits": {4: 10, 5: 8, 3: 12},
    "conv": {2: 2},
    "surrogate": {2: 14, 3: 10, 4: 8, 6: 6, 1: 48},
    "dense": {4: 10},
}
# Smaller balls round an image are settled at the root.
SETTINGS: dict[str, dict] = {
    "digits": {"radius_fraction": 1.5},
    "conv": {"radius_fraction": 1.2},
    "dense": {"radius_fraction": 1.5, "training": "l1"},
}
CPU_LIMIT = 12
LAST_RUNG_SECONDS = 0.6
LEAST_NODES = 100
MAX_FILE_BYTES = 400_000
AGREEMENT = 1e-4


@dataclass(frozen=True)
class Candidate:
    """`runs` holds what `measure` gave for each solver."""

    name: str
    family: str
    rows: str
    path: Path
    runs: list[dict]

    @property
    def seconds(self) -> float:
        return statistics.geometric_mean(max(run["seconds"], 0.01) for run in self.runs)


def measure(solver: str, milp: Milp) -> dict:
    """In a process of its own, which the system ends at the limit. Load cannot move CPU time."""
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT, CPU_LIMIT))
    solution = get_solver(solver).solve(milp, Request())
    optimum = solution.objective if solution.status is Status.OPTIMAL else None
    return {"seconds": sum(os.times()[:4]), "nodes": solution.nodes, "optimum": optimum}


def measured(solver: str, milp: Milp) -> dict:
    path = CACHE / f"{milp.hash}-{solver}.json"
    if not path.exists():
        get_solver(solver)  # Imported before the fork, so that no job is charged for it.
        try:
            with ProcessPoolExecutor(1, get_context("fork")) as pool:
                run = pool.submit(measure, solver, milp).result()
        except BrokenProcessPool:
            run = {"seconds": CPU_LIMIT, "nodes": 0, "optimum": None}
        path.write_text(json.dumps(run))
    return json.loads(path.read_text())


def climb(family: str, depth: int, bounds: str, rows: str, index: int) -> Iterator[Candidate]:
    """Ever wider networks, until the solvers find one hard enough."""
    for width in (each for each in WIDTHS if each >= SHAPES[family][depth]):
        name = f"{family}-{width}x{depth}-i{index}-{bounds}-{rows}"
        path = CACHE / f"{name}.mps.gz"
        if not path.exists():
            made = generate(Spec(family, width, depth, index, **SETTINGS.get(family, {})))
            instance = read_onnx(made.network_path), read_vnnlib(made.property_path)
            write_milp(encode(*instance, f"{bounds}+{rows}", minimise=True).milp, path)
        if path.stat().st_size > MAX_FILE_BYTES:
            return
        milp = read_milp(path)
        found = Candidate(name, family, rows, path, [measured(s, milp) for s in SOLVERS])
        print(name, *(f"{r['seconds']:.2f}s/{r['nodes']}" for r in found.runs), flush=True)
        yield found
        if found.seconds > LAST_RUNG_SECONDS:
            return


def candidates() -> Iterator[Candidate]:
    """A ladder for each family, depth and kind of rows. The kinds of bounds take turns."""
    for level, (turn, rows), (offset, family) in itertools.product(
        range(5), enumerate(ROWS), enumerate(SHAPES)
    ):
        for depth in list(SHAPES[family])[level : level + 1]:
            bounds = BOUNDS[(2 * level + turn + offset) % len(BOUNDS)]
            yield from climb(family, depth, bounds, rows, level * len(ROWS) + turn)


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    list(candidates())


if __name__ == "__main__":
    main()
