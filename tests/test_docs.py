import re
import shlex
import subprocess
import sys

import pytest

from bench.analysis.conflicts import find_conflicts
from bench.store import find_runs, read_records
from benchmarks.published import MARKED, PAGES, ROOT, refreshed

QUOTING = [page for page in PAGES if MARKED.search(page.read_text("utf-8"))]
PUBLISHED = [run for run in find_runs(ROOT / "results") if (run / "PUBLISHED").exists()]


def name(path):
    return path.name


def test_there_are_published_figures_to_check():
    assert ROOT / "README.md" in QUOTING
    assert ROOT / "results" / "scaling" in PUBLISHED


@pytest.mark.parametrize("page", QUOTING, ids=name)
def test_quoted_tables_match_the_records(page):
    text = page.read_text("utf-8")
    assert refreshed(text) == text, "run python -m benchmarks.published"


def test_a_stale_figure_in_a_sentence_is_rewritten():
    records = read_records(ROOT / "results" / "vnncomp")
    violated = sum(r.instance.startswith("rl/") and r.verdict == "sat" for r in records)
    sentence = "It finds <!-- vnncomp: verdicts | rl | sat -->{}<!-- end --> violations."
    assert refreshed(sentence.format(violated + 1)) == sentence.format(violated)


@pytest.mark.parametrize("run", PUBLISHED, ids=name)
def test_published_runs_hold_no_wrong_verdict_or_disagreement(run):
    assert find_conflicts(read_records(run)) == []


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    def exists(file, anchor):
        target = page.parent / file if file else page
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [link for link in links if not exists(*link)] == []


@pytest.mark.parametrize("page", ["verifying.md", "robustness.md"])
def test_a_pages_opening_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("RELUBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    block = re.search(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    for line in block[1].splitlines():
        _, *arguments = shlex.split(line)
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
