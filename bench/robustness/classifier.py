"""A network read as a classifier, and the layout of its inputs as an image."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

from networks.arrays import Array
from networks.datasets import Dataset
from networks.datasets.spreadsheet import NUMBER
from networks.errors import InputError
from networks.files import blaming
from networks.formula import any_of, at_most
from networks.heads import gives_index
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import Runtime, read_onnx
from networks.property import Property, misclassified

CHANNELS = (1, 3, 4)


@dataclass(frozen=True, eq=False)
class Classifier:
    """It gives a score a class, the best one's index, or one score for class 1 against class 0.

    A class is known by its position. `names` holds what the model calls each.
    """

    path: Path
    network: Network
    names: list[str]

    @classmethod
    def read(cls, path: Path) -> "Classifier":
        network = read_onnx(path)
        assert network.onnx is not None
        with blaming(path):
            model = onnx.load_model_from_string(network.onnx)
            return cls(path, network, _class_names(model, max(2, network.output_size)))

    @property
    def classes(self) -> int:
        return len(self.names)

    def positions(self, labels: Array) -> Array:
        """The class of each label, or -1. Where the names are words, numbers count from 0."""
        if labels.dtype.kind == "U":
            known: list = self.names
        elif any(map(NUMBER.fullmatch, self.names)):
            known = [float(name) if NUMBER.fullmatch(name) else np.nan for name in self.names]
        else:
            known = list(range(self.classes))
        matches = labels[:, None] == known
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)

    @property
    def threshold(self) -> float:
        """What a single output must exceed for class 1."""
        return 0.5 if self.network.head else 0.0

    def model(self) -> onnx.ModelProto:
        assert self.network.onnx is not None
        return onnx.load_model_from_string(self.network.onnx)

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self.network)

    def input_shape(self) -> tuple[int, ...]:
        """Without the batch axis, and other axes of length 1. Several inputs make a flat one."""
        first, *others = self.runtime.shapes.values()
        return (self.network.input_size,) if others else tuple(n for n in first if n > 1)

    def scores(self, inputs: Array) -> Array:
        """A score for each class as onnxruntime gives it, for one input a row."""
        outputs = np.array([self.runtime(row) for row in inputs])
        if gives_index(self.network.head):
            return (outputs == np.arange(self.classes)).astype(float)
        missing = self.classes - outputs.shape[1]
        return np.pad(outputs, ((0, 0), (missing, 0)), constant_values=self.threshold)

    def correct(self, data: Dataset) -> Array:
        return data.correct(self.scores(data.inputs))

    def rival(self, point: Array, label: int) -> str:
        """The name of the class, other than `label`, that scores highest."""
        scores = self.scores(point[None])[0]
        scores[label] = -np.inf
        return self.names[scores.argmax()]

    def keeps_class(self, input_set: InputSet, label: int) -> Property:
        if gives_index(self.network.head):
            sides = (at_most(sign * label - 0.5, outputs={0: sign}) for sign in (1, -1))
            return Property(input_set, any_of(sides))
        if self.network.output_size > 1:
            return Property(input_set, misclassified(label, self.classes))
        sign = 1 if label else -1
        return Property(input_set, at_most(sign * self.threshold, outputs={0: sign}))


def _class_names(model: onnx.ModelProto, classes: int) -> list[str]:
    """Those that an operator lists, or what the graph makes of each result of its ArgMax."""
    graph, names = model.graph, list(range(classes))
    attributes = (attribute for node in graph.node for attribute in node.attribute)
    if listed := [entry for entry in attributes if entry.name.startswith("classlabels_")]:
        names = onnx.helper.get_attribute_value(listed[-1])
    elif winners := [node.output[0] for node in graph.node if node.op_type == "ArgMax"]:
        from onnx.reference import ReferenceEvaluator  # Slow to import.

        known = {"", winners[-1], *(tensor.name for tensor in graph.initializer)}
        tail = onnx.GraphProto(initializer=graph.initializer)
        for node in graph.node:
            if known.issuperset(node.input):
                known.update(node.output)
                tail.node.append(node)
        outputs = [tensor.name for tensor in graph.output if tensor.name in known]
        try:
            run = ReferenceEvaluator(tail, {op.domain: op.version for op in model.opset_import}).run
            results: list = [run(outputs, {winners[-1]: np.array([[n]])}) for n in names]
        except Exception as error:  # onnx's errors share no narrower base
            raise InputError(f"its class labels cannot be read: {error}") from error
        names = [next((x.item() for x in each if x.size == 1), n) for n, each in enumerate(results)]
    if len(set(names)) != classes:
        raise InputError(f"it has {classes} scores but {len(set(names))} class labels")
    return [name.decode() if isinstance(name, bytes) else str(name) for name in names]


def show_shape(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape)) or "1"


def image_layout(shape: tuple[int, ...]) -> Array | None:
    """Flat indices by row, column and channel, or None if the shape is not an image's."""
    indices = np.arange(math.prod(shape)).reshape(shape)
    if len(shape) == 2:
        return indices[..., None]
    if len(shape) != 3:
        return None
    # Channels are the shorter of the two end axes, unless only the other is a usual count.
    first, last = ((length not in CHANNELS, length) for length in (shape[0], shape[2]))
    return indices.transpose(1, 2, 0) if first <= last else indices


def parse_shape(text: str, size: int) -> tuple[int, ...]:
    words = text.lower().replace("x", " ").replace(",", " ").split()
    if len(words) not in (2, 3) or not all(word.isdecimal() for word in words):
        raise InputError(f"the shape must look like 28x28, 3x32x32 or 32x32x3, not {text!r}")
    shape = tuple(map(int, words))
    if math.prod(shape) != size:
        raise InputError(f"the shape {text} has {math.prod(shape)} values, the network {size}")
    return shape
