"""A VNN-COMP folder: `instances.csv`, and the `expected.csv` beside it."""

import csv
import functools
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bench.suites.files import File
from bench.suites.suite import Instance
from bench.suites.table import SECONDS
from networks.errors import InputError

EXPECTED = {"sat": "sat", "violated": "sat", "unsat": "unsat", "holds": "unsat"}
# What a heading may contain, in the order of a file without a header.
FILE_COLUMNS = {"network": "onnx|net|model", "property": "vnnlib|prop|spec"}
INSTANCE_COLUMNS = FILE_COLUMNS | {"time limit": "time|limit|sec"}
EXPECTED_COLUMNS = FILE_COLUMNS | {"verdict": "verdict|expect|result|answer|status|truth"}
NOT_KNOWN = ("", "unknown", "timeout")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def instance_name(*paths: str) -> str:
    """The files as the suite names them. An absolute path would name this machine's folders."""
    return ":".join(posixpath.basename(p) if posixpath.isabs(p) else _plain(p) for p in paths)


def read_instances(path: Path, prefix: str = "", folder: Path | None = None) -> list[Instance]:
    folder = folder or path.parent
    expected = dict(_expected(folder / "expected.csv"))
    file_at = functools.cache(File.at)
    instances: dict[str, Instance] = {}
    for place, (network, property, limit) in _rows(path, INSTANCE_COLUMNS):
        name = prefix + instance_name(network, property)
        try:
            timeout = _seconds(limit)
            files = file_at(folder / network), file_at(folder / property)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        facts = {"expected": expected.get((_plain(network), _plain(property)))}
        first = instances.setdefault(name, Instance(name, *files, timeout, facts))
        if (first.file, first.property) != files:
            raise InputError(f"{place}: other files are also called {name}; use relative paths")
    if not instances:
        raise InputError(f"{path} lists no instances")
    return list(instances.values())


def _plain(path: str) -> str:
    return str(PurePosixPath(path)).removesuffix(".gz")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if SECONDS.accepts(seconds := float(text.replace(",", "."))):
            return seconds
    raise InputError(f"the time limit must be {SECONDS.description}, not {text!r}")


def _expected(path: Path) -> Iterator[tuple[tuple[str, str], str]]:
    if not path.exists():
        return
    for place, (network, property, word) in _rows(path, EXPECTED_COLUMNS):
        if word.lower() in EXPECTED:
            yield (_plain(network), _plain(property)), EXPECTED[word.lower()]
        elif word.lower() not in NOT_KNOWN:
            raise InputError(f"{place}: the verdict must be sat, unsat or unknown, not {word!r}")


def _rows(path: Path, columns: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place, and its cells in the order of `columns`."""
    lines = read_text(path).splitlines()
    readings = (_split(path, lines, delimiter) for delimiter in ";\t,|")
    rows = max(readings, key=lambda rows: sum(len(cells) >= len(columns) for _, cells in rows))
    margin = min((next(i for i, cell in enumerate(row) if cell) for _, row in rows), default=0)
    order = list(range(margin, margin + len(columns)))
    for number, (_, cells) in enumerate(rows):
        headings = [cell for cell in cells if cell and not re.search(r"\.\w|^[\d,]+$", cell)]
        if len(headings) == len(list(filter(None, cells))) >= len(columns):
            order = _named(cells, columns) or order
            rows = rows[number + 1 :]  # What stands above a header is a title.
            break
        if any(re.search(r"\.(onnx|vnnlib)", cell, re.IGNORECASE) for cell in cells):
            break
    for line, cells in rows:
        place = f"{path}, line {line}"
        if len(cells) <= max(order) or not all(cells[index] for index in order[:2]):
            raise InputError(f"{place}: expected three columns: {', '.join(columns)}")
        # Where semicolons separate, a point may be grouping thousands.
        grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", cells[order[2]])
        if grouped and (grouped[1] == "," or ";" in lines[line - 1]):
            raise InputError(f"{place}: {grouped[0]} is ambiguous; write it without a separator")
        yield place, [cells[index].replace("\\", "/") for index in order]


def _split(path: Path, lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """With their lines' numbers, and without blank lines and comments."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]


def _named(headings: list[str], columns: dict[str, str]) -> list[int]:
    """Where a header first names each column. Empty unless it names them all, apart."""
    found = [
        next((i for i, text in enumerate(headings) if re.search(words, text, re.IGNORECASE)), -1)
        for words in columns.values()
    ]
    return found if len(set(found) - {-1}) == len(columns) else []
