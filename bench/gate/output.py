"""The gate's result for a terminal, a job summary and a CI server."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from bench.analysis.labels import counted, printable
from bench.analysis.table import Table, markdown_text
from bench.analysis.terminal import print_table
from bench.gate.check import Result
from bench.gate.findings import Finding

HEADER = ["what", "measure", "baseline", "candidate", "change"]
KEY_LENGTH = 8
MAX_ROWS = 200  # A job summary may hold one megabyte.


def report(result: Result, markdown_file: Path | None, junit_file: Path | None) -> None:
    for table in _tables(result):
        print_table(table)
    print("", *map(printable, result.notes), headline(result), sep="\n")
    for path, render in ((markdown_file, markdown), (junit_file, junit)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render(result), encoding="utf-8")


def headline(result: Result) -> str:
    checks = counted(len(result.findings), "check")
    if result.failures:
        return f"FAILED: {counted(len(result.failures), 'regression')} in {checks}."
    return f"PASSED: no regression in {checks}."


def markdown(result: Result) -> str:
    parts = [f"## {headline(result)}"]
    parts.append("\n".join(f"- {markdown_text(note)}" for note in result.notes))
    for table in reversed(list(_tables(result))):
        parts += [f"### {table.title}", table.markdown(), table.note]
    return "\n\n".join(parts) + "\n"


def junit(result: Result) -> str:
    counts = {"tests": str(len(result.findings)), "failures": str(len(result.failures))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="relubench", errors="0")
    for finding in result.findings:
        names = {"classname": finding.measure, "name": printable(finding.subject)}
        case = ElementTree.SubElement(suite, "testcase", names)
        if finding.failed:
            ElementTree.SubElement(case, "failure", message=printable(str(finding)))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, result.notes))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=False) + "\n"


def _tables(result: Result) -> Iterator[Table]:
    """The regressions come last, where a terminal leaves them in view."""
    passed = [finding for finding in result.findings if finding.is_summary and not finding.failed]
    if passed:
        note = "Shifted geometric means of the jobs that both sides decided."
        yield _table("Within tolerance", note, sorted(passed, key=lambda each: each.subject))
    if result.failures:
        note = (
            "`reproduce CANDIDATE_DIR JOB` reruns one. If they are intended, update the baseline."
        )
        yield _table("Regressions", note, result.failures)


def _table(title: str, note: str, findings: list[Finding]) -> Table:
    rows = [[f.subject, f.measure, f.baseline, f.candidate, f.change] for f in findings]
    header = HEADER
    if any(f.failed and f.job for f in findings):
        header = [*HEADER, "job"]
        rows = [[*row, f.job[:KEY_LENGTH]] for row, f in zip(rows, findings, strict=True)]
    if len(rows) > MAX_ROWS:
        note = f"The first {MAX_ROWS} of {len(rows):,}; the JUnit file has all. {note}"
    return Table(title, note, header, rows[:MAX_ROWS], names=2)
