"""Dense classifiers of any data, under each kind of training."""

from pathlib import Path

import joblib
import numpy as np
import onnx

from networks.families.cache import cached
from networks.families.calibration import robustness_question
from networks.families.family import Family
from networks.families.spec import Spec, check_installed
from networks.network import Network
from networks.onnx import to_model


def _model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    data, held_out = spec.source.parts()
    classes = int(max(data.labels.max(), held_out.labels.max())) + 1
    sizes = [data.inputs.shape[1], *[spec.width] * spec.depth, classes]
    seed = int(rng.integers(2**31))
    arguments = (
        data.inputs,
        data.labels,
        sizes,
        spec.training,
        spec.training_radius,
        spec.steps,
        seed,
    )

    def write(path: Path) -> None:
        check_installed(spec.family)
        from networks.families.torch_training import train

        np.savez(path, *(array for layer in train(*arguments) for array in layer))

    # Training can take hours, so its result outlives changes to any other code.
    recipe = Path(__file__).with_name("torch_training.py").read_bytes()
    with np.load(cached("weights.npz", write, joblib.hash((recipe, arguments)))) as stored:
        arrays = list(stored.values())
    return to_model(Network.from_layers(list(zip(arrays[::2], arrays[1::2], strict=True))))


DENSE = Family(_model, robustness_question)
