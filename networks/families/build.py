"""Each family's network, and the question that is asked of it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from threadpoolctl import threadpool_limits

from networks.datasets import digits
from networks.families import calibration, classifiers, synthetic
from networks.families.cache import cached
from networks.families.spec import Spec
from networks.network import Network
from networks.onnx import read_onnx
from networks.property import Property
from networks.vnnlib import write_vnnlib

MODELS = {
    "digits": classifiers.dense_classifier,
    "conv": classifiers.conv_classifier,
    "twin": synthetic.twin_model,
    "planted": synthetic.random_model,
}


@dataclass(frozen=True)
class Question:
    property: Property
    expected: str | None
    radius: float
    accuracy: float | None = None

    def write_property(self, path: Path) -> None:
        write_vnnlib(self.property, path)

    def write_facts(self, path: Path) -> None:
        facts = {"expected": self.expected, "radius": self.radius, "accuracy": self.accuracy}
        path.write_text(json.dumps(facts))


def build_model(spec: Spec) -> onnx.ModelProto:
    with threadpool_limits(1):  # Sums, and so the weights, depend on the number of threads.
        model = MODELS[spec.family](spec.width, spec.depth, np.random.default_rng(spec.seed))
    for entry in model.graph.initializer:
        if len(entry.dims) > 1:
            weights = numpy_helper.to_array(entry)
            kept = np.where(np.abs(weights) < spec.zero_below, 0, weights)
            entry.CopyFrom(numpy_helper.from_array(kept, entry.name))
    return model


def build_question(spec: Spec, network_path: Path) -> Question:
    network = read_onnx(network_path)
    rng = np.random.default_rng([spec.seed, spec.index])
    radius = float(spec.radius_fraction)
    with threadpool_limits(1):
        if spec.family == "twin":
            return Question(synthetic.twin_property(radius, rng), "unsat", radius)
        if spec.family == "planted":
            return Question(synthetic.planted_property(network, radius, rng), "sat", radius)
        return _robustness_question(spec, network)


def _robustness_question(spec: Spec, network: Network) -> Question:
    _, held_out = digits()
    correct = held_out.correct(network(held_out.inputs))
    row = calibration.choose_image(correct, spec.index)
    image, label = held_out.inputs[row], int(held_out.labels[row])

    def write_radius(path: Path) -> None:
        path.write_text(str(calibration.attack_radius(network, image, label, spec.seed)))

    # Cached apart, so that a sweep over the fraction attacks each image once.
    attacked = float(cached(f"{spec.network_name}-i{spec.index}.txt", write_radius).read_text())
    radius = min(spec.radius_fraction * attacked, 1.0)
    expected = "sat" if spec.radius_fraction >= 1 else None
    return Question(calibration.ball(image, label, radius), expected, radius, correct.mean().item())
