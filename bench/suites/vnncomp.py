"""A VNN-COMP folder: `instances.csv`, and the `expected.csv` beside it."""

import csv
import functools
import posixpath
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bench.suites.files import File
from bench.suites.suite import Instance
from bench.suites.table import SECONDS
from networks.errors import InputError

EXPECTED = {"sat": "sat", "violated": "sat", "unsat": "unsat", "holds": "unsat"}
NOT_KNOWN = ("", "unknown", "timeout")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def instance_name(*paths: str) -> str:
    """The files as the suite names them. An absolute path would name this machine's folders."""
    return ":".join(posixpath.basename(p) if posixpath.isabs(p) else _plain(p) for p in paths)


def read_instances(path: Path, prefix: str = "") -> list[Instance]:
    expected = dict(_expected(path.with_name("expected.csv")))
    file_at = functools.cache(File.at)
    instances: dict[str, Instance] = {}
    for place, (network, property, limit) in _rows(path, "network, property, time limit"):
        name = prefix + instance_name(network, property)
        try:
            timeout = _seconds(limit)
            files = file_at(path.parent / network), file_at(path.parent / property)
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
    try:
        if SECONDS.accepts(float(text)):
            return float(text)
    except ValueError:
        pass
    raise InputError(f"the time limit must be {SECONDS.description}, not {text!r}")


def _expected(path: Path) -> Iterator[tuple[tuple[str, str], str]]:
    if not path.exists():
        return
    for place, (network, property, word) in _rows(path, "network, property, verdict"):
        if word.lower() in EXPECTED:
            yield (_plain(network), _plain(property)), EXPECTED[word.lower()]
        elif word.lower() not in NOT_KNOWN:
            raise InputError(f"{place}: the verdict must be sat, unsat or unknown, not {word!r}")


def _rows(path: Path, columns: str) -> Iterator[tuple[str, list[str]]]:
    """The first three cells of each row, without blank lines, comments and a header."""
    reader = csv.reader(read_text(path).splitlines(), skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    rows = [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]
    for line, cells in rows:
        place = f"{path}, line {line}"
        if len(cells) < 3 or not all(cells[:2]):
            raise InputError(f"{place}: expected {columns}, separated by commas")
        is_header = line == rows[0][0] and not any(c == "." or c.isdigit() for c in "".join(cells))
        if not is_header:
            yield place, [cell.replace("\\", "/") for cell in cells[:3]]
