import doctest
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import relubench as rb
from bench.cli import cli
from bench.robustness.features import read_features
from networks.onnx import Runtime

UNIT = [rb.Feature(low=0, high=1)] * 2
GRID = np.array(list(itertools.product(np.linspace(0, 1, 33), repeat=2)))
# An income, a count of children, and a region of three.
TABULAR = [
    rb.Feature("income", 0, 1, radius=0.1),
    rb.Feature("children", 0, 3, integer=True),
    *(rb.Feature(name, one_hot="region") for name in ("north", "south", "west")),
]
FILE = """name,low,high,type,group,radius
income,0,1,real,,0.1
children,0,3,integer,,1
north,,,one-hot,region,1
south,,,one-hot,region,1
west,,,one-hot,region,1
"""


def layers(seed, inputs=2, outputs=1):
    random = np.random.default_rng(seed)
    sizes = itertools.pairwise([inputs, 5, 5, outputs])
    return [(random.normal(size=(m, n)), random.normal(size=m) / 2) for n, m in sizes]


def saved(path, weights):
    rb.write_onnx(rb.Network.from_layers(weights), path)
    return path


def run(path, points):
    runtime = Runtime(rb.read_onnx(path))
    return np.array([runtime(point) for point in points])


def valid_inputs(incomes, children):
    return [[a, b, *region] for a in incomes for b in children for region in np.eye(3)]


def invoke(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)


def test_a_range_encloses_a_grid_and_is_attained_to_within_its_tolerance(tmp_path):
    path = saved(tmp_path / "f.onnx", layers(1, outputs=2))
    for found, seen in zip(rb.output_range(path, UNIT), run(path, GRID).T, strict=True):
        assert found.least.proven <= seen.min() < seen.max() <= found.greatest.proven
        for side in (found.least, found.greatest):
            assert run(path, [side.inputs])[0, found.output] == side.attained
            assert abs(side.proven - side.attained) <= found.tolerance < 0.02 * np.ptp(seen)


def test_a_range_keeps_to_whole_numbers_and_to_one_hot_groups(tmp_path):
    # Between whole numbers of children, and with no region or several, it would go further.
    tent = np.array([[0, 1, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 2, 3]]), [0, -1.5, 0]
    path = saved(tmp_path / "f.onnx", [tent, ([[1, -2, 1]], [0])])
    [found] = rb.output_range(path, TABULAR, tolerance=0.01)
    assert (found.least.attained, found.greatest.attained) == (1, 4)
    assert 0.99 <= found.least.proven <= 1
    assert 4 <= found.greatest.proven <= 4.01


def test_monotonicity_is_proved_or_refuted_by_a_pair_that_differs_in_one_feature(tmp_path):
    weights = [(abs(w), b) for w, b in layers(2)]
    weights[0][0][:, 1] *= -1
    path = saved(tmp_path / "f.onnx", weights)
    assert rb.monotone(path, UNIT, 0).verdict == "unsat"
    assert rb.monotone(path, UNIT, "X_1", decreasing=True).verdict == "unsat"
    answer = rb.monotone(path, UNIT, 1)
    (before, after), outputs = answer.inputs, run(path, answer.inputs)
    assert before[0] == after[0]
    assert 0 <= before[1] < after[1] <= 1
    assert outputs[0] - outputs[1] > answer.limit


@pytest.mark.parametrize(("high", "integer", "verdict"), [
    (3, False, "sat"), (3, True, "unsat"), (1.2, False, "unsat"),
])  # fmt: skip
def test_a_dip_counts_only_if_valid_inputs_reach_it(tmp_path, high, integer, verdict):
    path = saved(tmp_path / "f.onnx", [([[1], [1], [1]], [0, -1.25, -1.5]), ([[1, -2, 2]], [0])])
    features = [rb.Feature(low=0, high=high, integer=integer)]
    assert rb.monotone(path, features, 0, tolerance=0.1).verdict == verdict


def test_a_difference_is_bracketed_and_held_against_a_limit(tmp_path):
    weights = layers(3, outputs=2)
    pruned = [(w * (abs(w) > 0.2), b) for w, b in weights]
    paths = saved(tmp_path / "f.onnx", weights), saved(tmp_path / "g.onnx", pruned)
    found = rb.largest_difference(*paths, UNIT)
    first, second = (run(path, [*GRID, found.inputs]) for path in paths)
    assert abs(first - second)[-1].max() == pytest.approx(found.attained)
    assert abs(first - second).max() <= found.proven <= 1.02 * found.attained
    assert rb.difference_within(*paths, UNIT, 1.05 * found.proven).verdict == "unsat"
    assert rb.difference_within(*paths, UNIT, 0.95 * found.attained).verdict == "sat"


