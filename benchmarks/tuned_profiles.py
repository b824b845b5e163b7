"""Each `tuned` profile against the defaults, on the library instances that `tune` holds out.

`python -m benchmarks.tuned_profiles [SUITE]`, on `library-easy` by default. The exit status is 1 if
an answer is wrong or a solver is less than twice as fast.
"""

import sys
import tempfile
from dataclasses import replace

import pandas as pd

from bench.analysis.statistics import shift_for
from bench.configuration import Configuration
from bench.records import DECIDED
from bench.running.run import run_suite
from bench.solvers import OPEN_SOLVERS
from bench.suites import load_suite
from bench.tuning.search import Gain, split
from prover.options import PROFILES

TARGET = 2.0


def main(name: str = "library-easy") -> bool:
    suite = load_suite(name)
    _, held_out = split(instance.name for instance in suite.instances)
    suite = replace(
        suite,
        instances=[instance for instance in suite.instances if instance.name in held_out],
        configurations=[
            Configuration(solver=solver, strategy="milp", profile=profile)
            for solver in OPEN_SOLVERS
            for profile in PROFILES
        ],
    )
    with tempfile.TemporaryDirectory() as folder:
        finished = run_suite(suite, folder)
    seconds = {
        (r.solver, r.instance, r.profile): r.seconds if r.verdict in DECIDED else suite.timeout
        for r in finished.records
    }
    shift, ratios = shift_for(pd.Series([suite.timeout])), []
    print(*finished.conflicts, f"Limit {suite.timeout:g} s, shift {shift:g} s.", sep="\n")
    for solver in OPEN_SOLVERS:
        pairs = {n: (seconds[solver, n, "default"], seconds[solver, n, "tuned"]) for n in held_out}
        print(f"{solver}: {(gain := Gain.of(pairs, shift))}")
        ratios.append(gain.ratio)
    return min(ratios) >= TARGET and not finished.conflicts


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
