"""The figures are about the user's model as it runs, with its own names for inputs and classes."""

from pathlib import Path

import onnx
import pytest
from click.testing import CliRunner

from bench.cli import cli
from bench.robustness.classifier import Classifier
from bench.robustness.samples import Reading, read_samples
from bench.store import read_records
from networks.errors import InputError
from tests.bench.robustness.test_commands import rows, run

SWAP = "W = Constant<value = float[2,2] {0, 1, 1, 0}>()"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(graph, data):
    header = '<ir_version: 8, opset_import: ["": 13, "ai.onnx.ml": 1]> g'
    onnx.save(onnx.parser.parse_model(header + graph), "net.onnx")
    Path("data.csv").write_text(data)
    return "net.onnx", "data.csv", "--jobs", "1"


def read(graph, data):
    write(graph, data)
    return read_samples("data.csv", Classifier.read(Path("net.onnx")), Reading()).data


@pytest.mark.parametrize("radius", [0, 0.001])
def test_scores_that_tie_in_float32_are_not_certified(radius):
    task = write(
        """(float[1,1] x) => (float[1,2] y) { W = Constant<value = float[1,2] {60, 40}>()
        h = MatMul(x, W) y = Sigmoid(h) }""",
        "a,label\n0.05,0\n0.9,0",
    )
    run("robustness", *task, "--radius", radius, "--out", "out", "--no-plots")
    last = rows(Path("out/accuracy.csv"))[-1]
    assert (last["clean"], last["certified"]) == ("1", "1")


NAMED = """(float[1,1] y, float[1,2] size) => (float[1,3] out) { out = Concat<axis=1>(y, size) }"""


@pytest.mark.parametrize(
    "data",
    [
        "y,size_0,size_1,kind\n0.1,0.2,0.3,2",
        "Size[0],Size[1],Y,kind\n0.2,0.3,0.1,2",
        "y,width,height,label\n0.1,0.2,0.3,2",
    ],
)
def test_headings_that_name_inputs_decide_their_order(data):
    assert read(NAMED, data).inputs.tolist() == [[0.1, 0.2, 0.3]]


@pytest.mark.parametrize("header", ["width,height,y,label", "y,size_1,size_0,label"])
def test_headings_that_contradict_the_order_are_refused(header):
    with pytest.raises(InputError, match="not in its order"):
        read(NAMED, f"{header}\n0.1,0.2,0.3,2")


def labelled(kind, table):
    return f"""(float[1,2] x) => ({kind}[1] label, float[1,2] y) {{ {SWAP} y = MatMul(x, W)
        best = ArgMax<axis=1, keepdims=0>(y) table = Constant<value = {kind}[2] {{{table}}}>()
        label = Gather(table, best) }}"""


@pytest.mark.parametrize(
    ("kind", "table", "first", "second"),
    [
        ("int64", "1, 0", "1", "0"),
        ("string", '"cat", "dog"', "cat", "dog"),
    ],
)
def test_classes_have_the_models_own_labels(kind, table, first, second):
    data = f"a,b,label\n0.1,0.9,{first}\n0.52,0.5,{second}"
    run(
        "robustness",
        *write(labelled(kind, table), data),
        "--radius",
        0.05,
        "--out",
        "out",
        "--no-plots",
    )
    found = [(r["label"], r["predicted"], r["changed_to"]) for r in rows(Path("out/samples.csv"))]
    assert found == [(first, first, ""), (second, second, first)]


def test_a_model_may_give_only_the_index():
    graph = f"(float[1,2] x) => (int64[1,1] y) {{ {SWAP} h = MatMul(x, W) y = ArgMax<axis=1>(h) }}"
    task = write(graph, "a,b,label\n0.1,0.9,0\n0.52,0.5,1\n0.9,0.1,0")
    run("robustness", *task, "--radius", 0.05, "--out", "out", "--no-plots")
    last = rows(Path("out/accuracy.csv"))[-1]
    assert (last["clean"], last["certified"], last["undecided"]) == ("2", "1", "0")


def test_a_label_that_the_model_never_gives_is_refused():
    with pytest.raises(InputError, match="classes, 3, 7"):
        read(labelled("int64", "3, 7"), "a,b,label\n0.1,0.9,0")


def test_the_arithmetic_reaches_the_records():
    task = write(labelled("int64", "0, 1"), "a,b,label\n0.1,0.9,0")
    run("robustness", *task, "--arithmetic", "real", "--out", "out", "--no-plots")
    assert {record.arithmetic for record in read_records(Path("out"))} == {"real"}


def test_harden_warns_of_lost_accuracy(monkeypatch):
    monkeypatch.setattr("bench.robustness.harden.STEPS_A_ROUND", 200)
    # The seed holds out the third sample, which the others outvote.
    data = "a,b,label\n" + "0.5,0.49,1\n" * 2 + "0.49,0.5,0\n" + "0.48,0.5,1\n" * 2
    arguments = "harden", *write(labelled("int64", "0, 1"), data), "--radius", "0.1"
    result = CliRunner().invoke(cli, arguments)
    assert "warning: clean accuracy fell from 1 to 0 of 1 held-out samples" in result.stderr


def test_no_output_replaces_an_input():
    write(labelled("int64", "0, 1"), data := "a,b,label\n0.1,0.9,0\n0.9,0.1,1")
    Path("new-rounds").mkdir()
    for name, arguments in (
        ("samples.csv", ["robustness", "--out", "."]),
        ("new-rounds/rounds.csv", ["harden", "--out", "new.onnx"]),
    ):
        Path(name).symlink_to(Path("data.csv").absolute())
        with pytest.raises(InputError, match="would replace the input"):
            run(*arguments, "net.onnx", "data.csv")
    assert Path("data.csv").read_text() == data
