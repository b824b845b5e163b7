"""Rewrite the tables in the README and the docs from the records under results/.

python -m benchmarks.published

A table stands between `<!-- RUN: TABLE -->` and `<!-- end -->`. A test fails if one is stale.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench.analysis.labels import number
from bench.analysis.run import Run
from bench.analysis.table import Table
from bench.analysis.tables import TABLES

ROOT = Path(__file__).parent.parent
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
MARKED = re.compile(r"(<!-- ([\w-]+): ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
PEERS = ["marabou", "omlt-highs", "pyscipopt-ml"]
PAIRS = (
    ("relubench", PEERS),
    *(("relubench", [peer]) for peer in PEERS),
    ("relubench-milp-highs", ["omlt-highs"]),
    ("relubench-milp-scip", ["pyscipopt-ml"]),
)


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


def speed_ups(run: Run) -> Table:
    """Plain geometric means, on the instances that both sides ran and at least one decided."""
    seconds = run.ran.pivot(index="instance", columns="solver", values="charged_seconds")
    decided = run.ran.pivot(index="instance", columns="solver", values="decided").eq(True)
    rows = []
    for ours, theirs in (pair for pair in PAIRS if pair[0] in seconds):
        ratios = (seconds[theirs].min(axis=1) / seconds[ours]).dropna()
        peer_decided = decided[theirs].any(axis=1)
        either = ratios[(decided[ours] | peer_decided)[ratios.index]]
        both = ratios[(decided[ours] & peer_decided)[ratios.index]]
        cells = [f"{number(np.exp(np.log(r).mean()))}x on {len(r)}" for r in (either, both)]
        rows.append([ours, theirs[0] if len(theirs) == 1 else "the best peer on each", *cells])
    return Table("Speed-ups", "", ["Entrant", "Against", "Either decided", "Both decided"], rows, 2)


def leading_walls(run: Run) -> Table:
    """The walls of the textbook model, the default one and `auto`."""
    table = TABLES["walls"](run)
    rows = [row for row in table.rows if re.search(r"constant|branched|auto", row[0])]
    return Table(table.title, table.note, table.header, rows)


BUILDERS: dict[str, Callable[[Run], Table]] = {
    **TABLES,
    "verdicts": verdicts,
    "speed-ups": speed_ups,
    "leading-walls": leading_walls,
}


@cache
def published_run(name: str) -> Run:
    return Run.read(ROOT / "results" / name)


def refreshed(text: str) -> str:
    def table(match: re.Match[str]) -> str:
        return f"{match[1]}{BUILDERS[match[3]](published_run(match[2])).markdown()}\n{match[4]}"

    return MARKED.sub(table, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
