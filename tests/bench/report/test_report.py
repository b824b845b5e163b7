import csv
import re

import pytest
from click.testing import CliRunner

from bench.analysis.run import Run
from bench.commands.report import command
from bench.report.findings import findings
from networks.errors import InputError
from tests.bench.analysis.synthetic import record, rung, write_run

NAME = '=1+1</script><img src="x">'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    records = [record(NAME, bound=-1.5), record(NAME, "sat", solver="cbc", machine=NAME)]
    folder = write_run(tmp_path_factory.mktemp("run"), records)
    assert CliRunner().invoke(command, [str(folder)]).exit_code == 0
    return folder


def test_the_page_is_self_contained_and_opens_with_disagreements(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.index("disagreement on") < page.index("Findings")
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*)', page))
    assert page.count("</script>") == 2


def test_the_csv_holds_numbers_and_no_formula(folder):
    first, _ = csv.DictReader((folder / "records.csv").read_text(encoding="utf-8").splitlines())
    assert (first["instance"], first["bound"]) == (f"'{NAME}", "-1.5")


def test_tables_are_exported(folder):
    assert "| cbc lp | 1/1 |" in (folder / "tables.md").read_text(encoding="utf-8")
    assert "cbc lp & 1/1 &" in (folder / "tables.tex").read_text(encoding="utf-8")


def test_findings_follow_the_records():
    text = " ".join(findings(Run([rung(4, 0, "unsat"), rung(8, 0, "timeout")])))
    assert "scip lp decided 1 of the 2 instances" in text
    assert "wall is at 312 parameters (width 4, depth 2)" in text


def test_a_run_of_skipped_jobs_is_reported(tmp_path):
    write_run(tmp_path, [record(verdict="skipped")])
    assert CliRunner().invoke(command, [str(tmp_path)]).exit_code == 0
    assert "Every job was skipped" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_no_output_replaces_the_records(tmp_path):
    records = write_run(tmp_path, [record()]) / "records.jsonl"
    before = records.read_bytes()
    (tmp_path / "records.csv").symlink_to(records)
    assert isinstance(CliRunner().invoke(command, [str(tmp_path)]).exception, InputError)
    assert records.read_bytes() == before
