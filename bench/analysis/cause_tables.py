"""The tables that explain a wall."""

from itertools import product

import pandas as pd

from bench.analysis import causes
from bench.analysis.labels import MISSING, count, number, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.table import Table


def unstable(run: Run) -> Table:
    cells = causes.decided_by_unstable(run)
    bands = [band for band in causes.UNSTABLE_BANDS if band in cells.index.unique("band")]
    texts = {
        key: f"{percent(row['mean'])} of {count(row['size'])}" for key, row in cells.iterrows()
    }
    rows = [
        [method or MISSING, *(texts.get((method, band), MISSING) for band in bands)]
        for method in cells.index.unique("method")
    ]
    note = (
        f"Of the jobs that reached a solver, the share decided within {limit_text(run.ran)}, "
        "by the model's unstable ReLUs. All solvers together."
    )
    return Table("Decided, by unstable ReLUs", note, ["Method", *bands], rows)


def relaxation(run: Run) -> Table:
    rows = []
    for family, sweep in run.main_sweeps.items():
        for formulation, own in causes.model_strength(sweep).groupby("formulation", sort=False):
            columns = (own.depth, own.big_m, own.gap)
            cells = (" / ".join(map(number, column)) for column in columns)
            networks = f"{run.sweep_name(family)}, width {own.width.max():g}"
            rows.append([networks, str(formulation), *cells])
    note = "Medians at each depth. The gap is how far the LP relaxation's minimum lies below zero."
    header = ["Networks", "Formulation", "Depths", "Largest big-M", "Root gap"]
    return Table("Model strength against depth", note, header, rows, names=2)


def tightening(run: Run) -> Table:
    rows = [
        [step, count(row.pairs)]
        + [
            f"{number(row[f'{measure}_before'])} to {number(row[f'{measure}_after'])}"
            for measure in causes.STEP_MEASURES
        ]
        for step, row in causes.tightening_steps(run).iterrows()
    ]
    note = "Means before and after, over the pairs of instance and solver run with both."
    header = ["Step", "Pairs", *causes.STEP_MEASURES.values()]
    return Table("What each tightening buys and costs", note, header, rows)


def stages(run: Run) -> Table:
    jobs = run.ran[run.ran.strategy == "milp"]
    seconds = causes.stage_seconds(jobs).groupby(jobs.configuration, sort=False).sum()
    shares = seconds.div(seconds.sum(axis=1), axis=0).dropna()
    ends = pd.crosstab([jobs.configuration, jobs.decided], causes.last_stage(jobs))
    ends = ends.reindex(product(shares.index, [True, False]), columns=shares.columns, fill_value=0)
    rows = [
        [str(name), " / ".join(map(percent, row))]
        + [" / ".join(map(count, ends.loc[name, decided])) for decided in (True, False)]
        for name, row in shares.iterrows()
    ]
    note = (
        f"Each cell gives {' / '.join(shares.columns)}. Bounds include all that precedes the "
        "solver. A job's solver time goes to the tree if it took more than one node, and otherwise "
        "to the root, as it does where the solver was killed before it reported any."
    )
    header = ["Configuration", "Share of the time", "Jobs decided in", "Jobs left undecided in"]
    return Table("Where the time goes", note, header, rows)
