from itertools import combinations
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from bench.analysis.run import Run
from bench.commands.plot import command
from bench.plots import draw_overview, draw_plots, plots
from bench.plots.canvas import house_style, render
from networks.errors import InputError
from tests.bench.analysis.synthetic import record, rung, sweep, write_run


def test_a_sweep_gets_every_figure_and_no_label_is_cut_or_overlaps():
    small = {"formulations": ["constant", "lp"], "depths": [2, 4], "instances": 2}
    records = sweep(**small)
    for fraction in (0.5, 0.7):
        records += sweep(**small, widths=[8], radius_fraction=fraction)
    names = set()
    with house_style():
        for plot in plots(Run(records)):
            names.add(render(plot, ["png"]).name)
            figure = plot.figure
            if plot.name in ("walls", "wall-map", "time-width", "relaxation"):
                assert "radius fraction 0.9" in figure.get_suptitle()
            texts = [*figure.texts, *figure.legends]
            for axes in figure.axes:
                texts += [*axes.texts, axes.title, axes.xaxis.label, axes.yaxis.label]
            boxes = [box for text in texts if (box := text.get_window_extent()).width]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2)), plot.name
            assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes), plot.name
    assert names == {
        "walls", "wall-map", "time-width", "time-depth", "time-radius", "cactus", "profile",
        "phases", "time-unstable", "relaxation", "tightening", "traces", "size-time",
    }  # fmt: skip


def test_redrawing_gives_the_same_bytes_in_any_order_and_names_stay_text(tmp_path):
    name = r"_$\frac$ <b>"
    records = [record("a"), record("b", "timeout"), record("a", solver=name, seconds=3)]
    first = draw_plots(write_run(tmp_path / "one", records))
    second = draw_plots(write_run(tmp_path / "two", records[::-1]))
    assert {path.stem for path in first} == {"cactus", "outcomes", "instances"}
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    assert f"{name} lp" in ElementTree.parse(tmp_path / "one/cactus.svg").getroot().itertext()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("verdict", ["unsat", "timeout", "memout"])
def test_sparse_records_are_drawn(tmp_path, verdict):
    bare = {"relus": None, "network_parameters": None, "phase_seconds": {}}
    records = [rung(4, 0, verdict, 0.0, **bare), rung(8, 0, "skipped", 0.0, **bare)]
    assert tmp_path / "cactus.png" in draw_plots(write_run(tmp_path, records))


def test_out_mirrors_a_tree_of_runs(tmp_path):
    write_run(tmp_path / "runs/a/b", [record()])
    write_run(tmp_path / "runs/empty", [])
    result = CliRunner().invoke(command, [str(tmp_path / "runs"), "--out", str(tmp_path / "out")])
    assert result.exit_code == 0
    assert (tmp_path / "out/a/b/cactus.png").is_file()
    assert not list((tmp_path / "runs").rglob("*.png"))


def test_a_tree_chooses_the_lines_of_its_overview(tmp_path):
    write_run(tmp_path / "a", sweep(["scip"], ["lp"], depths=[2]))
    line = 'title = "T"\n[[line]]\nlabel = "Tight"\nrun = "a"\nconfiguration = "scip lp"\ndepth = '
    (tmp_path / "overview.toml").write_text(f"{line}2")
    assert "Tight" in ElementTree.parse(draw_overview(tmp_path)[1]).getroot().itertext()
    for depth, words in (("3", "must name one row"), ('"two"', "depth")):
        (tmp_path / "overview.toml").write_text(line + depth)
        with pytest.raises(InputError, match=words):
            draw_overview(tmp_path)


def test_one_large_network_is_a_point_of_the_overview(tmp_path):
    write_run(tmp_path / "a", [rung(3200, index, "unsat", accuracy=0.86) for index in range(3)])
    line = 'label = "Certified"\nrun = "a"\nconfiguration = "scip lp"\ndepth = 2'
    (tmp_path / "overview.toml").write_text(f'title = "T"\n[[line]]\n{line}')
    texts = ElementTree.parse(draw_overview(tmp_path)[1]).getroot().itertext()
    assert "≥ 10,500,000 parameters in 10 s, 86% accurate" in texts
