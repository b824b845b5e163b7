"""A table, drawn in the terminal."""

import rich.box
import rich.table
from rich.console import Console

from bench.analysis.labels import printable
from bench.analysis.table import Table


def print_table(table: Table) -> None:
    # Users' names are text, not markup.
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"\n{table.title}", style="bold")
    console.print(_for_terminal(table))
    console.print(table.note, style="dim")


def _for_terminal(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for column, heading in enumerate(table.header):
        is_name = column < table.names
        drawn.add_column(
            heading, justify="left" if is_name else "right", overflow="fold", no_wrap=not is_name
        )
    for row in table.rows:
        drawn.add_row(*map(printable, row))
    return drawn
