"""Labelled samples in a CSV file, as programs write it and as spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.errors import InputError

LABEL_HEADINGS = ("label", "labels", "class", "target", "digit", "y")
INDEX_HEADINGS = ("", "id", "index", "unnamed: 0")
COMMENT = re.compile(r"#(\s|$)")  # Not a spreadsheet's #N/A or ####, which stand for a value.
GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
WORD = re.compile(r"[^\W\d]")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """`lines` holds each row's line in the file. `headings` is empty if there is no header.

    `words` holds the columns that have only words in them, which are NaN in `values`.
    """

    path: Path
    headings: list[str]
    values: Array
    words: dict[int, Array]
    lines: list[int]

    @property
    def has_index(self) -> bool:
        """Whether the first column's heading says that it only names the rows."""
        return bool(self.headings) and self.headings[0] in INDEX_HEADINGS

    def check_numbers(self, columns: list[int]) -> None:
        for column in sorted(self.words.keys() & columns):
            number(f"{self.path}, line {self.lines[0]}", column, str(self.words[column][0]), False)


def read_lines(path: Path) -> list[str]:
    # Numbers are ASCII, so whatever fails to decode is in a heading or gets its own error.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as .npz")
    return text.replace("\N{MINUS SIGN}", "-").split("\n")


def read_table(path: Path) -> Table:
    rows, decimal_comma = _rows(path, read_lines(path))
    headings, rows = _split_header(rows)
    if not rows:
        raise InputError(f"{path} holds no rows of numbers")
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"{path}, line {line}: {len(cells)} values, but others have {width}")
    words = {
        column: np.array([cells[column] for _, cells in rows])
        for column in range(width)
        if all(
            WORD.match(cells[column]) and not NUMBER.fullmatch(cells[column]) for _, cells in rows
        )
    }
    values = np.empty((len(rows), width))
    for row, (line, cells) in enumerate(rows):
        place = f"{path}, line {line}"
        values[row] = [
            np.nan if column in words else number(place, column, cell, decimal_comma)
            for column, cell in enumerate(cells)
        ]
    if headings and len(headings) != width:
        raise InputError(f"{path} has {len(headings)} headings but {width} values a row")
    return Table(path, headings, values, words, [line for line, _ in rows])


def _rows(path: Path, lines: list[str]) -> tuple[list[tuple[int, list[str]]], bool]:
    """Rows with their line numbers, less empty rows and margins; whether commas are decimal."""
    last = next((line for line in reversed(lines) if re.search(r"\d.*[;\t|, ].*\d", line)), "")
    delimiter = next((mark for mark in ";\t|," if mark in last.strip()), " ")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    rows = [(line, cells) for line, cells in rows if any(cells)]
    margin = min((next(i for i, cell in enumerate(row) if cell) for _, row in rows), default=0)
    for _, cells in rows:
        del cells[:margin]
        while not cells[-1]:
            cells.pop()
    return rows, delimiter == ";" and any(re.search(r"\d,\d", line) for line in lines)


def _split_header(
    rows: list[tuple[int, list[str]]],
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, if any, and the rows below them. Titles and comments are dropped."""
    if rows:  # NumPy writes its header as a comment.
        rows[0][1][0] = rows[0][1][0].removeprefix("# ")
    rows = [(line, cells) for line, cells in rows if not COMMENT.match(cells[0])]
    width = max((len(cells) for _, cells in rows), default=0)
    headings: list[str] = []
    for position, (_, cells) in enumerate(rows):
        words = [cell.lower() for cell in cells if not NUMBER.fullmatch(cell)]
        # A data frame's columns may be numbered 0, 1, 2, ... rather than named.
        numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
        counts = len(numbers) > 3 and numbers == [str(n) for n in range(len(numbers))]
        is_text = 2 * len(words) > len(cells) or any(word in LABEL_HEADINGS for word in words)
        is_headed = any(heading in LABEL_HEADINGS for heading in headings)
        if is_headed or not (is_text or (counts and not headings)):
            return headings, rows[position:]
        if 2 * len(cells) > width:
            headings = [cell.lower() for cell in cells]
    return headings, []


def number(place: str, column: int, cell: str, decimal_comma: bool) -> float:
    grouping = "." if decimal_comma else ","
    if grouping in cell and GROUPED.fullmatch(cell):
        raise InputError(
            f"{place}, column {column + 1}: in {cell!r}, the {grouping!r} may mark thousands or "
            "decimals; save the file with decimal points and no thousands separators"
        )
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        found = f"{cell[:40]!r} is not a plain number" if cell else "it is empty"
        raise InputError(f"{place}, column {column + 1}: {found}") from None


def input_order(headings: list[str], sizes: Mapping[str, int]) -> list[int]:
    """The input columns in the model's order, where their headings name the model's inputs.

    `sizes` holds each input's number of values. Headings of those may add an index to its name.
    """
    names = [_plain(name) for name in sizes]
    places = {}
    for column, heading in enumerate(map(_plain, headings)):
        for owner, name in sorted(enumerate(names), key=lambda pair: len(pair[1])):
            if heading.startswith(name) and not heading[len(name) :].strip("_0123456789"):
                places[column] = owner, [int(index) for index in re.findall(r"\d+", heading)]
    order = list(range(sum(sizes.values())))
    if len(places) == len(order):
        order.sort(key=lambda column: places[column][0])
    owners = np.repeat(range(len(names)), list(sizes.values()))
    named = [(places[c], owner) for c, owner in zip(order, owners, strict=True) if c in places]
    if named != sorted(named) or any(place[0] != owner for place, owner in named):
        raise InputError(
            f"the headings name the model's inputs ({', '.join(sizes)}), but not in its order; "
            "reorder the columns, or remove the header"
        )
    return order


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower().removesuffix(":0")).strip("_")


def named_column(
    table: Table, columns: list[int], name: str | None, inputs: Iterable[str] = ()
) -> int | None:
    """Of these columns, the one that the user chose, or that a heading or its words mark out."""
    headed = {table.headings[column]: column for column in columns if table.headings}
    if name is None:
        free = headed.keys() - set(map(_plain, inputs))
        marked = [headed[heading] for heading in LABEL_HEADINGS if heading in free]
        return next(iter([*marked, *(c for c in columns if c in table.words)]), None)
    known = {"first": columns[0], "last": columns[-1]} | headed
    if name.lower() not in known:
        raise InputError(f"no column is headed {name!r}; give a heading, first or last")
    return known[name.lower()]


def only_end(table: Table, ends: list[int], labels: str) -> int:
    """The label column, given those of the first and the last that could be it."""
    if len(ends) != 1:
        raise InputError(
            f"{table.path}: {'both' if ends else 'neither'} of the first and last columns could "
            f"hold {labels}; head one 'label', or give --label-column (in a suite, label_column)"
        )
    return ends[0]
