import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from networks.datasets import Dataset
from networks.errors import InputError
from networks.training import Trainer, random_batch

# A graph's input shape, its body, and the shapes of its constants. Capitals are to be trained.
GRAPHS = {
    "gemm": (
        "1,3",
        "h = Gemm<alpha=2.0, beta=0.5, transB=1>(x, W, B) r = Relu(h) y = Gemm(r, V)",
        {"W": (4, 3), "B": (4,), "V": (4, 2)},
    ),
    "normalised, as Keras writes it": (
        "N,3",
        "c = Sub(x, m) s = Div(c, d) h = MatMul(s, W) a = Add(h, B) y = LeakyRelu<alpha=0.2>(a)",
        {"m": (3,), "d": (1, 3), "W": (3, 2), "B": (2,)},
    ),
    "vector": ("3", "t = Transpose(W) h = MatMul(t, x) y = Add(B, h)", {"W": (3, 2), "B": (2,)}),
    "channels last": (
        "1,6,5,2",
        """t = Transpose<perm=[0,3,1,2]>(x)
        c = Conv<pads=[1,0,2,1], strides=[1,2], dilations=[2,1]>(t, K, B)
        p = MaxPool<kernel_shape=[2,2], pads=[1,0,0,1], strides=[2,1]>(c)
        shape = Constant<value = int64[2] {1, -1}>() f = Reshape(p, shape) y = Gemm(f, W)""",
        {"K": (3, 2, 3, 2), "B": (3,), "W": (27, 2)},
    ),
}


def build(shape, body, constants):
    output = "2" if shape == "3" else "N,2"
    model = onnx.parser.parse_model(
        f'<ir_version: 7, opset_import: ["": 13]> g (float[{shape}] x) => (float[{output}] y) '
        f"{{ {body} }}"
    )
    rng = np.random.default_rng(0)
    for name, size in constants.items():
        value = rng.normal(size=size).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    return model


def run(model, inputs, shape):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return np.array([session.run(None, {"x": x.reshape(shape)})[0].ravel() for x in inputs])


@pytest.mark.parametrize("name", GRAPHS)
def test_training_agrees_with_onnxruntime_and_learns(name):
    shape = [int(n) for n in GRAPHS[name][0].replace("N", "1").split(",")]
    model, rng = build(*GRAPHS[name]), np.random.default_rng(1)
    inputs = rng.normal(size=(20, np.prod(shape))).astype(np.float32)
    data = Dataset(inputs, (inputs[:, 0] > 0).astype(int))
    trainer = Trainer(model)
    assert set(trainer.weights) == set(filter(str.isupper, GRAPHS[name][2]))
    before = trainer.loss(trainer.weights, inputs, data.labels)
    trainer.fit(lambda _: random_batch(data, rng), 100, 0.05)
    assert trainer.loss(trainer.weights, inputs, data.labels) < before / 2
    trained = trainer.model()
    assert trained.graph.node == model.graph.node
    scores = trainer.scores(trainer.weights, inputs)
    assert run(trained, inputs, shape) == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(
    ("body", "message"),
    [("h = MatMul(x, W) y = Abs(h)", "Abs operator"), ("y = Relu(x)", "no Gemm, MatMul or Conv")],
)
def test_other_architectures_are_refused(body, message):
    with pytest.raises(InputError, match=message):
        Trainer(build("1,2", body, {"W": (2, 2)}))
