"""The HTML page. Figures, styles, script and data are all inside it."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bench.analysis.conflicts import find_conflicts
from bench.analysis.labels import counted
from bench.analysis.run import Run
from bench.analysis.table import Table
from bench.plots import draw
from bench.report.findings import findings

TEXT_COLUMNS = {
    "instance": "Instance",
    "configuration": "Configuration",
    "verdict": "Verdict",
    "phase": "Phase",
    "reason": "Reason",
    "key": "Key",
}
NUMBER_COLUMNS = {
    "seed": "Seed",
    "permutation": "Permutation",
    "seconds": "Time (s)",
    "solver_seconds": "Solver (s)",
    "relus": "ReLUs",
    "binaries": "Binaries",
    "nodes": "Nodes",
    "peak_memory_mb": "Memory (MB)",
}


def render_page(run: Run, tables: dict[str, Table], logs: dict[str, str]) -> str:
    templates = Environment(
        loader=PackageLoader("bench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html").render(
        suites=", ".join(sorted(run.jobs.suite.unique())),
        extent=_extent(run),
        conflicts=find_conflicts(run.records),
        findings=findings(run),
        figures=[
            (picture.caption, base64.b64encode(picture.files["svg"]).decode())
            for picture in draw(run, ["svg"])
        ],
        tables=tables,
        setups=_setups(run),
        jobs=_job_data(run, logs),
    )


def _extent(run: Run) -> str:
    return (
        f"{counted(len(run.jobs), 'job')} ({(run.jobs.verdict == 'skipped').sum():,} skipped), "
        f"{counted(run.jobs.instance.nunique(), 'instance')}, "
        f"{counted(len(run.configurations), 'configuration')}. "
        f"The last job finished at {run.jobs.finished.max()}."
    )


def _setups(run: Run) -> Table:
    started = run.jobs[run.jobs.verdict != "skipped"]
    sizes = started.groupby(["solver", "solver_version", "code", "machine"]).size()
    rows = [[*setup, f"{size:,}"] for setup, size in sizes.items()]
    mixed = run.ran.machine.nunique() > 1
    note = "Times from different machines are not directly comparable." if mixed else ""
    header = ["Solver", "Version", "Code", "Machine", "Jobs"]
    return Table("Machines and versions", note, header, rows, names=4)


def _job_data(run: Run, logs: dict[str, str]) -> dict[str, Any]:
    headings = TEXT_COLUMNS | NUMBER_COLUMNS
    jobs = run.jobs[list(headings)].round(4)
    jobs["verdict"] = jobs.verdict.mask(run.jobs.wrong, jobs.verdict + " (wrong)")
    if not jobs.permutation.any():
        del jobs["permutation"]
    return {
        "header": [headings[column] for column in jobs],
        "names": len(TEXT_COLUMNS),
        "logs": logs,
        "rows": jobs.astype(object).where(jobs.notna(), None).to_numpy().tolist(),
    }
