"""onnxruntime stays within the rounding that reading charges, on ill-conditioned chains."""

import numpy as np
import pytest

from networks.arrays import dense
from networks.network import Affine, Product, Relu, Smooth
from networks.onnx import Runtime, read_onnx
from networks.onnx.lowering import lower
from tests.networks.onnx.graphs import Graph

SHAPE = [1, 3, 4, 4]


def step(graph, random, span):
    def wild(*shape):
        return random.normal(size=shape) * 10 ** random.uniform(-span, span)

    add, x, big, square = graph.add, graph.last, wild(), wild(4, 4)
    mean = wild(3)

    def recurrent(cell, gates, **options):
        weights = wild(1, 4 * gates, 4), wild(1, 4 * gates, 4), wild(1, 8 * gates)
        add(cell, add("Reshape", x, [2, 6, 4]), *weights, hidden_size=4, **options)
        add("Reshape", graph.last, SHAPE)

    steps = [
        lambda: add("Sub", add("Add", x, big), big),
        lambda: add("Div", add("Mul", x, big), big),
        lambda: add("MatMul", add("Mul", x, big), square),
        lambda: add("MatMul", add("MatMul", x, square), np.linalg.inv(square)),
        lambda: add("Sub", add("Add", x, add("Mul", x, big)), add("Mul", x, big)),
        lambda: add("Add", add("MatMul", x, square), add("MatMul", x, -square * 1.0001)),
        lambda: add("BatchNormalization", add("Add", x, big), wild(3), mean, mean, abs(wild(3))),
        lambda: add("BatchNormalization", x, np.ones(3), mean, mean, np.ones(3), epsilon=0.0),
        lambda: add("Sub", x, add("ReduceMean", x, [3])),
        lambda: add("Cast", add("Cast", x, to=1), to=1 if graph.dtype == np.float32 else 11),
        lambda: add("Clip", x, -abs(big), abs(big)),
        lambda: add("Abs", x),
        lambda: add("Einsum", x, wild(4, 4, 5), equation="...i,ijk->...j"),
        lambda: add("CumSum", x, 2),
        lambda: add("Softmax", x),
        lambda: add("LogSoftmax", x, axis=1),
        lambda: add("Mul", x, add("Add", x, big)),
        lambda: add("Elu", x),
        lambda: add(
            "Resize",
            add("Resize", x, "", [1, 1, 1.75, 1.75], mode="cubic"),
            "",
            "",
            SHAPE,
            mode="linear",
        ),
        lambda: recurrent("GRU", 3, linear_before_reset=int(random.integers(2))),
        lambda: recurrent("LSTM", 4),
        lambda: add("Mean", x, big, -big),
        lambda: add("Conv", x, wild(3, 3, 3, 3), wild(3), pads=[1] * 4),
        lambda: add("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4),
        lambda: add("LeakyRelu", x, alpha=0.3),
    ]
    steps[random.integers(len(steps) - (0 if graph.dtype == np.float32 else 8))]()  # float32 only


def enclosure(network, point):
    """The outputs in extended precision, and how far a run can be from them unless it overflows."""
    limits = np.finfo(network.dtype)
    values, errors = [point.astype(np.longdouble)], [np.zeros(point.size)]
    for node in network.nodes:
        if isinstance(node, Relu):
            values.append(np.maximum(values[node.source], 0))
            errors.append(errors[node.source])
            continue
        if isinstance(node, Smooth):
            value, error = values[node.source], errors[node.source]
            low, high = (np.float64(value + sign * error) for sign in (-1, 1))
            steepest = np.max(np.abs(node.curve.slopes(low, high)), axis=0)
            values.append(node.curve.value(value))
            errors.append(steepest * error + node.curve.error(low, high, network.dtype))
            continue
        if isinstance(node, Product):
            a, b = (abs(values[i]) + errors[i] for i in (node.source, node.other))
            values.append(values[node.source] * values[node.other])
            own = np.where(a * b < limits.max, a * b * limits.epsneg + limits.tiny, np.inf)
            errors.append(own + a * errors[node.other] + b * errors[node.source])
            continue
        rounding, terms = node.rounding, [(dense(w), i) for i, w in node.terms.items()]
        largest = max((abs(values[i]) + errors[i]).max() for _, i in terms)
        if not rounding.peak[0] * largest + rounding.peak[1] < limits.max:
            return 0, np.inf
        size = rounding.bias_size + sum(abs(w) @ (abs(values[i]) + errors[i]) for w, i in terms)
        units = rounding.count * float(limits.eps) / 2
        inherited = sum(abs(w) @ errors[i] for w, i in terms)
        values.append(node.bias + sum(w @ values[i] for w, i in terms))
        errors.append(units / (1 - units) * size + rounding.floor + inherited)
    return values[-1], errors[-1]


@pytest.mark.parametrize(("dtype", "span"), [(np.float32, 7), (np.float32, 25), (np.float64, 15)])
def test_runs_stay_within_the_charge(dtype, span):
    bounded = 0
    for seed in range(80):
        random = np.random.default_rng(seed)
        graph = Graph(SHAPE, dtype=dtype)
        for _ in range(random.integers(1, 4)):
            step(graph, random, span)
        model = graph.model()
        network = lower(model, head=False)
        run = Runtime(type(network)(network.input_size, (), onnx=model.SerializeToString()))
        for scale in (10.0**-span, 1, 10.0**span):
            point = (scale * random.normal(size=network.input_size)).astype(dtype)
            with np.errstate(all="ignore"):
                value, error = enclosure(network, point)
            if np.isfinite(error).all():
                bounded += 1
                assert (abs(run(point) - value) <= error).all(), seed
    assert bounded > 120


def test_constants_are_charged_before_they_cancel(tmp_path):
    graph = Graph([1, 2])
    graph.add("Sub", graph.add("Add", "x", 1e8), 1e8)
    [node] = read_onnx(graph.save(tmp_path)).nodes
    assert not node.bias.any()
    assert (node.rounding.count, node.rounding.bias_size.tolist()) == (2, [2e8, 2e8])


def test_moves_are_free_and_a_dense_layer_counts_its_terms(tmp_path):
    graph = Graph([1, 5])
    graph.add("Relu", graph.add("Gemm", graph.add("Neg", "x"), np.full((5, 3), 0.3), np.ones(3)))
    graph.add("Neg", graph.add("Gather", graph.last, [2, 0], axis=1))
    network = read_onnx(graph.save(tmp_path))
    assert [node.rounding.count for node in network.nodes if isinstance(node, Affine)] == [6, 0]
    assert network.dtype == np.float32


def test_a_cast_sets_the_type_of_a_double_model(tmp_path):
    graph = Graph([1, 2], dtype=np.float64)
    graph.add("Neg", "x")
    assert read_onnx(graph.save(tmp_path)).dtype == np.float64
    graph.add("Cast", graph.add("Cast", graph.last, to=1), to=11)
    network = read_onnx(graph.save(tmp_path))
    assert (network.dtype, network.nodes[0].rounding.count) == (np.float32, 1)
