"""MPS and LP files.

They are written here because the solvers' own writers round coefficients to 15 digits or fewer.
"""

import codecs
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from encoders.milp import Milp
from encoders.mps_dialects import plain_mps
from networks.errors import InputError
from networks.files import blaming, read_bytes, write_bytes

TERMS_A_LINE = 6  # Some LP readers take at most 255 characters a line.
MAX_FILE_BYTES = 2**32


def write_milp(milp: Milp, path: str | Path) -> None:
    """Write an .mps or .lp file, gzipped if the name ends in .gz. Column i is called `x<i>`."""
    with blaming(path):
        lines = mps_lines(milp) if _suffix(path) == ".mps" else lp_lines(milp)
    write_bytes(path, "".join(lines).encode())


def read_milp(path: str | Path) -> Milp:
    """Read an .mps or .lp file, gzipped or not. A maximisation is negated into a minimisation."""
    import highspy

    from encoders.highs_model import extract_milp, follow_log, quiet_highs

    highs = quiet_highs()
    with blaming(path), tempfile.TemporaryDirectory() as folder:
        # HiGHS goes by the file's name, and takes neither gzip nor a byte-order mark.
        plain = Path(folder, "model" + _suffix(path))
        contents = read_bytes(path, MAX_FILE_BYTES).removeprefix(codecs.BOM_UTF8)
        if plain.suffix == ".lp" and not re.search(rb"(?i)\send\b", contents):
            # Older releases of HiGHS would read what is left of a truncated file.
            raise InputError("it holds no linear model in LP format (the keyword End is missing)")
        if plain.suffix == ".mps":
            contents = plain_mps(contents.decode("latin-1")).encode("latin-1")
        plain.write_bytes(contents)
        log: list[str] = []
        follow_log(highs, log.append)
        failed = highs.readModel(str(plain)) == highspy.HighsStatus.kError
        complaints = list(_complaints(log))
        if failed or complaints or not highs.getNumCol():
            cause = f" ({complaints[0]})" if complaints else ""
            raise InputError(
                f"it holds no linear model in {plain.suffix[1:].upper()} format{cause}"
            )
        return extract_milp(highs)


def _complaints(log: list[str]) -> Iterator[str]:
    """HiGHS's errors, and its warnings that it has dropped or guessed something."""
    for message in log:
        if re.match("ERROR:|WARNING:.*(not defined|has duplicate|same name)", message):
            text = message.partition(":")[2].strip().removesuffix(": ignored")
            yield re.sub(r"(?s)\s*--> .*?:(\d+):\d+.*", r", line \1", text)


def _suffix(path: str | Path) -> str:
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    if suffix not in (".mps", ".lp"):
        raise InputError("the name must end in .mps, .lp, .mps.gz or .lp.gz")
    return suffix


def mps_lines(milp: Milp) -> Iterator[str]:
    """Free-format MPS. Rows that bound nothing are left out."""
    kept = np.flatnonzero(np.isfinite(milp.row_lower) | np.isfinite(milp.row_upper))
    lower, upper = milp.row_lower[kept], milp.row_upper[kept]
    # A range is measured from its smaller end, so that rounding moves only the larger.
    senses = np.select([lower == upper, np.abs(lower) <= np.abs(upper)], ["E", "G"], "L")
    names = [f"r{row}" for row in kept.tolist()]
    yield "NAME relubench FREE\nROWS\n N obj\n"
    yield from (f" {sense} {name}\n" for sense, name in zip(senses.tolist(), names, strict=True))
    yield "COLUMNS\n"
    yield from _mps_columns(milp, milp.matrix[kept].tocsc(), names)
    yield "RHS\n"
    if milp.offset:
        yield f" rhs obj {-float(milp.offset)}\n"
    sides = np.where(senses == "L", upper, lower)
    yield from (f" rhs {names[row]} {sides[row]}\n" for row in np.flatnonzero(sides))
    ranged = np.flatnonzero((senses != "E") & np.isfinite(upper - lower))
    if ranged.size:
        yield "RANGES\n"
        yield from (f" range {names[row]} {upper[row] - lower[row]}\n" for row in ranged)
    yield "BOUNDS\n"
    for column, low, high in _column_bounds(milp):
        if (low, high) == (-math.inf, math.inf):
            yield f" FR bound x{column}\n"
        elif (low, high) == (0, 1) and milp.integral[column]:
            yield f" BV bound x{column}\n"
        else:
            yield f" LO bound x{column} {low}\n" if low > -math.inf else f" MI bound x{column}\n"
            yield f" UP bound x{column} {high}\n" if high < math.inf else f" PL bound x{column}\n"
    yield "ENDATA\n"


def _mps_columns(milp: Milp, matrix: sparse.csc_array, row_names: list[str]) -> Iterator[str]:
    for column, cost in enumerate(milp.objective.tolist()):
        start = f" x{column} "
        entries = "".join([f"{start}{row_names[i]} {v}\n" for i, v in _entries(matrix, column)])
        text = f"{start}obj {cost}\n{entries}"
        if milp.integral[column]:
            text = f" marker 'MARKER' 'INTORG'\n{text} marker 'MARKER' 'INTEND'\n"
        yield text


def lp_lines(milp: Milp) -> Iterator[str]:
    """CPLEX LP format. A row with two different bounds becomes two rows."""
    # Naming every column in the objective keeps their order, since readers number them as met.
    constant = f" {milp.offset:+}" if milp.offset else ""
    yield f"Minimize\n obj: {_sum(enumerate(milp.objective.tolist()))}{constant}\nSubject To\n"
    for row, (low, high) in enumerate(zip(milp.row_lower, milp.row_upper, strict=True)):
        terms = _sum(_entries(milp.matrix, row)) or "0 x0"
        if low == high:
            yield f" r{row}: {terms} = {low}\n"
            continue
        if low > -math.inf:
            yield f" r{row}_lower: {terms} >= {low}\n"
        if high < math.inf:
            yield f" r{row}_upper: {terms} <= {high}\n"
    yield "Bounds\n"
    yield from (f" {low} <= x{column} <= {high:+}\n" for column, low, high in _column_bounds(milp))
    if milp.binaries:
        yield "Generals\n"
        yield from (f" x{column}\n" for column in np.flatnonzero(milp.integral))
    yield "End\n"


def _sum(entries: Iterator[tuple[int, float]]) -> str:
    terms = [f"{'-' if value < 0 else '+'} {abs(value)} x{column}" for column, value in entries]
    starts = range(0, len(terms), TERMS_A_LINE)
    return "\n  ".join(" ".join(terms[start : start + TERMS_A_LINE]) for start in starts)


def _entries(matrix: sparse.csr_array | sparse.csc_array, line: int) -> Iterator[tuple[int, float]]:
    span = slice(matrix.indptr[line], matrix.indptr[line + 1])
    return zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True)


def _column_bounds(milp: Milp) -> Iterator[tuple[int, float, float]]:
    lower, upper = milp.column_lower.tolist(), milp.column_upper.tolist()
    return zip(range(milp.columns), lower, upper, strict=True)
