"""A run's folder: `records.jsonl`, appended to a line at a time and safe to interrupt."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

import msgspec

from bench.records import FORMAT_VERSION, VERDICTS, Record
from networks.errors import InputError

RECORDS = "records.jsonl"
SUPERSEDED = "superseded.jsonl"
LOGS = "logs"
DISCARDED = "discarded.jsonl"
_DECODER = msgspec.json.Decoder(Record, strict=False)
OPTIONAL = frozenset(field.name for field in fields(Record) if field.default is None)


def log_path(folder: Path, key: str) -> Path:
    return folder / LOGS / f"{key}.log"


def find_runs(tree: Path | str) -> list[Path]:
    """The folder itself if it is a run, or else every run below it, in order of name."""
    tree = Path(tree)
    if not tree.is_dir():
        raise InputError(f"{tree}: no such folder")
    if (tree / RECORDS).is_file():
        return [tree]
    return sorted(path.parent for path in tree.rglob(RECORDS))


def read_records(folder: Path | str) -> list[Record]:
    """One run's records. A torn last line is left out, and a key's last record counts."""
    path = Path(folder) / RECORDS
    if not path.is_file():
        raise InputError(f"{folder} holds no {RECORDS}")
    return list({record.key: record for record in _read(path)}.values())


def _read(path: Path) -> Iterator[Record]:
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace() or _is_torn(line):
                continue
            try:
                yield _parse(line)
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: not a record: {error}") from None


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n"):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def _parse(line: bytes) -> Record:
    record = Record(**vars(_DECODER.decode(line)))  # Decoding leaves defaults out of `vars`.
    if record.format != FORMAT_VERSION:
        raise ValueError(f"its format is {record.format}; this version reads {FORMAT_VERSION}")
    if record.verdict not in VERDICTS:
        raise ValueError(f"{record.verdict!r} is no verdict")
    return record


def _line(record: Record) -> str:
    values = {
        name: value
        for name, value in vars(record).items()
        if value is not None or name not in OPTIONAL
    }
    return json.dumps(values, allow_nan=False, separators=(",", ":")) + "\n"


def _write(path: Path, mode: str, records: Iterable[Record], sync: bool = True) -> None:
    try:
        with path.open(mode, encoding="utf-8") as file:
            file.writelines(map(_line, records))
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _mend(path: Path) -> None:
    """End the file at a line's end, so that the next record starts a line of its own."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        last = file.read().rpartition(b"\n")[2]
        if last and _is_torn(last):
            file.truncate(file.tell() - len(last))
        elif last:
            file.write(b"\n")


class Store:
    """A folder's records by key. Only the holder of `open_store` may change them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records = {record.key: record for record in _read(folder / RECORDS)}
        self.has_repeats = False

    def superseded(self) -> Iterator[Record]:
        return _read(self.folder / SUPERSEDED)

    def add(self, *records: Record) -> None:
        _write(self.folder / RECORDS, "a", records, sync=False)
        for record in records:
            self.has_repeats |= record.key in self.records
            self.records[record.key] = record

    def supersede(self, records: list[Record]) -> None:
        """Move records aside. They are copied before they are removed, so none is ever lost."""
        if records:
            _write(self.folder / SUPERSEDED, "a", records)
            for record in records:
                del self.records[record.key]
            self.rewrite()

    def rewrite(self) -> None:
        draft = self.folder / f".{RECORDS}.draft"
        try:
            _write(draft, "w", self.records.values())
            draft.replace(self.folder / RECORDS)
        finally:
            draft.unlink(missing_ok=True)
        self.has_repeats = False


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take the folder for writing. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; choose another --out") from None
    with lock:
        yield


@contextmanager
def open_store(folder: Path, fresh: bool = False) -> Iterator[Store]:
    """With `fresh`, what the folder held is put where no later run takes it back from."""
    with locked(folder):
        for path in (folder / SUPERSEDED, folder / RECORDS):
            if fresh and path.exists():
                with (folder / DISCARDED).open("ab") as discarded:
                    discarded.write(path.read_bytes() + b"\n")
                path.unlink()
        store = Store(folder)
        for name in (RECORDS, SUPERSEDED):
            _mend(folder / name)
        yield store
        if store.has_repeats:
            store.rewrite()
        _write(folder / RECORDS, "a", [])
