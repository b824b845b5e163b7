import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from scipy import sparse

from networks import convolution
from networks.arrays import dense
from networks.convolution import Convolution
from networks.network import Affine
from networks.onnx import Runtime, read_onnx
from networks.onnx.operators import windows

# The operator, the shapes of its input and its kernels, and its attributes.
LAYERS = [
    ("Conv", (1, 3, 7, 6), (4, 3, 3, 3), {"pads": [1, 1, 1, 1]}),
    ("Conv", (2, 4, 7, 8), (4, 2, 3, 2), {"group": 2, "strides": [2, 3], "pads": [0, 2, 1, 0]}),
    ("Conv", (1, 4, 9), (4, 1, 3), {"group": 4, "dilations": [2]}),
    ("Conv", (1, 2, 4, 3, 4), (4, 2, 2, 2, 2), {"auto_pad": "SAME_LOWER"}),
    ("Conv", (1, 2, 3, 3), (4, 2, 1, 1), {"strides": [2, 2], "pads": [2, 2, 2, 2]}),
    ("ConvTranspose", (1, 3, 3, 4), (3, 4, 4, 3), {"strides": [2, 2], "pads": [1, 0, 1, 1]}),
    ("ConvTranspose", (2, 4, 5), (4, 2, 2), {"group": 2, "strides": [3], "output_padding": [1]}),
]
# What follows the convolution `c`, with `k` as its kernels.
TAILS = {
    "normalised": [("BatchNormalization", "c p p p p", "Y")],
    "twice": [("again", "X k", "d"), ("Sub", "c d", "e"), ("Add", "e c", "Y")],
    "joined": [("Relu", "c", "d"), ("again", "X k", "e"), ("Concat", "e d", "Y")],
    "uneven": [("Mul", "c u", "Y")],
    "pooled": [("GlobalAveragePool", "c", "Y")],
}


def both_readings(path, monkeypatch, layer, tail=(("Identity", "c", "Y"),)):
    operator, shape, kernel, attributes = layer
    random = np.random.default_rng(0)
    nodes = []
    for name, inputs, output in [("again", "X k", "c"), *tail]:
        extra = {"again": attributes, "Concat": {"axis": 1}}.get(name, {})
        name = operator if name == "again" else name
        nodes.append(helper.make_node(name, inputs.split(), [output], **extra))
    constants = {
        "k": random.normal(size=kernel),
        "p": random.uniform(0.5, 2, 4),
        "u": random.normal(size=6),
    }
    graph = helper.make_graph(
        nodes,
        "layer",
        [helper.make_tensor_value_info("X", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("Y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(x.astype(np.float32), name) for name, x in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path / "layer.onnx")
    plain = read_onnx(path / "layer.onnx")
    monkeypatch.setattr(windows, "MOST_UNROLLED", 0)
    return read_onnx(path / "layer.onnx"), plain


@pytest.mark.parametrize("layer", LAYERS)
def test_it_acts_as_its_matrix(tmp_path, monkeypatch, layer):
    structured, plain = both_readings(tmp_path, monkeypatch, layer, TAILS["normalised"])
    [ours], [theirs] = structured.nodes, plain.nodes
    for name in ("count", "bias_size", "floor", "peak"):
        np.testing.assert_allclose(getattr(ours.rounding, name), getattr(theirs.rounding, name))
    random = np.random.default_rng(1)
    pairs = (ours.terms[0], dense(theirs.terms[0])), (ours.terms[0].T, dense(theirs.terms[0]).T)
    for (operator, matrix), budget in zip(pairs * 2, (1, 1, 10**6, 10**6), strict=True):
        monkeypatch.setattr(convolution, "GATHERED_ENTRIES", budget)
        assert isinstance(operator, Convolution)
        assert operator.size == np.count_nonzero(matrix)
        assert operator.fan_in == np.count_nonzero(matrix, axis=1).max()
        np.testing.assert_array_equal(dense(operator), matrix)
        x, y = random.normal(size=(matrix.shape[1], 70)), random.normal(size=len(matrix))
        for form in (lambda w: w, abs, lambda w: w**2, lambda w: w > 0, lambda w: w < 0):
            np.testing.assert_allclose(form(operator) @ x, form(matrix) @ x, atol=1e-12)
            np.testing.assert_allclose(y @ form(operator), y @ form(matrix), atol=1e-12)
        assert (operator.astype(np.float32) @ x.astype(np.float32)).dtype == np.float32

        rows, wanted = random.permutation(len(x))[:9], random.random(len(y)) < 0.7
        x[np.setdiff1d(np.arange(len(x)), rows)] = 0
        np.testing.assert_allclose(dense(operator @ sparse.csr_array(x)), matrix @ x, atol=1e-12)
        found, values = operator.on_rows(rows, x[rows], wanted)
        product = np.zeros((len(y), 70))
        product[found] = values
        assert len(set(found)) == len(found)
        np.testing.assert_allclose(product, wanted[:, None] * (matrix @ x), atol=1e-12)


@pytest.mark.parametrize("tail", TAILS)
def test_what_follows_it_agrees_with_onnxruntime(tmp_path, monkeypatch, tail):
    network, _ = both_readings(tmp_path, monkeypatch, LAYERS[0], TAILS[tail])
    terms = (w for node in network.nodes if isinstance(node, Affine) for w in node.terms.values())
    assert any(isinstance(weights, Convolution) for weights in terms)
    x = np.random.default_rng(2).normal(size=network.input_size).astype(np.float32)
    np.testing.assert_allclose(network(x), Runtime(network)(x), atol=1e-4)
