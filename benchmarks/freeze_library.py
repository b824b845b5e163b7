"""Write the `library` suites and their files afresh: `python -m benchmarks.freeze_library`.

The rule, stated in docs/regressions.md, treats the solvers alike. Measurements are cached, so an
interrupted run goes on where it stopped.
"""

import itertools
import json
import math
import os
import resource
import shutil
import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from bench.solvers import OPEN_SOLVERS, get_solver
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
BOUNDS = ("interval", "symbolic", "slopes", "lp", "branched")
WIDTHS = (2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64)
# For each round, a family's depth, and the narrowest width worth trying.
SHAPES = {
    "twin": [(2, 8), (3, 6), (4, 4), (3, 6), (2, 8), (3, 6)],
    "planted": [(4, 6), (3, 10), (6, 4), (4, 6), (3, 10), (4, 6)],
    "digits": [(4, 10), (5, 8), (3, 12)],
    "conv": [(2, 2)],
    "surrogate": [(2, 14), (3, 10), (4, 8), (2, 16), (3, 12), (2, 16)],
    "dense": [(4, 10)],
}
ROUNDS, ROUNDS_A_SEED, WANTED = 6, 3, 104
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
LEAST_SECONDS = 0.15
ROOT_SHARE = 0.3  # Of the library, for models that need little branching.
GRADES = {"easy": 1.0, "medium": 2.5, "hard": math.inf}  # Up to these seconds.
TIMEOUT = 20


@dataclass(frozen=True)
class Candidate:
    """`runs` holds what `measure` gave for each solver."""

    name: str
    family: str
    path: Path
    runs: list[dict]

    @property
    def seconds(self) -> float:
        return statistics.geometric_mean(max(run["seconds"], 0.01) for run in self.runs)

    @property
    def grade(self) -> str:
        return next(grade for grade, most in GRADES.items() if self.seconds <= most)

    @property
    def needs_a_tree(self) -> bool:
        return sum(run["nodes"] > LEAST_NODES for run in self.runs) >= 2

    @property
    def optimum(self) -> float | None:
        """Known if at least two solvers found it, and no solver found another."""
        optima = [run["optimum"] for run in self.runs if run["optimum"] is not None]
        if len(optima) < 2 or max(optima) - min(optima) > AGREEMENT * max(1, abs(optima[0])):
            return None
        return statistics.median(optima)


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


def climb(family: str, level: int, bounds: str, rows: str, index: int) -> Iterator[Candidate]:
    """Ever wider networks, until the solvers find one hard enough."""
    (depth, narrowest), seed = SHAPES[family][level], level // ROUNDS_A_SEED
    for width in (each for each in WIDTHS if each >= narrowest):
        name = f"{family}-{width}x{depth}-i{index}-{bounds}-{rows}"
        path = CACHE / f"{name}.mps.gz"
        if not path.exists():
            made = generate(Spec(family, width, depth, index, seed, **SETTINGS.get(family, {})))
            instance = read_onnx(made.network_path), read_vnnlib(made.property_path)
            write_milp(encode(*instance, f"{bounds}+{rows}", minimise=True).milp, path)
        if path.stat().st_size > MAX_FILE_BYTES:
            return
        milp = read_milp(path)
        found = Candidate(name, family, path, [measured(s, milp) for s in OPEN_SOLVERS])
        print(name, *(f"{r['seconds']:.2f}s/{r['nodes']}" for r in found.runs), flush=True)
        yield found
        if found.seconds > LAST_RUNG_SECONDS:
            return


def candidates() -> Iterator[Candidate]:
    """A ladder for each round, family and kind of rows. The kinds of bounds take turns."""
    for level, (turn, rows), (offset, family) in itertools.product(
        range(ROUNDS), enumerate(ROWS), enumerate(SHAPES)
    ):
        if level < len(SHAPES[family]):
            bounds = BOUNDS[(2 * level + turn + offset) % len(BOUNDS)]
            yield from climb(family, level, bounds, rows, level * len(ROWS) + turn)


def select(found: list[Candidate]) -> list[Candidate]:
    """All that need a tree, and the quickest of the rest up to their share."""
    fit = [each for each in found if each.optimum is not None and each.seconds >= LEAST_SECONDS]
    trees = [each for each in fit if each.needs_a_tree]
    rest = sorted((each for each in fit if not each.needs_a_tree), key=lambda each: each.seconds)
    room = int(len(trees) * ROOT_SHARE / (1 - ROOT_SHARE))
    return sorted(trees + rest[:room], key=lambda each: each.name)


def write_suite(name: str, what: str, chosen: list[Candidate]) -> None:
    lines = [f"# {what} See docs/regressions.md.", "# Written by benchmarks/freeze_library.py."]
    lines += ["", f"timeout = {TIMEOUT}"]
    for each in chosen:
        lines += ["", "[[model]]", f'name = "{each.name}"', f'file = "library/{each.path.name}"']
        lines += [f'family = "{each.family}"', f'grade = "{each.grade}"']
        lines += [f"optimum = {each.optimum:.7g}"]
    FOLDER.with_name(f"{name}.toml").write_text("\n".join(lines) + "\n")
    seconds = sum(run["seconds"] for each in chosen for run in each.runs)
    trees = sum(each.needs_a_tree for each in chosen)
    print(f"{name}: {len(chosen)} models, {trees} with a tree, {seconds:.0f} CPU seconds")


def freeze(chosen: list[Candidate]) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for each in chosen:
        shutil.copy(each.path, FOLDER)
    write_suite("library", "Frozen MILPs with known optima.", chosen)
    write_suite(
        "library-easy", "The library's easy MILPs.", [c for c in chosen if c.grade == "easy"]
    )


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    found: list[Candidate] = []
    for candidate in candidates():
        found.append(candidate)
        if len(select(found)) >= WANTED:
            break
    freeze(select(found))


if __name__ == "__main__":
    main()
