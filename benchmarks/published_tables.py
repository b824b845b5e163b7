"""Tables that only the README and the docs use. The rest are the report's."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bench.analysis.labels import number
from bench.analysis.run import Run
from bench.analysis.table import Table
from bench.analysis.tables import TABLES

PEERS = ["marabou", "omlt-highs", "pyscipopt-ml"]
PAIRS = (
    ("relubench", PEERS),
    *(("relubench", [peer]) for peer in PEERS),
    ("relubench-milp-highs", ["omlt-highs"]),
    ("relubench-milp-scip", ["pyscipopt-ml"]),
)
LEADING = ("constant", "interval", "branched", "branched tuned", "auto")


def _benchmark(jobs: pd.DataFrame) -> pd.Series:
    return jobs.instance.str.extract(r"^(\w+)", expand=False)


def verdicts(run: Run) -> Table:
    rows = [
        [
            str(name),
            f"{jobs.decided.sum()}/{len(jobs)}",
            *(str((jobs.verdict == verdict).sum()) for verdict in ("sat", "unsat")),
            str((jobs.decided & ~jobs.expected.isin(["sat", "unsat"])).sum()),
            number(jobs.timeout.max()),
            number(jobs.seconds[jobs.decided].sum()),
        ]
        for name, jobs in run.ran.groupby(_benchmark(run.ran))
    ]
    header = ["Benchmark", "Decided", "sat", "unsat", "With no agreed verdict", "Limit (s)"]
    return Table("Verdicts", "", [*header, "Time on those decided (s)"], rows)


def decided_by_entrant(run: Run) -> Table:
    groups = run.ran.decided.groupby([run.ran.solver, _benchmark(run.ran)])
    cells = groups.agg(lambda decided: f"{decided.sum()}/{len(decided)}").unstack()
    rows = [[str(name), *row] for name, row in cells.iterrows()]
    return Table("Decided", "", ["Entrant", *cells.columns], rows)


def speed_ups(run: Run) -> Table:
    """Plain geometric means, on the instances that both sides ran and at least one decided."""
    seconds, decided = run.seconds, run.decided_seconds.notna()
    rows = []
    for ours, theirs in (pair for pair in PAIRS if pair[0] in seconds):
        ratios = (seconds[theirs].min(axis=1) / seconds[ours]).dropna()
        peer_decided = decided[theirs].any(axis=1)
        either = ratios[(decided[ours] | peer_decided)[ratios.index]]
        both = ratios[(decided[ours] & peer_decided)[ratios.index]]
        cells = [f"{number(np.exp(np.log(r).mean()))}x on {len(r)}" for r in (either, both)]
        rows.append([ours, theirs[0] if len(theirs) == 1 else "the best peer on each", *cells])
    return Table("Speed-ups", "", ["Entrant", "Against", "Either decided", "Both decided"], rows, 2)


def walls_by_method(run: Run) -> Table:
    """The table of walls, with a method's solvers side by side in each cell."""
    table = TABLES["walls"](run)
    walls = pd.DataFrame([row[1:] for row in table.rows], [row[0] for row in table.rows])
    joined = walls.groupby(run.configurations.method, sort=False).agg(" / ".join)
    rows = [[str(method), *row] for method, row in joined.iterrows()]
    return replace(table, header=["Method", *table.header[1:]], rows=rows)


def leading_walls(run: Run) -> Table:
    table = walls_by_method(run)
    return replace(table, rows=[row for row in table.rows if row[0] in LEADING])


def leading_growth(run: Run) -> Table:
    """One solver on the weakest and the strongest formulation, and `auto`."""
    table, chosen = TABLES["growth"](run), ("highs constant", "highs branched", "scip auto")
    rows = [row[1:] for name in chosen for row in table.rows if row[1] == name]
    return replace(table, header=table.header[1:], rows=rows, names=1)


BUILDERS: dict[str, Callable[[Run], Table]] = {
    **TABLES,
    "verdicts": verdicts,
    "decided-by-entrant": decided_by_entrant,
    "speed-ups": speed_ups,
    "walls-by-method": walls_by_method,
    "leading-walls": leading_walls,
    "leading-growth": leading_growth,
}
