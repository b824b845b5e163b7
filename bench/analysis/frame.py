"""Records as a DataFrame."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path

import pandas as pd

from bench.analysis.conflicts import is_wrong
from bench.analysis.labels import labels, order
from bench.analysis.sweeps import with_series_and_units
from bench.configuration import REPEATS
from bench.records import DECIDED, Record
from bench.store import RECORDS, find_runs, read_records
from networks.errors import InputError
from networks.files import refuse_overwriting

PHASES = ("reading", "attack", "bounds", "splitting", "encoding", "loading", "solver", "replay")
OPTIONAL_NUMBERS = [f.name for f in fields(Record) if f.type in (int | None, float | None)]


def load_results(folder: str | PathLike[str]) -> pd.DataFrame:
    """One row a job, from one run or a tree of runs. docs/analysis.md lists the columns."""
    return to_frame(load_records(Path(folder)))


def load_records(folder: Path) -> list[Record]:
    records = [record for run in _runs_under(folder) for record in read_records(run)]
    if not records:
        raise InputError(f"{folder} holds no finished job")
    return records


def runs_and_targets(tree: Path, out: Path | None) -> list[tuple[Path, Path]]:
    """Each run in or under `tree`, with its place in a like tree under `out`, or else itself."""
    return [(run, out / run.relative_to(tree) if out else run) for run in _runs_under(tree)]


def write_outputs(run: Path, out: Path | None, files: dict[str, bytes]) -> list[Path]:
    """Write what was made from a run beside its records, or into `out`."""
    paths = [(out or run) / name for name in files]
    refuse_overwriting(paths, [run / RECORDS, *run.glob("*.toml"), *run.glob("suite-copy.*")])
    (out or run).mkdir(parents=True, exist_ok=True)
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)
    return paths


def _runs_under(tree: Path) -> list[Path]:
    runs = [run for run in find_runs(tree) if (run / RECORDS).stat().st_size]
    if not runs:
        raise InputError(f"no {RECORDS} with a finished job in or under {tree}")
    return runs


def to_frame(records: Sequence[Record]) -> pd.DataFrame:
    """Rows are sorted, so that no result depends on the order in which jobs finished."""
    configurations = [(record.axes.without(REPEATS), record.name or "") for record in records]
    distinct = sorted(set(configurations), key=lambda each: (order(each[0]), each[1]))
    names, methods = labels(distinct)
    positions = {each: position for position, each in enumerate(distinct)}

    jobs = pd.DataFrame([vars(record) for record in records])
    jobs = jobs.astype(dict.fromkeys([*OPTIONAL_NUMBERS, "seconds", "timeout"], float))
    jobs["configuration"] = [names[each] for each in configurations]
    jobs["method"] = [methods[each] for each in configurations]
    jobs["position"] = [positions[each] for each in configurations]
    phases = [_phase_seconds(record) for record in records]
    for phase in PHASES:
        jobs[f"{phase}_seconds"] = [float(each.get(phase, 0)) for each in phases]
    # In records of version 0.1, a killed job has only the hash of a model that others describe.
    for name in ("unstable", "big_m"):
        jobs[name] = jobs[name].fillna(jobs.milp_hash.map(jobs.groupby("milp_hash")[name].max()))
    jobs["wrong"] = [is_wrong(record) for record in records]
    jobs["decided"] = jobs.verdict.isin(DECIDED) & ~jobs.wrong
    # An error says nothing about how long the job needs.
    jobs["measured"] = ~jobs.verdict.isin(["skipped", "error"])
    jobs["charged_seconds"] = jobs.seconds.where(jobs.decided, jobs.timeout).where(jobs.measured)
    jobs = jobs.sort_values(["position", "instance", *REPEATS, "key"], ignore_index=True)
    return with_series_and_units(jobs.drop(columns="position"))


def decided_by_bounds(jobs: pd.DataFrame) -> pd.Series:
    return jobs.decided & (jobs.phase == "bounds")


def _phase_seconds(record: Record) -> dict[str, float]:
    """A killed job cannot report its last phase, which gets the time that is left over."""
    phases = record.phase_seconds
    if record.verdict in DECIDED or record.phase is None or record.phase in phases:
        return phases
    return {**phases, record.phase: max(0.0, record.seconds - sum(phases.values()))}
