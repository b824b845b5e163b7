"""How often the 95% intervals hold the truth, on simulated sweeps.

python -m benchmarks.wall_coverage [RUNS]
"""

import sys

import numpy as np

from bench.analysis.effects import wall_ratio
from bench.analysis.run import Run
from tests.bench.analysis.simulated import WIDTHS, World, simulate

LEAST, MOST = 0.9, 0.98
# Its intervals are rough, and say so. They are shown, and not held to the target.
ONE_NETWORK = {"networks": 1, "images": 9, "widths": WIDTHS[::2]}
CASES = {
    "scatter as under tight bounds": (World(), {}),
    "as under the textbook model": (World(power=2.5, network=0.3, image=0.8, job=0.5), {}),
    "networks differ more than images": (World(network=1.5, image=0.7), {}),
    "a curved line": (World(bend=-0.3), {}),
    "two kinds of image": (World(lumpy=True), {}),
    "3 networks at doubling widths": (World(), {"networks": 3, "widths": WIDTHS[::2]}),
    "20 networks": (World(), {"networks": 20}),
    "one network, doubling widths": (World(), ONE_NETWORK),
    "the same, where networks differ": (World(network=0.9, image=0.8), ONE_NETWORK),
}


def coverage(world: World, runs: int, **design) -> tuple[float, float, float, float]:
    """The shares of walls and of ratios covered, of walls fitted, and the walls' median span."""
    truth = dict(world.walls)
    walls, ratios, fitted, spans = [], [], [], []
    for seed in range(runs):
        first, second = found = Run(simulate(world, seed, **design)).walls
        true = [truth[wall.configuration.split()[0]] for wall in found]
        walls += [w.low <= width <= w.high for w, width in zip(found, true, strict=True)]
        fitted += [wall.estimate is not None for wall in found]
        spans += [wall.high / wall.low for wall in found if wall.estimate]
        if ratio := wall_ratio(first, second):
            low, high = ratio.interval
            ratios.append(low <= true[0] / true[1] <= high)
    return np.mean(walls), np.mean(ratios), np.mean(fitted), np.median(spans)


def main(runs: int = 400) -> bool:
    print(f"{'':34}{'walls':>7}{'ratios':>8}{'fitted':>8}{'span':>6}")
    shares = []
    for name, (world, design) in CASES.items():
        walls, ratios, fitted, span = coverage(world, runs, **design)
        print(f"{name:34}{walls:7.1%}{ratios:8.1%}{fitted:8.0%}{span:6.2f}", flush=True)
        shares += [] if design is ONE_NETWORK else [walls, ratios]
    return all(LEAST <= share <= MOST for share in shares)


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else "a target was missed")
