"""A network read as a classifier, and the layout of its inputs as an image."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from networks.arrays import Array
from networks.datasets import Dataset
from networks.errors import InputError
from networks.formula import at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import read_onnx
from networks.property import Property, misclassified

CHANNELS = (1, 3, 4)
BATCH = 256


@dataclass(frozen=True, eq=False)
class Classifier:
    """One output a class, or a single logit or sigmoid that chooses between classes 0 and 1."""

    path: Path
    network: Network

    @classmethod
    def read(cls, path: Path) -> "Classifier":
        return cls(path, read_onnx(path))

    @property
    def classes(self) -> int:
        return max(2, self.network.output_size)

    def model(self) -> onnx.ModelProto:
        assert self.network.onnx is not None
        return onnx.load_model_from_string(self.network.onnx)

    def input_shape(self) -> tuple[int, ...]:
        """Without the batch axis, and other axes of length 1."""
        graph = self.model().graph
        stored = {entry.name for entry in graph.initializer}
        source = next(entry for entry in graph.input if entry.name not in stored)
        return tuple(n for axis in source.type.tensor_type.shape.dim if (n := axis.dim_value) > 1)

    def scores(self, inputs: Array) -> Array:
        """A score for each class, for one input a row."""
        batches = np.split(inputs, range(BATCH, len(inputs), BATCH))
        outputs = np.vstack([self.network(batch) for batch in batches])
        return np.pad(outputs, ((0, 0), (self.classes - outputs.shape[1], 0)))

    def correct(self, data: Dataset) -> Array:
        return data.correct(self.scores(data.inputs))

    def rival(self, point: Array, label: int) -> int:
        """The class, other than `label`, that scores highest."""
        scores = self.scores(point[None])[0]
        scores[label] = -np.inf
        return int(scores.argmax())

    def keeps_class(self, input_set: InputSet, label: int) -> Property:
        if self.network.output_size > 1:
            return Property(input_set, misclassified(label, self.classes))
        sign, threshold = (1 if label else -1), (0.5 if self.network.head else 0.0)
        return Property(input_set, at_most(sign * threshold, outputs={0: sign}))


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
