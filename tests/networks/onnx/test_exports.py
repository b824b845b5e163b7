"""What exporters write beyond plain layers, against onnxruntime."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import parser

from encoders.bounds import interval_bounds
from networks.errors import InputError
from networks.fitting import fit
from networks.formula import all_of, any_of, at_most, holds
from networks.heads import without_head
from networks.input_set import InputSet
from networks.network import Product, Smooth
from networks.onnx import Runtime, read_onnx, to_model
from networks.property import Property

HEADER = '<ir_version: 9, opset_import: ["": 20, "ai.onnx.ml": 1, "local": 1]>'
CONSTANTS = """float[4,3] w = {1, -2, 3, 0.5, 1, -1, 2, 0, 1, -3, 1, 0.25}, float one = {1},
    int8[4,2] q = {1, -7, 3, 90, 5, -6, 7, 8}, float step = {0.03}, float twenty = {20},
    float[4] grow = {1, 1, 1.5, 2}, int64[4] square = {1, 1, 2, 2}, int64[3] steps = {2, 1, 2},
    float[1,2,2] u = {1, -1, 0.5, 2}, bool[4] mask = {1, 0, 0, 1}, float five = {5}"""
BLOCK = '<domain: "local", opset_import: ["": 20]> Block (a) => (b) { c = Neg(a) b = Relu(c) }'
LINEAR = "coefficients = [1., 2., 3., 4., -1., 0., 1., 2.], intercepts = [0.5, -1.]"
SCORES = f"label, s = ai.onnx.ml.LinearClassifier<{LINEAR}, classlabels_ints = [3, 4]"
POINTS = np.random.default_rng(0).normal(size=(30, 4))


@pytest.fixture
def read(tmp_path):
    def read(body, output="float"):
        graph = f"g (float[1,4] x) => ({output}[] y) <{CONSTANTS}> {{ {body} }}"
        onnx.save(parser.parse_model(HEADER + graph + BLOCK), tmp_path / "model.onnx")
        return read_onnx(tmp_path / "model.onnx")

    return read


@pytest.mark.parametrize(
    "body",
    [
        "y = local.Block(x)",
        "d = DequantizeLinear(q, step) y = MatMul(x, d)",
        f"y = ai.onnx.ml.LinearRegressor<{LINEAR}, targets = 2>(x)",
        'y = Einsum<equation = "...i,ij,...k->...kj">(x, w, x)',
        'a = Reshape(x, square) y = Resize<mode = "linear">(a, , grow)',
        'a = Reshape(x, steps) z, y = RNN<hidden_size = 2, activations = ["Relu"]>(a, u, u)',
        "a = CastLike(twenty, x) y = Where(mask, x, a)",
        "a = Softplus(x) c = Greater(x, twenty) y = Where(c, x, a)",
        "a = Softmax(x) y = MatMul(a, w)",
        "a = Sigmoid(x) b = Neg(x) c = Sigmoid(b) y = Sub(a, c)",
        "a = Sigmoid(x) y = Mul(x, a)",
        "a = Exp(x) b = Add(a, one) c = Pow(x, five) y = Div(c, b)",
        'a = Gelu(x) b = Gelu<approximate = "tanh">(a) c = Elu(b) y = Mish(c)',
        'y = ai.onnx.ml.Normalizer<norm = "L2">(x)',
    ],
)
def test_agrees_with_onnxruntime_and_so_does_its_export(read, body):
    network = read(body)
    exported = Runtime(replace(network, onnx=to_model(network).SerializeToString()))
    for point in POINTS:
        assert network(point) == pytest.approx(Runtime(network)(point), rel=1e-4, abs=1e-5)
        assert network(point) == pytest.approx(exported(point), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("body", ["y = Softsign(x)", "a = Abs(x) b = Add(a, one) y = Div(x, b)"])
def test_intervals_keep_a_divisor_from_zero(read, body):
    network = read(body)
    [curve] = [node for node in network.nodes if isinstance(node, Smooth)]
    divisor = replace(network, nodes=network.nodes[: curve.source])
    assert interval_bounds(divisor, np.full(4, -20.0), np.full(4, 20.0)).lower[-1].min() > 0.99


def test_silu_and_a_square_are_one_curve_each(read):
    nodes = read("a = Sigmoid(x) b = Mul(x, a) y = Mul(b, b)").nodes
    assert [n.function for n in nodes if isinstance(n, Smooth | Product)] == ["silu", "square"]


@pytest.mark.parametrize(
    ("body", "head"),
    [
        ("a = Sigmoid(x) b = MatMul(a, w) y = Softmax(b)", "softmax"),
        (
            f'{SCORES}, post_transform = "SOFTMAX">(x) y = ai.onnx.ml.Normalizer<norm = "L1">(s)',
            "softmax",
        ),
        (f'{SCORES}, post_transform = "LOGISTIC">(x) y = Identity(s)', "sigmoid"),
    ],
)
def test_a_head_becomes_nodes_only_for_a_property_that_needs_it(read, body, head):
    network, box = read(body), InputSet(-np.ones(4), np.ones(4))
    compared, added = (at_most(limit, outputs={0: 1, 1: -1}) for limit in (0, 0.3))
    assert fit(network, Property(box, compared))[0].head == head
    whole, _ = fit(network, Property(box, added))
    for point in POINTS:
        assert whole(point) == pytest.approx(Runtime(network)(point), abs=1e-5)


@pytest.mark.parametrize(
    "last",
    [
        "y = ArgMax<axis = 1>(s)",
        "y = ArgMin<axis = 1>(s)",
        "p = Softmax(s) y = ArgMax<axis = 1>(p)",
    ],
)
def test_a_condition_on_an_index_is_one_on_the_scores(read, last):
    network = read(f"s = MatMul(x, w) {last}", "int64")
    is_one = all_of([at_most(1.5, outputs={0: 1}), at_most(-0.5, outputs={0: -1})])
    not_one = any_of([at_most(0, outputs={0: 1}), at_most(-2, outputs={0: -1})])
    mixed = at_most(1, inputs={0: 1}, outputs={0: 1})
    for formula in (is_one, not_one, mixed):
        restated = without_head(formula, network.head, network.output_size)
        for point in [*POINTS, np.zeros(4)]:
            index = Runtime(network)(point)
            assert index == Runtime(replace(network, onnx=None))(point)
            assert holds(restated, point, network(point)) == holds(formula, point, index)


def test_a_constant_is_the_one_that_onnxruntime_computes(read):
    terms = ", ".join(map(str, np.random.default_rng(0).normal(size=64) * 1e5))
    network = read(f"c = Constant<value = float[64] {{{terms}}}>() s = ReduceSum(c) y = Add(x, s)")
    assert network(np.zeros(4)).tolist() == Runtime(network)(np.zeros(4)).tolist()


def test_an_index_must_come_last(read):
    with pytest.raises(InputError, match="only as the last operator"):
        read("i = ArgMax<axis = 1>(x) f = Cast<to = 1>(i) y = Add(f, x)")
