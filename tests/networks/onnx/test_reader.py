import gzip

import numpy as np
import onnx
import pytest
from scipy import sparse

from networks.errors import InputError
from networks.network import Affine, Max, Network, Relu
from networks.onnx import Runtime, model_file, read_onnx
from networks.onnx.operators import ON_VARIABLES
from tests.networks.onnx.graphs import Graph

WEIGHTS = np.arange(6.0).reshape(2, 3) - 2


def single(operator, *constants, shape=(1, 2), **attributes):
    graph = Graph(shape)
    graph.add(operator, "x", *constants, **attributes)
    return graph


def test_chains_fold_and_pooling_precedes_relu(tmp_path):
    graph = single("Conv", np.ones((2, 1, 2, 2)), shape=(1, 1, 5, 5))
    graph.add("Relu", graph.add("Add", graph.last, 1.0))
    graph.add("MaxPool", graph.last, kernel_shape=[2, 2], strides=[2, 2])
    graph.add("Add", graph.add("MatMul", graph.add("Flatten", graph.last), np.ones((8, 2))), 1.0)
    nodes = read_onnx(graph.save(tmp_path)).nodes
    assert [type(node) for node in nodes] == [Affine, Max, Relu, Affine]


@pytest.mark.parametrize("opset", [6, 9, 21])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_opsets_types_and_gzip(opset, dtype, tmp_path):
    graph = Graph([1, 2], opset, dtype)
    graph.add("Softmax", graph.add("MatMul", "x", WEIGHTS))
    (tmp_path / "m.onnx.gz").write_bytes(gzip.compress(graph.model().SerializeToString()))
    network = read_onnx(tmp_path / "m.onnx")
    assert (network.head, Runtime(network).dtype) == ("softmax", dtype)
    assert network(np.ones(2)).tolist() == [-1, 1, 3]


@pytest.mark.parametrize(
    ("operator", "attributes", "expected"),
    [
        ("Clip", {"min": 1.5, "max": 2.5}, [1.5, 2, 2.5]),
        ("Pad", {"pads": [0, -1, 0, 1], "value": 7.0}, [2, 3, 7]),
        ("Slice", {"starts": [1], "ends": [9], "axes": [1]}, [2, 3]),
        ("ReduceSum", {"axes": [1], "keepdims": 0}, [6]),
        ("Split", {"axis": 1, "split": [2, 1]}, [1, 2]),
    ],
)
def test_attributes_of_old_opsets(operator, attributes, expected, tmp_path):
    graph = single(operator, shape=(1, 3), **attributes)
    graph.opset = 9
    if operator == "Split":
        graph.nodes[0].output.append("rest")
    assert read_onnx(graph.save(tmp_path))(np.array([1.0, 2, 3])).tolist() == expected


@pytest.mark.parametrize("options", [{"output_padding": [1]}, {"output_shape": [6]}])
def test_transposed_convolution_sizes(options, tmp_path):
    graph = single("ConvTranspose", WEIGHTS[:1, None], shape=(1, 1, 3), strides=[2], **options)
    point = np.array([[[1.0, 2, 3]]])
    assert read_onnx(graph.save(tmp_path))(point.ravel()) == pytest.approx(graph.run(point).ravel())


def test_binary_classifier_tail(tmp_path):
    graph = single("Sigmoid", shape=(1, 1))
    graph.add("Concat", graph.add("Sub", 1.0, "n0"), "n0", axis=1)
    network = read_onnx(graph.save(tmp_path))
    assert (network.head, network(np.ones(1)).tolist()) == ("sigmoid", [-1, 1])


def test_cancellation_passes_the_check_but_a_mistake_does_not(tmp_path, monkeypatch):
    graph = single("Add", 1e6)
    graph.add("Sub", graph.last, 1e6)
    assert read_onnx(graph.save(tmp_path))(np.ones(2)).tolist() == [1, 1]
    monkeypatch.setitem(ON_VARIABLES, "LeakyRelu", ON_VARIABLES["Relu"])
    with pytest.raises(InputError, match="differs from onnxruntime"):
        read_onnx(single("LeakyRelu").save(tmp_path))


def test_external_data_stays_in_the_folder(tmp_path):
    path = single("MatMul", WEIGHTS).save(tmp_path, save_as_external_data=True, size_threshold=0)
    assert Runtime(read_onnx(path))([1, 1]).tolist() == [-1, 1, 3]
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../weights"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside the model's folder"):
        read_onnx(path)


def test_large_sparse_export():
    weights = sparse.random_array((3000, 3000), density=1e-3, format="csr", rng=0)
    network = Network(3000, (Affine({0: weights}, np.ones(3000)),))
    assert Runtime(network)(np.arange(3000)) == pytest.approx(network(np.arange(3000)))


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (single("Floor"), "operator Floor at node 'n0'"),
        (single("PRelu", "x"), "only a constant"),
        (single("MatMul", WEIGHTS * np.nan), "'c0' contain NaN"),
        (single("MatMul", WEIGHTS.T), "cannot be multiplied"),
        (single("Div", 0.0), "division by zero"),
        (single("Add", "n0"), "cycle"),
        (single("ArgMax", shape=(2, 2)), "one index"),
        (single("Relu", shape=("n", "width")), "no fixed shape"),
        (single("Relu", shape=(10**9, 10**9)), "exceed the limit"),
        (single("Pad", [0, 0, 10**6, 10**6]), "exceed the limit"),
        (single("Conv", np.ones((1, 1, 99, 99)), shape=(1, 1, 999, 999)), "exceed the limit"),
    ],
)
def test_refusals(graph, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_onnx(graph.save(tmp_path))


def test_huge_constant(tmp_path):
    graph = Graph([1])
    graph.add("Add", "x", graph.add("ConstantOfShape", [10**6, 10**6]))
    with pytest.raises(InputError, match="exceed the limit"):
        read_onnx(graph.save(tmp_path))


def test_damaged_files(tmp_path, monkeypatch):
    whole, path = single("MatMul", WEIGHTS).model().SerializeToString(), tmp_path / "m.onnx.gz"
    for length in range(len(whole)):
        path.write_bytes(gzip.compress(whole[:length]))
        with pytest.raises(InputError, match="truncated"):
            read_onnx(path)
    monkeypatch.setattr(model_file, "MAX_BYTES", 2**20)
    path.write_bytes(gzip.compress(bytes(2**22)))
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_onnx(path)
