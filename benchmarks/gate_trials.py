"""The gate on unchanged code and on planted regressions: `python -m benchmarks.gate_trials`.

Each trial runs in a copy of the code. A plant is text added to the end of a file.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click

from bench.gate.check import Result, check_folders, check_records
from bench.gate.interleave import interleave
from bench.running.jobs import slot_of
from bench.store import read_records
from bench.suites import Overrides

ROOT = Path(__file__).parents[1]
BASELINE = ROOT / "results/baseline"
RUN = """
import dataclasses, os, sys
from prover.options import ONE_THREAD
os.environ.update(ONE_THREAD)
from bench.running.run import run_suite
from bench.suites import load_suite

suite, part = load_suite("regression"), set(sys.argv[2:])
chosen = [c for c in suite.configurations if part <= {c.match, c.only, *c.axes}]
run_suite(dataclasses.replace(suite, configurations=chosen), sys.argv[1])
"""


@dataclass(frozen=True)
class Plant:
    """It counts as caught only if the gate fails on a measure whose name holds `measure`.

    To save time, only the configurations that have all the words of `part` run.
    """

    part: str
    measure: str
    file: str
    code: str


def wrapping(function: str, *body: str) -> str:
    lines = "\n    ".join(body)
    return f"def planted(*given, original={function}):\n    {lines}\n{function} = planted"


PLANTS = {
    "looser bounds": Plant(
        "small/ milp",
        "root bound",
        "prover/formulations.py",
        wrapping(
            "Formulation.bound",
            "bounds = original(*given)",
            "for lower, upper in zip(bounds.lower[1:], bounds.upper[1:]):",
            "    lower[lower < 0] *= 1.1",
            "    upper[upper > 0] *= 1.1",
            "return bounds",
        ),
    ),
    "lp skips its tightening": Plant(
        "small/ milp",
        "root bound",
        "prover/bounds/lp.py",
        "from prover.bounds.symbolic import bounds",
    ),
    "rows written twice": Plant(
        "small/ milp",
        "rows",
        "encoders/model_builder.py",
        "once = ModelBuilder.add_rows\n"
        "ModelBuilder.add_rows = lambda *a, **k: (once(*a, **k), once(*a, **k))[0]",
    ),
    "ideal adds no cuts": Plant(
        "small/ ideal", "root bound", "encoders/rows/ideal.py", "del Rows.strengthen"
    ),
    "SCIP branches at random": Plant(
        "models scip default",
        "nodes",
        "bench/solvers/scip.py",
        "PROFILES['default'] = {'branching/random/priority': 10**6}",
    ),
    "CBC loses its cuts and strong branching": Plant(
        "models cbc default",
        "nodes",
        "bench/solvers/cbc.py",
        "PROFILES['default'] = {'cutsOnOff': 'off', 'strongBranching': 0}",
    ),
    "tuned SCIP branches at random": Plant(
        "models scip tuned",
        "nodes",
        "bench/solvers/scip.py",
        "PROFILES['tuned']['branching/random/priority'] = 10**6",
    ),
    "auto without optimised slopes": Plant(
        "search/",
        "phase",
        "prover/rounds.py",
        "import types\n"
        "slopes = types.SimpleNamespace(tighteners=lambda d, both=slopes.tighteners: both(d)[:1])",
    ),
    "fewer slope steps": Plant(
        "large/ slopes+scaled", "root bound", "prover/bounds/slopes.py", "SLOPE_STEPS = 5"
    ),
    "less branching work": Plant(
        "large/ branched", "bound", "prover/bounds/branched.py", "BRANCHING_WORK = 1e7"
    ),
    "a false proof": Plant(
        "small/ branched milp",
        "verdict",
        "bench/solvers/highs.py",
        wrapping(
            "solve",
            "proof = Solution(Status.CUTOFF, lp_iterations=1)",
            "return original(*given) if given[1].cutoff is None else proof",
        ),
    ),
    "a false optimum": Plant(
        "models scip default",
        "verdict",
        "bench/solvers/scip.py",
        "PROFILES['default'] = {'limits/absgap': 1e6}",
    ),
    "a crash on one seed": Plant(
        "models cbc default",
        "verdict",
        "bench/solvers/cbc.py",
        wrapping("solve", "assert given[1].seed != 3", "return original(*given)"),
    ),
    "HiGHS 1.5x slower": Plant(
        "",
        "seconds",
        "bench/solvers/highs.py",
        "from time import process_time\n"
        + wrapping(
            "solve",
            "started, solution = process_time(), original(*given)",
            "until = started + 1.5 * (process_time() - started)",
            "while process_time() < until: pass",
            "return solution",
        ),
    ),
}


def copy_code(source: Path, target: Path) -> Path:
    for package in ("bench", "encoders", "networks", "prover"):
        shutil.copytree(source / package, target / package)
    return target


def gate(code: Path, out: Path, part: str = "") -> Result:
    command = [sys.executable, "-c", RUN, out, *part.split()]
    done = subprocess.run(command, cwd=code, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    new = read_records(out)
    slots = set(map(slot_of, new))
    old = [record for record in read_records(BASELINE) if not part or slot_of(record) in slots]
    return check_records(old, new, times=False)


def is_caught(name: str, unchanged: Path, folder: Path) -> bool:
    plant, code = PLANTS[name], copy_code(unchanged, folder)
    path = code / plant.file
    path.write_text(f"{path.read_text()}\n{plant.code}\n")
    if plant.measure == "seconds":
        sides = str(unchanged), str(code)
        result = check_folders(*interleave(sides, "regression", Overrides(["highs"]), folder))
    else:
        result = gate(code, folder / "out", plant.part)
    found = [finding for finding in result.failures if plant.measure in finding.measure]
    print(f"{name}: {found[0] if found else 'MISSED'} [{len(result.failures)} in all]", flush=True)
    return bool(found)


def passes(code: Path, out: Path) -> bool:
    failures = gate(code, out).failures
    print(f"unchanged: {failures[0] if failures else 'passed'}", flush=True)
    return not failures


@click.command(help=__doc__)
@click.option("--repeats", default=20, show_default=True, help="Runs of unchanged code.")
@click.option("--plant", "plants", multiple=True, type=click.Choice([*PLANTS, "none"]))
def main(repeats: int, plants: tuple[str, ...]) -> None:
    names = [name for name in PLANTS if name in plants or not plants]
    with tempfile.TemporaryDirectory() as scratch:
        code = copy_code(ROOT, Path(scratch, "unchanged"))
        passed = sum(passes(code, Path(scratch, f"repeat-{i}")) for i in range(repeats))
        caught = sum(is_caught(name, code, Path(scratch, name)) for name in names)
    print(f"Passed {passed} of {repeats} repeats; caught {caught} of {len(names)} regressions.")
    sys.exit(passed < repeats or caught < len(names))


if __name__ == "__main__":
    main()
