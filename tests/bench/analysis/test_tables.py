import pytest
from markdown_it import MarkdownIt
from markupsafe import escape

from bench.analysis.frame import load_results
from bench.analysis.summary import print_summary
from bench.analysis.table import Table
from bench.analysis.tables import markdown_tables
from networks.errors import InputError
from tests.bench.analysis.synthetic import record, rung, write_run


def test_configurations_are_named_by_what_sets_them_apart(tmp_path):
    records = [
        record("a"),
        record("b", profile="tuned"),
        record("c", solver_parameters={"cuts": 0}),
        record("d", strategy="auto", profile="tuned"),
        record("e", strategy="external", solver="peer", formulation=None),
    ]
    names = load_results(write_run(tmp_path, records)).configuration
    assert names.tolist() == ["scip lp", "scip lp cuts=0", "scip lp tuned", "scip auto", "peer"]


def test_a_folder_without_jobs_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="finished job"):
        load_results(write_run(tmp_path, []))


def test_a_tree_has_a_column_for_each_benchmark(tmp_path):
    write_run(tmp_path / "x", [record("a", suite="x"), record("b", "timeout", suite="x")])
    write_run(tmp_path / "y", [record("c", suite="y")])
    assert "| scip lp | 1/2 in 11 s | 1/1 in 1 s |" in markdown_tables(tmp_path)["benchmarks"]


def test_the_walls_table(tmp_path):
    records = [rung(4, 0, "unsat"), rung(8, 0, "timeout"), rung(4, 0, "unsat", depth=3)]
    table = markdown_tables(write_run(tmp_path, records))["walls"]
    assert "| 2 | scip lp | 5.66 (0 to ∞) | 452 | - | no fit |" in table
    assert "| 3 | scip lp | ≥ 4 | ≥ 328 | - | - |" in table


def test_names_stay_text_in_the_terminal(tmp_path, capsys):
    print_summary(write_run(tmp_path, [record(solver="[/red]:smile:\x1b")]))
    assert "[/red]:smile:  lp" in capsys.readouterr().out


def test_names_stay_text_in_markdown_and_latex():
    name = r"<b>a|b</b> *c* [d](e) `f` &amp; \g_h_"
    page = MarkdownIt().enable("table").render(Table("", "", ["x"], [[name]]).markdown())
    assert f"<td>{escape(name)}</td>" in page
    latex = Table("", "", ["x"], [[r"\bf{a}_5% & $"]]).latex()
    assert r"\textbackslash{}bf\{a\}\_5\% \& \$ \\" in latex


def test_a_long_latex_table_is_split_and_keeps_every_row():
    floats = Table("T", "", ["n"], [[f"row{n}"] for n in range(80)]).latex().split(r"\end{table}")
    assert [part.count("row") for part in floats] == [36, 36, 8, 0]
