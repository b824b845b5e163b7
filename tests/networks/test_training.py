import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from scipy.special import log_softmax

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
    "groups, a skip and a transposed convolution": (
        "1,2,3,3",
        """c = Conv<group=2, auto_pad="SAME_UPPER">(x, K) p = PRelu(c, slope) s = Add(p, x)
        u = ConvTranspose(s, U, B) a = Abs(u) g = GlobalAveragePool(a) f = Flatten(g)
        h = MatMul(f, W) y = LogSoftmax(h)""",
        {"K": (2, 1, 2, 2), "slope": (2, 1, 1), "U": (2, 8, 2, 2), "B": (8,), "W": (8, 2)},
    ),
    "smooth functions and a gate": (
        "1,3",
        """h = Gemm(x, W, B) t = Tanh(h) g = Einsum<equation="bi,ji->bj">(x, G) s = Sigmoid(g)
        p = Mul(t, s) y = MatMul(p, V)""",
        {"W": (3, 4), "B": (4,), "G": (4, 3), "V": (4, 2)},
    ),
    "tied weights, and a product of constants": (
        "1,2",
        """m = MatMul(a, b) h = Gemm(x, m, B) r = Relu(h) t = Transpose(W)
        g = Gemm(r, W, B) k = HardSigmoid(g) l = MatMul(k, t) y = Gemm(x, V, l)""",
        {"a": (2, 1), "b": (1, 2), "B": (2,), "W": (2, 2), "V": (2, 2)},
    ),
}


def build(shape, body, constants):
    output = "2" if shape == "3" else "N,2"
    model = onnx.parser.parse_model(
        f'<ir_version: 7, opset_import: ["": 13, "ai.onnx.ml": 1]> g (float[{shape}] x) '
        f"=> (float[{output}] y) {{ {body} }}"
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

    def loss(model):
        return -log_softmax(run(model, inputs, shape), axis=1)[range(20), data.labels].mean()

    def moved(step):
        other = Trainer(model)
        other.weights += step
        return loss(other.model())

    step = 1e-4 * rng.normal(size=trainer.weights.size)
    slope = (moved(step) - moved(-step)) / 2
    assert trainer.gradient(data) @ step == pytest.approx(slope, rel=0.02, abs=2e-6)
    trainer.fit(lambda: random_batch(data, rng), 200, 0.05)
    trained = trainer.model()
    assert loss(trained) < loss(model) / 2
    assert trained.graph.node == model.graph.node
    pairs = zip(model.graph.initializer, trained.graph.initializer, strict=True)
    assert {a.name for a, b in pairs if a != b} == set(filter(str.isupper, GRAPHS[name][2]))
    scores = trainer.network(inputs)
    scores = log_softmax(scores, axis=1) if trainer.network.head else scores
    assert run(trained, inputs, shape) == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(
    "body",
    [
        "W = Constant<value = float[2,2] {0, 1, 1, 0}>() y = MatMul(x, W)",
        """label, y = ai.onnx.ml.LinearClassifier<classlabels_ints=[0, 1],
        coefficients=[0.0, 1.0, 1.0, 0.0], intercepts=[0.0, 0.0]>(x)""",
    ],
)
def test_weights_inside_nodes_are_trained(body):
    model = build("1,2", body, {})
    trainer = Trainer(model)
    trainer.fit(lambda: Dataset(np.eye(2), np.arange(2)), 30, 0.1)
    assert run(trainer.model(), np.eye(2, dtype="f"), (1, 2)).argmax(axis=1).tolist() == [0, 1]


def test_a_network_without_weights_is_refused():
    with pytest.raises(InputError, match="no weights to train"):
        Trainer(build("1,2", "y = Relu(x)", {"W": (2, 2)}))
