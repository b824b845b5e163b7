"""Rewrite the figures in the README and the docs from the records under results/.

python -m benchmarks.published

A table stands between `<!-- RUN: TABLE -->` and `<!-- end -->`. `TABLE where Depth=2` keeps the
rows with that cell, and `where Depth=3 or 2` those with either, in that order. Within a sentence,
one cell stands after `<!-- RUN: TABLE | ROW | COLUMN -->`. No line may start with one of those, or
Markdown ends the paragraph. A table of two runs names them as `RUN+RUN`. A test fails if any of
these is stale.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from bench.analysis.run import Run
from bench.analysis.table import Table, markdown_text
from benchmarks.published_tables import BUILDERS

ROOT = Path(__file__).parent.parent
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
MARKED = re.compile(r"(<!-- ([\w+-]+): ([^\n]+?) -->).*?(<!-- end -->)", re.DOTALL)


@cache
def published_run(name: str) -> Run:
    return Run.read(ROOT / "results" / name)


@cache
def published_table(run: str, name: str) -> Table:
    name, *conditions = name.split(" where ")
    table = BUILDERS[name](*map(published_run, run.split("+")))
    for heading, _, wanted in (condition.partition("=") for condition in conditions):
        table = _only(table, table.header.index(heading), wanted.split(" or "))
    if not table.rows:
        raise ValueError(f"results/{run} has no rows for the table {name}")
    return table


def _only(table: Table, column: int, cells: list[str]) -> Table:
    """A column that is left with one value goes."""
    if missing := set(cells) - {row[column] for row in table.rows}:
        raise ValueError(f"the table {table.title!r} has no row for {sorted(missing)}")
    rows = [row for cell in cells for row in table.rows if row[column] == cell]
    if len(cells) > 1:
        return replace(table, rows=rows)
    header, *rows = (row[:column] + row[column + 1 :] for row in (table.header, *rows))
    return replace(table, header=header, rows=rows, names=table.names - (column < table.names))


def quoted(run: str, reference: str) -> str:
    """A row goes by the cells that name it, with spaces between them."""
    name, *place = reference.split(" | ")
    table = published_table(run, name)
    if not place:
        return f"\n{table.markdown()}\n"
    [row] = (row for row in table.rows if " ".join(row[: table.names]) == place[0])
    return markdown_text(row[table.header.index(place[1])])


def refreshed(text: str) -> str:
    return MARKED.sub(lambda match: match[1] + quoted(match[2], match[3]) + match[4], text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
