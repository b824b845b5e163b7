import csv
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from bench.analysis.run import Run
from bench.commands.report import command
from bench.report import write_report
from bench.report.findings import findings
from networks.errors import InputError
from tests.bench.analysis.simulated import World, simulate
from tests.bench.analysis.synthetic import record, write_run

RELEASED = Path(__file__).parent / "released"  # Part of a run of version 0.1.0, unchanged.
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
    text = " ".join(findings(Run([record("a"), record("b", "timeout")])))
    assert "scip lp decided 1 of the 2 instances" in text
    world = World(walls=(("scip", 70.0), ("highs", 70.0), ("cbc", 20.0)))
    text = " ".join(findings(Run(simulate(world, seed=0))))
    assert re.search(
        r"cannot tell it from (scip|highs) lp\. It is clearly further than 1 other", text
    )
    assert "scip to cbc by 0." in text
    assert "scip to highs" not in text


def test_jobs_link_to_their_logs(tmp_path):
    run = write_run(
        tmp_path / "a run", [replace(record(), key="one"), replace(record("b"), key="two")]
    )
    (run / "logs").mkdir()
    (run / "logs/one.log").touch()
    page = write_report(run, tmp_path / "out")[0].read_text(encoding="utf-8")
    assert '"logs": {"one": "../a%20run/logs/one.log"}' in page


def test_released_records_plot_and_report_whole(tmp_path):
    write_report(RELEASED, tmp_path)
    walls = pd.read_csv(tmp_path / "walls.csv", index_col="configuration")
    assert list(walls.columns[:4]) == ["depth", "width", "low", "high"]
    assert ((walls.low < walls.width) & (walls.width < walls.high)).all()
    # Under the textbook model, all nine images were proved at width 32, and two at 64.
    assert 32 < walls.width["scip constant"] < 64
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "With one network a width" in page
    assert "Each wall in parameters" in page
    lines = (RELEASED / "records.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(pd.read_csv(tmp_path / "records.csv")) == len(lines)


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
