"""Records and walls as CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import fields

from bench.analysis.frame import PHASES
from bench.analysis.walls import Wall
from bench.records import Record

FIELDS = [field.name for field in fields(Record) if field.name not in ("phase_seconds", "trace")]
FORMULA_STARTS = ("=", "+", "-", "@")


def records_csv(records: Sequence[Record]) -> str:
    """A row a record, with a column a phase. Traces stay in records.jsonl."""
    rows = (
        [*(getattr(record, name) for name in FIELDS), *map(record.phase_seconds.get, PHASES)]
        for record in records
    )
    return _csv([*FIELDS, *(f"{phase}_seconds" for phase in PHASES)], rows)


def walls_csv(walls: Sequence[Wall]) -> str:
    header = ["configuration", "depth", "width", "low", "high", "parameters", "accuracy", "limit"]
    return _csv([*header, "sweep", "fit", "resampled"], map(_wall_row, walls))


def _wall_row(wall: Wall) -> list:
    sizes = wall.width, wall.low, wall.high, wall.size("network_parameters")
    numbers = (*sizes, wall.mean("accuracy"), wall.limit)
    rounded = [None if math.isnan(each) else float(f"{each:.5g}") for each in numbers]
    resampled = wall.estimate and ("networks" if wall.replicated else "images")
    return [wall.configuration, wall.depth, *rounded, wall.sweep, wall.status, resampled]


def _csv(header: list[str], rows: Iterable[list]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row) for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return f"'{value}"
    if isinstance(value, dict):
        return json.dumps(value) if value else ""
    return value
