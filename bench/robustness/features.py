"""Features from a CSV file that describes them, or from the ranges in a file of data."""

import csv
import math
import re
from pathlib import Path

from networks.datasets import spreadsheet
from networks.errors import InputError
from networks.features import Feature, Features
from networks.files import blaming
from networks.network import Network
from networks.onnx import Runtime

COLUMNS = ("name", "low", "high", "type", "group", "radius")
SYNONYMS = {
    "feature": "name", "min": "low", "lower": "low", "minimum": "low", "max": "high",
    "upper": "high", "maximum": "high", "kind": "type",
    **dict.fromkeys(("comment", "description", "note", "notes", "remarks", "unit"), ""),
}  # fmt: skip
TYPES = {
    "": "real", "real": "real", "float": "real", "continuous": "real", "integer": "integer",
    "int": "integer", "onehot": "one-hot", "fixed": "fixed",
}  # fmt: skip


def input_sizes(network: Network) -> dict[str, int]:
    return {name: math.prod(shape) for name, shape in Runtime(network).shapes.items()}


def read_features(path: Path, network: Network) -> Features:
    """One row a feature, under a header that has `name` and any other of `COLUMNS`."""
    lines = spreadsheet.read_lines(path)
    with blaming(path):
        start, delimiter, headings = _header(lines)
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        decimal_comma = delimiter != "," and any(re.search(r"\d,\d", line) for line in lines)
        features = []
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and not spreadsheet.COMMENT.match(cells[0]):
                    features.append(_feature(headings, cells, decimal_comma))
        except (csv.Error, InputError) as error:
            raise InputError(f"line {start + 1 + reader.line_num}: {error}") from None
        return _in_model_order(features, network)


def features_of_data(path: Path, network: Network) -> Features:
    """Each column from its least value to its greatest. A column of labels is left out."""
    size, table = network.input_size, spreadsheet.read_table(path)
    columns = list(range(table.values.shape[1]))
    if table.has_index and len(columns) > size:
        del columns[0]
    label = spreadsheet.named_column(table, columns, None, input_sizes(network))
    if len(columns) == size + 1 and label is not None:
        columns.remove(label)
    if len(columns) != size:
        raise InputError(
            f"{path} has {len(columns)} columns, but the model has {size} inputs; one more can be "
            "left out only if it is headed 'label' or 'target'"
        )
    table.check_numbers(columns)
    names = [table.headings[column] if table.headings else "" for column in columns]
    lows, highs = table.values[:, columns].min(axis=0), table.values[:, columns].max(axis=0)
    with blaming(path):
        return _in_model_order(list(map(Feature, names, lows.tolist(), highs.tolist())), network)


def _in_model_order(features: list[Feature], network: Network) -> Features:
    names = Features(features, network.input_size).names
    order = spreadsheet.input_order(names, input_sizes(network))
    return Features([features[index] for index in order], network.input_size)


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines):
        delimiter = next((mark for mark in ";\t|" if mark in line), ",")
        words = [cell.strip(" \"'\r").lower() for cell in line.split(delimiter)]
        headings = [SYNONYMS.get(word, word) for word in words]
        if "name" in headings:
            named = [heading for heading in headings if heading]
            if len(set(named) & set(COLUMNS)) < len(named):
                found = ", ".join(filter(None, words))
                raise InputError(f"its headings, {found}, must each be one of {', '.join(COLUMNS)}")
            return number, delimiter, headings
    raise InputError(f"it needs a header with 'name' and any of {', '.join(COLUMNS[1:])}")


def _feature(headings: list[str], cells: list[str], decimal_comma: bool) -> Feature:
    if any(map(str.strip, cells[len(headings) :])):
        raise InputError(f"{len(cells)} values, but {len(headings)} headings")
    row = dict.fromkeys(COLUMNS, "") | dict(zip(headings, map(str.strip, cells), strict=False))
    kind = TYPES.get(re.sub(r"[\W_]", "", row["type"].lower()))
    if kind is None:
        raise InputError(f"the type {row['type']!r} is not real, integer, one-hot or fixed")
    if not row["name"]:
        raise InputError("the feature has no name")
    if bool(row["group"]) != (kind == "one-hot") and (row["type"] or not row["group"]):
        raise InputError("a one-hot feature needs a group, and no other type has one")
    if "radius" in headings and not row["radius"] and kind != "fixed":
        raise InputError("its radius is empty; write 0 to keep it fixed")
    given = {
        column: spreadsheet.number(row["name"], headings.index(column), row[column], decimal_comma)
        for column in ("low", "high", "radius")
        if row[column]
    }
    if kind == "fixed" and given.setdefault("radius", 0):
        raise InputError("a fixed feature has no radius")
    return Feature(row["name"], integer=kind == "integer", one_hot=row["group"].lower(), **given)
