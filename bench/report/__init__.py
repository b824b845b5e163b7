"""A run's report: one offline page, its tables for papers, and its records for spreadsheets."""

from pathlib import Path

from bench.analysis.frame import write_outputs
from bench.analysis.run import Run
from bench.analysis.table import markdown_text
from bench.analysis.tables import all_tables
from bench.report.page import render_page
from bench.report.spreadsheet import to_csv


def write_report(folder: Path, out: Path | None = None) -> list[Path]:
    """Write the four files beside the run's records, or into `out`."""
    run = Run.read(folder)
    tables = all_tables(run)
    files = {
        "report.html": render_page(run, tables),
        "tables.md": "\n".join(
            f"## {markdown_text(table.title)}\n\n{table.note}\n\n{table.markdown()}\n"
            for table in tables.values()
        ),
        "tables.tex": "\n".join(f"{table.latex()}\n" for table in tables.values()),
        "records.csv": to_csv(run.records),
    }
    return write_outputs(
        folder, out, {n: text.encode(errors="replace") for n, text in files.items()}
    )
