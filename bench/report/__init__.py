"""A run's report: one offline page, its tables for papers, and its records for spreadsheets."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from bench.analysis.frame import write_outputs
from bench.analysis.run import Run
from bench.analysis.table import markdown_text
from bench.analysis.tables import all_tables
from bench.records import Record
from bench.report.page import render_page
from bench.report.spreadsheet import records_csv, walls_csv
from bench.store import log_path


def write_report(
    folder: Path, out: Path | None = None, records: Sequence[Record] | None = None
) -> list[Path]:
    """Write the files beside the run's records, or into `out`. `records` stand in for its own."""
    run = Run(records) if records else Run.read(folder)
    tables = all_tables(run)
    files = {
        "report.html": render_page(run, tables, _log_links(run, folder, out or folder)),
        "tables.md": "\n".join(
            f"## {markdown_text(table.title)}\n\n{table.note}\n\n{table.markdown()}\n"
            for table in tables.values()
        ),
        "tables.tex": "\n".join(f"{table.latex()}\n" for table in tables.values()),
        "records.csv": records_csv(run.records),
        "walls.csv": walls_csv(run.walls),
    }
    return write_outputs(
        folder, out, {n: text.encode(errors="replace") for n, text in files.items()}
    )


def _log_links(run: Run, folder: Path, out: Path) -> dict[str, str]:
    """By job key, the address of its log from the page."""
    kept = set(log_path(folder, "").parent.glob("*"))
    logs = {key: path for key in run.jobs.key if kept and (path := log_path(folder, key)) in kept}
    return {key: quote(os.path.relpath(log.resolve(), out.resolve())) for key, log in logs.items()}