def test_robustness_by_feature_agrees_with_enumeration_and_sets_the_exit_status(tmp_path):
    scores = np.array([[0, 0, 0, 0, 0], [1, 0.5, 0, 0.3, 0.6]]), [1.9, 0]
    path = saved(tmp_path / "f.onnx", [scores])
    samples = valid_inputs([0.1, 0.5], [0, 1])
    safe = [
        (run(path, valid_inputs([a + 0.1], [b + 1])) @ [1, -1] > 0).all() for a, b, *_ in samples
    ]
    assert 0 < sum(safe) < len(safe)
    verdicts = [rb.keeps_class(path, TABULAR, sample, 0).verdict for sample in samples]
    assert verdicts == ["unsat" if each else "sat" for each in safe]

    (tmp_path / "features.csv").write_text(FILE)
    rows = [",".join(map(str, [b, a, *region, 0])) for a, b, *region in samples]
    (tmp_path / "data.csv").write_text("\n".join(["children,income,north,south,west,label", *rows]))
    arguments = ["robustness", path, tmp_path / "data.csv", "--features", tmp_path / "features.csv"]
    arguments += ["--radius", 0, "--radius", 1, "--out", tmp_path / "out", "--jobs", 1, "--json"]
    share = sum(safe) / len(safe)
    passed = invoke(*arguments, "--no-plots", "--at-least", share)
    assert passed.exit_code == 0
    assert [row["safe_up_to"] == 1 for row in json.loads(passed.stdout)["samples"]] == safe
    assert invoke(*arguments, "--no-plots", "--at-least", share + 0.01).exit_code == 1


def test_the_commands_take_ranges_from_data_and_print_json(tmp_path):
    path = saved(tmp_path / "f.onnx", [([[2, -1]], [0])])
    other = saved(tmp_path / "g.onnx", [([[2.5, -1]], [0])])
    (data := tmp_path / "data.csv").write_text("Age,Debt,target\n1,0,7\n3,2,8\n")
    [found] = json.loads(invoke("range", path, "--data", data, "--json").stdout)["ranges"]
    assert (found["least"]["attained"], found["greatest"]["inputs"]) == (0, [3, 0])
    assert (
        "It is 8 at age = 4" in invoke("range", path, "--data", data, "--set", "age", 1, 4).stdout
    )
    refuted = invoke("monotone", path, "debt", "--data", data, "--expect", "unsat")
    assert (refuted.exit_code, refuted.stdout.split()[0]) == (1, "sat")
    assert json.loads(invoke("difference", path, other, "--range", 0, 2, "--json").stdout)[
        "proven"
    ] == pytest.approx(1, abs=0.011)
    within = invoke("difference", path, other, "--range", 0, 2, "--limit", 1.1, "--expect", "unsat")
    assert (within.exit_code, within.stdout.split()[0]) == (0, "unsat")


@pytest.mark.parametrize("text", [
    FILE.replace("radius", "radius,notes").replace("region,1", "Region,1,by postcode", 1),
    "\ufeff" + FILE.replace("\n", "\r\n"),
    FILE.replace(",", ";").replace("0.1", "0,1"),
    "My features\n\n" + FILE.replace("name,low,high", "Feature, Min, Max") + ",,,,,\n",
])  # fmt: skip
def test_a_file_of_features_is_read_as_spreadsheets_save_it(tmp_path, text):
    (path := tmp_path / "features.csv").write_bytes(text.encode())
    assert read_features(path, rb.Network.from_layers(layers(0, 5))).each == TABULAR


@pytest.mark.parametrize(("old", "new", "message"), [
    ("radius", "radios", "headings"),
    ("integer", "whole", "line 3: the type 'whole'"),
    ("0,3", "3,0", "cannot run from 3"),
    (",0.1", ",", "radius is empty"),
    ("west,,,one-hot,region,1\n", "", "4 features are given"),
    ("south,,,one-hot,region", "south,,,one-hot,regoin", "'regoin' has only one feature"),
    ("south", "north", "2 features are called 'north'"),
])  # fmt: skip
def test_a_bad_file_of_features_is_refused_with_its_cause(tmp_path, old, new, message):
    (path := tmp_path / "features.csv").write_text(FILE.replace(old, new))
    with pytest.raises(rb.InputError, match=message):
        read_features(path, rb.Network.from_layers(layers(0, 5)))


def test_the_manuals_example_runs():
    page = Path(__file__).parents[3] / "docs/questions.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted
    assert not failed
