"""Rewrite the figures in the README and the docs from the records under results/.

python -m benchmarks.published

A table stands between `<!-- RUN: TABLE -->` and `<!-- end -->`. Within a sentence, one of its cells
stands after `<!-- RUN: TABLE | ROW | COLUMN -->` instead. A test fails if either is stale.
"""

import re
from functools import cache
from pathlib import Path

from bench.analysis.run import Run
from bench.analysis.table import Table, markdown_text
from benchmarks.published_tables import BUILDERS

ROOT = Path(__file__).parent.parent
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
MARKED = re.compile(r"(<!-- ([\w-]+): ([^\n]+?) -->).*?(<!-- end -->)", re.DOTALL)


@cache
def published_run(name: str) -> Run:
    return Run.read(ROOT / "results" / name)


@cache
def published_table(run: str, name: str) -> Table:
    return BUILDERS[name](published_run(run))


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
