"""Classifiers of the digits, trained in the ordinary way: nothing makes them easy to verify."""

import warnings
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from networks.arrays import Array
from networks.datasets import DIGIT_CLASSES, DIGIT_SHAPE, digits
from networks.families.calibration import robustness_question
from networks.families.family import Family
from networks.families.spec import Spec
from networks.families.synthetic import live_layers
from networks.network import Network
from networks.onnx import to_model
from networks.training import Trainer, random_batch

ATTEMPTS = 5
LEARNT = 0.85
CONV_STEPS = 500
# A sweep trains numbered networks by the hundred, so they take fewer and larger steps.
QUICKLY = {"max_iter": 50, "learning_rate_init": 0.004}


def _dense_model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    """With scikit-learn's defaults. One too narrow to learn starts again, every neuron live."""
    attempts = []
    for attempt in range(ATTEMPTS):
        attempts.append(_train_dense(spec, rng, start_live=attempt > 0))
        if attempts[-1][0] >= LEARNT:
            break
    return to_model(max(attempts, key=lambda attempt: attempt[0])[1])


def _train_dense(spec: Spec, rng: np.random.Generator, start_live: bool) -> tuple[float, Network]:
    """The training accuracy, and the network."""
    from sklearn.neural_network import MLPClassifier  # Slow to import; other families do without.

    training, _ = digits()
    inputs = training.inputs.astype(np.float32)
    hidden = [spec.width] * spec.depth
    model = MLPClassifier(
        hidden, random_state=rng.integers(2**31), **QUICKLY if spec.number else {}
    )
    if start_live:
        epochs = model.max_iter
        model.set_params(max_iter=1, warm_start=True, learning_rate_init=0.01)
        fitted_layers(model, inputs, training.labels)
        model.set_params(max_iter=epochs, n_iter_no_change=epochs)
        start = live_layers([inputs.shape[1], *hidden, DIGIT_CLASSES], inputs, rng, mean=2)
        model.coefs_ = [weights.T.astype(np.float32) for weights, _ in start]
        model.intercepts_ = [bias.astype(np.float32) for _, bias in start]
    layers = fitted_layers(model, inputs, training.labels)
    return model.score(inputs, training.labels), Network.from_layers(layers)


def fitted_layers(model: Any, inputs: Array, targets: Array) -> list[tuple[Array, Array]]:
    """Fit one of scikit-learn's perceptrons."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")
        warnings.filterwarnings("error", "Training interrupted")  # Never cache half a training.
        try:
            model.fit(inputs, targets)
        except UserWarning as interruption:
            raise KeyboardInterrupt from interruption
    return [(w.T, bias) for w, bias in zip(model.coefs_, model.intercepts_, strict=True)]


def _conv_model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    training, _ = digits()
    trainer = Trainer(untrained_conv(spec.width, spec.depth, rng))
    trainer.fit(lambda: random_batch(training, rng), CONV_STEPS, min(0.02, 0.03 / spec.width**0.5))
    return trainer.model()


def untrained_conv(width: int, depth: int, rng: np.random.Generator) -> onnx.ModelProto:
    """`depth` 3 x 3 convolutions of `width` channels, 2 x 2 pooling after the first, then dense."""
    nodes: list[onnx.NodeProto] = []
    stored: list[onnx.TensorProto] = []

    def append(operator: str, shape: tuple[int, ...] = (), **attributes: Any) -> None:
        name = f"{operator}_{len(nodes)}"
        operands = [nodes[-1].output[0] if nodes else "X"]
        if shape:
            weights = rng.normal(0, np.sqrt(1 / np.prod(shape[1:])), shape)
            for role, value in (("weights", weights), ("bias", np.full(shape[0], 0.5))):
                operands.append(f"{name}_{role}")
                stored.append(numpy_helper.from_array(value.astype(np.float32), operands[-1]))
        nodes.append(helper.make_node(operator, operands, [name], **attributes))

    append("Conv", (width, 1, 3, 3), kernel_shape=[3, 3])
    append("Relu")
    append("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    for _ in range(depth - 1):
        append("Conv", (width, width, 3, 3), kernel_shape=[3, 3], pads=[1, 1, 1, 1])
        append("Relu")
    append("Flatten")
    append("Gemm", (DIGIT_CLASSES, width * 9), transB=1)
    nodes[-1].output[0] = "Y"
    source = helper.make_tensor_value_info("X", onnx.TensorProto.FLOAT, (1, *DIGIT_SHAPE))
    result = helper.make_tensor_value_info("Y", onnx.TensorProto.FLOAT, (1, DIGIT_CLASSES))
    graph = helper.make_graph(nodes, "conv", [source], [result], stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)


DIGITS = Family(_dense_model, robustness_question)
CONV = Family(_conv_model, robustness_question)
