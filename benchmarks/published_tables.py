"""Tables that only the README and the docs use. The rest are the report's."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from bench.analysis.labels import MISSING, count, number, percent
from bench.analysis.run import Run
from bench.analysis.table import Table
from bench.analysis.tables import TABLES
from bench.analysis.wall_tables import in_sweeps, marked
from bench.analysis.walls import ORDINARY_PARAMETERS

PEERS = ["marabou", "omlt-highs", "pyscipopt-ml"]
PAIRS = (
    ("relubench", PEERS),
    *(("relubench", [peer]) for peer in PEERS),
    ("relubench-milp-highs", ["omlt-highs"]),
    ("relubench-milp-scip", ["pyscipopt-ml"]),
)


def _benchmark(jobs: pd.DataFrame) -> pd.Series:
    return jobs.instance.str.extract(r"^(\w+)", expand=False)


def _resampled(values: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).choice(values, (2000, len(values)))


def _mean_ratio(ratios: np.ndarray) -> str:
    logs = np.log(ratios)
    low, high = np.exp(np.quantile(_resampled(logs).mean(axis=1), [0.025, 0.975]))
    return f"{number(np.exp(logs.mean()))} ({number(low)} to {number(high)}) on {len(logs)}"


def verdicts(run: Run) -> Table:
    rows = [
        [
            str(name),
            f"{jobs.decided.sum()}/{len(jobs)}",
            *(str((jobs.verdict == verdict).sum()) for verdict in ("sat", "unsat")),
            str((jobs.decided & ~jobs.expected.isin(["sat", "unsat"])).sum()),
            str((jobs.decided & (jobs.phase == "solver")).sum()),
            number(jobs.seconds[jobs.decided].sum()),
            number(jobs.peak_memory_mb.max()),
        ]
        for name, jobs in run.ran.groupby(_benchmark(run.ran))
    ]
    header = ["Benchmark", "Decided", "sat", "unsat", "With no agreed verdict", "By a solver"]
    return Table("Verdicts", "", [*header, "Time on those decided (s)", "Peak (MB)"], rows)


def by_arithmetic(run: Run) -> Table:
    """Times are totals with time-outs charged, and the interval resamples the instances."""
    rows, jobs = [], run.ran.assign(charged=run.ran.seconds.clip(upper=run.ran.timeout))
    for (name, strategy), part in jobs.groupby([_benchmark(jobs), "strategy"]):
        sides = part.pivot(index="instance", columns="arithmetic")
        decided, seconds = (
            sides["decided"].sum(),
            sides["charged"][["model", "real"]].to_numpy(float),
        )
        draws = _resampled(seconds).sum(axis=1)
        low, high = np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])
        model, real = seconds.sum(axis=0)
        counts = map(str, (len(seconds), decided["model"], decided["real"]))
        assumed = str((part.rounding == "probabilistic").sum())
        ratio = f"{model / real:.2f} ({low:.2f} to {high:.2f})"
        rows.append([name, strategy, *counts, assumed, ratio])
    header = ["Benchmark", "Strategy", "Instances", "Decided", "Over the reals", "Probabilistic"]
    return Table("Arithmetic", "", [*header, "Time against the reals"], rows, names=2)


def speed_ups(run: Run) -> Table:
    """Plain geometric means, on the instances that both sides ran and at least one decided."""
    seconds, decided = run.seconds, run.decided_seconds.notna()
    rows = []
    for ours, theirs in (pair for pair in PAIRS if pair[0] in seconds):
        ratios = (seconds[theirs].min(axis=1) / seconds[ours]).dropna()
        peer_decided = decided[theirs].any(axis=1)
        either = ratios[(decided[ours] | peer_decided)[ratios.index]]
        both = ratios[(decided[ours] & peer_decided)[ratios.index]]
        cells = [_mean_ratio(each.to_numpy(float)) for each in (either, both)]
        rows.append([ours, theirs[0] if len(theirs) == 1 else "the best peer on each", *cells])
    return Table("Speed-ups", "", ["Entrant", "Against", "Either decided", "Both decided"], rows, 2)


def walls_by_method(run: Run) -> Table:
    """Widths with their intervals, a column a solver, and the accuracy at those walls."""
    solvers = list(run.configurations.solver.unique())
    groups = defaultdict(dict)
    for wall in run.walls:
        solver, method = run.configurations.loc[wall.configuration]
        groups[wall.sweep, str(wall.depth), method][solver] = wall
    rows = []
    for place, walls in groups.items():
        cells = [marked(walls[s].text_with_interval(), walls[s]) if s in walls else MISSING
                 for s in solvers]  # fmt: skip
        accuracies = sorted(wall.mean("accuracy") for wall in walls.values())
        ends = dict.fromkeys(map(percent, (accuracies[0], accuracies[-1])))
        rows.append([*place, *cells, " to ".join(ends)])
    header = ["Sweep", "Depth", "Method", *solvers, "Accuracy"]
    return in_sweeps(run, Table("Walls", "", header, rows, names=3))


def reach(run: Run) -> Table:
    """How near each wall comes to an ordinary network."""
    rows = []
    for wall in run.walls:
        ends = (wall.size("network_parameters", end) for end in (wall.width, wall.high, wall.low))
        short = "{} ({} to {})".format(*(_rounded(ORDINARY_PARAMETERS / end) for end in ends))
        sizes = (
            marked(wall.text_with_interval(), wall),
            wall.text_with_interval("network_parameters"),
        )
        rows.append([*wall.place, *sizes, short if wall.estimate else MISSING])
    header = ["Sweep", "Depth", "Configuration", "Width", "Parameters", "Times short of 10⁷"]
    return in_sweeps(run, Table("Reach", "", header, rows, names=3))


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def decided_by_training(*runs: Run) -> Table:
    """For a few large networks, where there is no ladder to fit. Intervals are Clopper-Pearson."""
    jobs, rows = pd.concat(run.proofs[run.proofs.measured] for run in runs), []
    for names, cell in jobs.groupby(["training", "solver"], sort=False):
        decided, tried = int(cell.decided.sum()), len(cell)
        share = " to ".join(map(percent, binomtest(decided, tried).proportion_ci()))
        sizes = map(count, (cell.nonzero_parameters.max(), cell.unstable.median()))
        rows.append([*names, percent(cell.accuracy.mean()), *sizes, f"{decided}/{tried} ({share})"])
    header = ["Training", "Solver", "Accuracy", "Nonzero parameters", "Median unstable ReLUs"]
    return Table("Decided", "", [*header, "Decided"], rows, names=2)


BUILDERS: dict[str, Callable[..., Table]] = {
    **TABLES,
    "verdicts": verdicts,
    "by-arithmetic": by_arithmetic,
    "speed-ups": speed_ups,
    "walls-by-method": walls_by_method,
    "reach": reach,
    "decided-by-training": decided_by_training,
}
