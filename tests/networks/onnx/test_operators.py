"""Random graphs over the operators agree with onnxruntime, and so do their exports."""

import numpy as np
import pytest

from networks.network import Network
from networks.onnx import Runtime, read_onnx
from tests.networks.onnx.graphs import Graph


def window(graph, x, shape, random):
    operator = str(random.choice(["Conv", "ConvTranspose", "MaxPool", "AveragePool"]))
    rank, channels = len(shape) - 2, shape[1]
    if rank not in (1, 2) or min(shape[2:]) < 3:
        return
    kernel = random.integers(2, 4, rank).tolist()
    options = {"kernel_shape": kernel, "strides": random.integers(1, 3, rank).tolist()}
    if random.random() < 0.3:
        options["auto_pad"] = str(random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        options["pads"] = random.integers(0, 2, 2 * rank).tolist()
        options["dilations"] = [int(random.integers(1, 3)) if n > 4 else 1 for n in shape[2:]]
        if "Pool" in operator:
            options["ceil_mode"] = int(random.integers(2))
    if operator == "AveragePool":
        options["count_include_pad"] = int(random.integers(2))
        if options.get("ceil_mode") and max(options["dilations"]) > 1:
            options["count_include_pad"] = 0  # ONNX and onnxruntime disagree on the other
    weights = []
    if "Conv" in operator:
        group = options["group"] = int(random.choice([1, channels]))
        first = (2 * group, channels // group) if operator == "Conv" else (channels, 2)
        weights = [random.normal(size=(*first, *kernel)) / 2, random.normal(size=2 * group)]
    graph.add(operator, x, *weights, **options)


def other(graph, x, shape, random):
    add, axis = graph.add, int(random.integers(len(shape)))
    along = random.normal(size=[n if random.random() < 0.5 else 1 for n in shape[axis:]])
    pads, channels = random.integers(0, 2, 2 * len(shape)), shape[1]
    reduction = str(
        random.choice(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL1"])
    )
    steps = [
        lambda: add(str(random.choice(["Relu", "Abs", "Neg", "LeakyRelu", "HardSigmoid"])), x),
        lambda: add(str(random.choice(["Add", "Sub", "Mul", "Min", "Max"])), along, x),
        lambda: add(str(random.choice(["Div", "PRelu"])), x, abs(along) + 0.5),
        lambda: add(str(random.choice(["Sub", "Sum", "Mean", "Min", "Max"])), x, add("Abs", x)),
        lambda: add("Clip", x, random.choice([-0.5, -1e30, -np.inf]), 0.7),
        lambda: add("MatMul", x, random.normal(size=(shape[-1], 3))),
        lambda: add("MatMul", random.normal(size=(3, shape[-2])), x),
        lambda: add(
            "Gemm", along.reshape(1, -1), add("Flatten", x, axis=0), 0.5, transA=1, beta=2.0
        ),
        lambda: add("BatchNormalization", x, *random.uniform(0.5, 2, (4, channels))),
        lambda: add("Pad", x, pads, 0.3),
        lambda: add("Pad", x, pads, mode="edge"),
        lambda: add("Concat", x, np.ones(shape), add("Relu", x), axis=axis),
        lambda: add("Slice", x, [-1], [-99], [axis], [-2]),
        lambda: add("Gather", x, [-1, 0, 0], axis=axis),
        lambda: add("Transpose", x, perm=random.permutation(len(shape)).tolist()),
        lambda: add("Reshape", x, add("Concat", add("Shape", x, end=1), [-1], axis=0)),
        lambda: add("Squeeze", add("Unsqueeze", add("Dropout", x), [axis]), [axis]),
        lambda: add(reduction, x, [axis - len(shape)]),
        lambda: add("Cast", add("Cast", x, to=11), to=1),
        lambda: add("Add", x, add("Sqrt", add("Constant", value_float=2.0))),
        lambda: len(shape) > 2 and add(f"Global{random.choice(['Max', 'Average'])}Pool", x),
    ]
    steps[random.integers(len(steps))]()


@pytest.mark.parametrize("seed", range(200))
def test_random_graph(seed, tmp_path):
    random = np.random.default_rng(seed)
    point = random.normal(size=(1, 2, *random.integers(4, 8, random.integers(1, 3))))
    graph = Graph(["batch", *point.shape[1:]])
    graph.add("Identity", "x")
    for _ in range(5):
        if (value := graph.run(point)).size < 1000:
            (window if random.random() < 0.35 else other)(graph, graph.last, value.shape, random)
    network = read_onnx(graph.save(tmp_path))
    ours = network(point.ravel())
    assert ours == pytest.approx(graph.run(point).ravel(), rel=1e-4, abs=1e-4)
    assert Runtime(Network(network.input_size, network.nodes))(point) == pytest.approx(ours)
