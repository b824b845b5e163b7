"""A survey's findings as CSV files and as text."""

import csv
import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.robustness.survey import Accuracy, Bracket, Survey

COUNTS = ("clean", "certified", "attacked", "undecided")
SAMPLE_HEADINGS = ("sample", "label", "predicted", "safe_up_to", "broken_at", "changed_to")
LISTED_SAMPLES = 20


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headings, *rows])


def write_tables(survey: Survey, points: Sequence[Accuracy]) -> None:
    columns = ("radius", "samples", *COUNTS)
    counts = ([getattr(point, name) for name in columns] for point in points)
    write_csv(survey.folder / "accuracy.csv", columns, counts)
    rows = (row.values() for row in sample_rows(survey))
    write_csv(survey.folder / "samples.csv", SAMPLE_HEADINGS, rows)


def sample_rows(survey: Survey) -> list[dict[str, object]]:
    predicted = survey.classifier.scores(survey.data.inputs).argmax(axis=1)
    names, rows = survey.classifier.names, []
    for row, (bracket, label) in enumerate(zip(survey.brackets, survey.data.labels, strict=True)):
        found = bracket.counterexample
        proved = bracket.proved if bracket.broken else None
        broken = bracket.broken if bracket.broken < math.inf else None
        rival = None if found is None else survey.classifier.rival(found, label)
        rows.append([row, names[label], names[predicted[row]], proved, broken, rival])
    return [dict(zip(SAMPLE_HEADINGS, row, strict=True)) for row in rows]


def write_rounds(series: dict[str, list[Accuracy]], folder: Path) -> None:
    columns = ("samples", *COUNTS)
    rows = (
        [number, part, *(getattr(point, name) for name in columns)]
        for part, points in series.items()
        for number, point in enumerate(points)
    )
    write_csv(folder / "rounds.csv", ("round", "part", *columns), rows)


def accuracy_lines(points: Sequence[Accuracy]) -> list[str]:
    rows: list[Sequence[str]] = [("radius", *COUNTS)]
    for point in points:
        shares = (f"{point.percent(name):.1f}%" for name in COUNTS[:-1])
        rows.append((f"{point.radius:g}", *shares, str(point.undecided)))
    return ["".join(f"{cell:>11}" for cell in row) for row in rows]


def smallest_lines(brackets: Sequence[Bracket]) -> list[str]:
    lines = ["Smallest deformation that changes the class:"]
    lines += [f"  sample {n}: {_between(each)}" for n, each in enumerate(brackets[:LISTED_SAMPLES])]
    if len(correct := [bracket for bracket in brackets if bracket.broken]) > 1:
        median = Bracket(
            statistics.median(bracket.proved for bracket in correct),
            statistics.median(bracket.broken for bracket in correct),
        )
        lines.append(f"  median of the {len(correct)} classified correctly: {_between(median)}")
    return lines


def _between(bracket: Bracket) -> str:
    if not bracket.broken:
        return "misclassified as it is"
    found = f"at most {bracket.broken:.9g}" if bracket.broken < math.inf else "none found"
    return f"proved above {bracket.proved:.9g}, {found}"
