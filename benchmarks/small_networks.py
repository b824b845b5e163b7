"""`auto` against `milp` on small, badly scaled networks with thresholds near the minimum.

    python -m benchmarks.small_networks [COUNT]

The target: `auto` never takes more than three times `milp`'s processor time, plus one second.
"""

import sys
import time
from itertools import pairwise

import numpy as np

import relubench as rb

LIMIT = 30


def instance(seed: int) -> tuple[rb.Network, rb.Property]:
    random = np.random.default_rng(seed)
    sizes = [
        int(random.choice([2, 4, 8, 12, 20])),
        *random.integers(4, 12, random.integers(1, 4)),
        1,
    ]
    scales = [np.ones(sizes[0]), *(10 ** random.uniform(-2, 2, n) for n in sizes[1:-1]), np.ones(1)]
    layers = [
        (
            random.normal(size=(len(new), len(old))) * new[:, None] / old,
            random.normal(size=len(new)) * new,
        )
        for old, new in pairwise(scales)
    ]
    network, ones = rb.Network.from_layers(layers), np.ones(sizes[0])
    box, spread = rb.InputSet(-ones, ones), network(random.uniform(-1, 1, (1000, sizes[0]))).std()
    least = rb.verify(network, rb.Property(box, rb.at_most(0, outputs={0: 1})), minimise=True).best
    assert least is not None
    limit = least + (-1) ** seed * max(1e-3 * spread, 1e-3)
    return network, rb.Property(box, rb.at_most(limit, outputs={0: 1}))


def main(count: int) -> int:
    totals, missed = np.zeros(2), 0
    for seed in range(count):
        question, seconds, verdicts = instance(seed), [], []
        for strategy in ("auto", "milp"):
            start = time.process_time()
            verdicts.append(rb.verify(*question, strategy=strategy, timeout=LIMIT).verdict)
            seconds.append(time.process_time() - start)
        totals += seconds
        is_worse = verdicts[0] != verdicts[1] and verdicts[1] in ("sat", "unsat")
        if is_worse or seconds[0] > 3 * seconds[1] + 1:
            missed += 1
            print(
                f"seed {seed}: {verdicts}, {seconds[0]:.2f} s against {seconds[1]:.2f} s",
                flush=True,
            )
    print(f"{missed} of {count} missed. In all, auto {totals[0]:.1f} s and milp {totals[1]:.1f} s.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
