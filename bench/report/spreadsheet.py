"""Records as CSV."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import fields

from bench.analysis.frame import PHASES
from bench.records import Record

FIELDS = [field.name for field in fields(Record) if field.name not in ("phase_seconds", "trace")]
FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(records: Sequence[Record]) -> str:
    """A row a record, with a column a phase. Traces stay in records.jsonl."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*FIELDS, *(f"{phase}_seconds" for phase in PHASES)])
    for record in records:
        cells = [_cell(getattr(record, name)) for name in FIELDS]
        writer.writerow([*cells, *map(record.phase_seconds.get, PHASES)])
    return text.getvalue()


def _cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return f"'{value}"
    if isinstance(value, dict):
        return json.dumps(value) if value else ""
    return value
