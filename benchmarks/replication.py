"""Check a sweep's walls against those of a second run, on other networks and images.

python -m bench run --suite scaling --sweep-seed 1000 --out results/local/scaling-again
python -m benchmarks.replication results/local/scaling results/local/scaling-again
"""

import sys
from pathlib import Path

from scipy.stats import binom

from bench.analysis.effects import wall_ratio
from bench.analysis.labels import MISSING
from bench.analysis.run import Run
from bench.analysis.table import Table
from bench.analysis.walls import Wall

NOTE = (
    "Both runs have noise, so about one second estimate in six falls outside the first's 95% "
    "interval by chance. One ratio in twenty should exclude 1."
)
WIDEST_SPAN = 2.0


def matched(first: Run, second: Run) -> list[tuple[Wall, Wall]]:
    if set(first.proofs.network) & set(second.proofs.network):
        raise ValueError("the runs share networks; give the second another --sweep-seed")
    again = {wall.place: wall for wall in second.walls}
    return [(wall, again[wall.place]) for wall in first.walls if wall.place in again]


def replication(first: Run, second: Run) -> Table:
    pairs = matched(first, second)
    ratios = [ratio for old, new in pairs if (ratio := wall_ratio(new, old))]
    spans = [wall.high / wall.low for pair in pairs for wall in pair if wall.estimate]
    checks = {
        "Second walls inside the first's interval": [a.low <= b.width <= a.high for a, b in pairs],
        "Ratios of second to first that include 1": [not each.excludes_one for each in ratios],
        "Walls of both runs with a fit": [bool(wall.estimate) for pair in pairs for wall in pair],
        "Fitted intervals within a factor of 2": [span <= WIDEST_SPAN for span in spans],
    }
    rows = [[name, f"{sum(passed)} of {len(passed)}"] for name, passed in checks.items()]
    return Table("Replication", NOTE, ["Check", "Passed"], rows)


def main(*folders: str) -> bool:
    first, second = (Run.read(Path(folder)) for folder in folders)
    rows, differences = [], []
    for old, new in matched(first, second):
        ratio = wall_ratio(new, old)
        differences += [ratio.excludes_one] if ratio else []
        texts = old.text_with_interval(), new.text_with_interval(), str(ratio or MISSING)
        rows.append([*old.place, *texts])
    header = ["Sweep", "Depth", "Configuration", "First", "Second", "Ratio"]
    print(Table("", "", header, rows, 3).markdown(), end="\n\n")
    print(replication(first, second).markdown(), NOTE, sep="\n\n")
    return bool(differences) and sum(differences) <= binom.ppf(0.99, len(differences), 0.05)


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else "the runs differ by more than chance, or share no fit")
