import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import relubench
from networks.attack import attack
from networks.datasets import digits
from networks.errors import InputError
from networks.families import Spec, cache, generate
from networks.families.calibration import choose_image
from networks.families.live_parts import live_parts
from networks.formula import holds
from networks.onnx import Runtime, read_onnx
from networks.vnnlib import read_vnnlib


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RELUBENCH_CACHE", str(tmp_path_factory.getbasetemp() / "families"))


def load(spec):
    made = generate(spec)
    return made, read_onnx(made.network_path), read_vnnlib(made.property_path)


@pytest.mark.parametrize(("family", "width", "relus"), [("digits", 32, 64), ("conv", 2, 36)])
def test_classifiers_are_calibrated_to_the_attack(family, width, relus):
    below, network, safe = load(Spec(family, width, 2))
    at, _, violated = load(Spec(family, width, 2, radius_fraction=1))
    assert network.relu_count == relus
    assert below.network_path == at.network_path
    assert below.radius == pytest.approx(0.9 * at.radius)
    assert (below.expected, below.needs_proof) == (None, True)
    assert (at.expected, at.needs_proof) == ("sat", False)
    assert attack(network, safe) is None
    runtime, witness = Runtime(network), attack(network, violated)
    assert holds(violated.violation, witness, runtime(witness))
    assert 0 <= violated.input_set.lower.min() < violated.input_set.upper.max() <= 1
    _, held_out = digits()
    predicted = [runtime(image).argmax() for image in held_out.inputs]
    assert below.accuracy == np.mean(predicted == held_out.labels) > 0.85


def test_conv_is_exported_with_real_operators():
    graph = onnx.load(generate(Spec("conv", 2, 2)).network_path).graph
    assert [node.op_type for node in graph.node][:4] == ["Conv", "Relu", "MaxPool", "Conv"]


def test_a_narrow_deep_classifier_learns():
    assert generate(Spec("digits", 4, 6)).accuracy > 0.7


def test_twins_cancel_although_their_neurons_switch():
    made, network, prop = load(Spec("twin", 6, 3))
    points = np.random.default_rng(0).uniform(prop.input_set.lower, prop.input_set.upper, (200, 8))
    *_, hidden, outputs = network.activations(points)
    assert (made.expected, made.needs_proof) == ("unsat", True)
    assert outputs == pytest.approx(0.5)
    assert ((hidden == 0).any(axis=0) & (hidden > 0).any(axis=0)).any()


@pytest.mark.parametrize("index", range(3))
def test_planted_violations_exist_and_are_rare(index):
    made, network, prop = load(Spec("planted", 8, 2, index))
    box = prop.input_set
    points = np.random.default_rng(9).uniform(box.lower, box.upper, (50_000, 8))
    assert made.expected == "sat"
    assert np.mean(network(points) + prop.violation.constant <= 0) < 0.02
    witness = attack(network, prop)
    assert holds(prop.violation, witness, Runtime(network)(witness))


def test_small_weights_are_zeroed():
    def weights(spec):
        stored = onnx.load(generate(spec).network_path).graph.initializer
        return np.concatenate([numpy_helper.to_array(t).ravel() for t in stored if len(t.dims) > 1])

    plain, zeroed = weights(Spec("digits", 32, 2)), weights(Spec("digits", 32, 2, zero_below=0.02))
    assert np.array_equal(zeroed, np.where(abs(plain) < 0.02, 0, plain))
    assert not np.array_equal(zeroed, plain)


def test_a_seed_decides_the_files(tmp_path, monkeypatch):
    def contents(seed):
        made = generate(Spec("digits", 32, 2, seed=seed))
        return made.network_path.read_bytes(), made.property_path.read_bytes()

    first = contents(0)
    monkeypatch.setenv("RELUBENCH_CACHE", str(tmp_path))
    assert contents(0) == first != contents(1)


def test_numbered_networks_share_neither_weights_nor_images():
    specs = [Spec("digits", 16, 1, number=1), Spec("digits", 16, 1, number=2)]
    specs += [Spec("digits", 17, 1, number=1), Spec("digits", 16, 1, seed=1, number=1)]
    made = [load(replace(spec, radius_fraction=1e-3)) for spec in specs]
    assert len({network.onnx for _, network, _ in made}) == 4
    assert len({(16 * prop.input_set.lower).round().tobytes() for *_, prop in made}) == 4
    assert min(each.accuracy for each, *_ in made) > 0.85


def test_a_surrogate_is_asked_about_its_least_value():
    (below, network, safe), (above, _, violated) = (
        load(Spec("surrogate", 12, 2, radius_fraction=fraction)) for fraction in (0.9, 1)
    )
    box = safe.input_set
    values = network(np.random.default_rng(0).uniform(box.lower, box.upper, (50_000, 5)))
    assert (below.needs_proof, above.expected) == (True, "sat")
    assert values.std() > 0.3
    assert -safe.violation.constant < -violated.violation.constant < np.quantile(values, 0.001)
    assert relubench.verify(network, violated).verdict == "sat"
    assert relubench.verify(network, safe).verdict == "unsat"


PLUG_IN = """
from networks.families.family import Family, Question
from networks.network import Network
from networks.onnx import to_model
from networks.property import Property

CONSTANT = Family(
    lambda spec, rng: to_model(Network.from_layers([([[0.0], [0.0]], [spec.width, BIAS])])),
    lambda asking: Question(Property.robustness([0.5], 0.1, 0, 2), "unsat"),
)
"""


def test_a_plug_in_family_is_made_again_when_its_code_changes(tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[relubench.families]\nmine = mine:CONSTANT\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    for bias in ("1", "2.0"):
        (tmp_path / "mine.py").write_text(PLUG_IN.replace("BIAS", bias))
        command = sys.executable, "-m", "bench", "generate", "mine", "--out", tmp_path / bias
        subprocess.run(command, env=environment, check=True)
        [path] = (tmp_path / bias / "onnx").iterdir()
        assert read_onnx(path)(np.zeros(1)).tolist() == [16, float(bias)]


def test_live_parts_compute_the_same_in_their_boxes():
    _, network, _ = load(Spec("digits", 32, 2))
    images = digits()[1].inputs[:130]
    for image, part in zip(images, live_parts(network, images - 0.02, images + 0.02), strict=True):
        points = image + np.random.default_rng(0).choice([-0.02, 0.02], (20, 64))
        assert part(points) == pytest.approx(network(points))
    assert part.relu_count < network.relu_count


def test_misclassified_images_are_replaced_by_distinct_spares():
    correct = np.array([1, 0, 1, 0, 1, 1, 0, 1], bool)
    assert [choose_image(correct, index) for index in range(5)] == [0, 7, 2, 5, 4]
    with pytest.raises(InputError, match="classifies 5"):
        choose_image(correct, 5)


def test_a_cached_file_is_written_once_and_never_in_part():
    def fail(path):
        path.write_text("half")
        raise RuntimeError

    def write(path):
        calls.append(path.write_text("whole"))

    calls = []
    with pytest.raises(RuntimeError):
        cache.cached("once.txt", fail)
    with ThreadPoolExecutor(4) as pool:
        texts = set(pool.map(lambda _: cache.cached("once.txt", write).read_text(), range(8)))
    assert (texts, len(calls)) == ({"whole"}, 1)


@pytest.mark.parametrize("kept", [0, 100])
def test_damaged_files_are_rebuilt(kept):
    made = generate(Spec("twin", 4, 2))
    paths = made.network_path, made.property_path, made.property_path.with_suffix(".json")
    whole = [path.read_bytes() for path in paths]
    for path in paths:
        path.write_bytes(path.read_bytes()[:kept] + b"\0")
    assert generate(Spec("twin", 4, 2)) == made
    assert [path.read_bytes() for path in paths] == whole


def test_the_cache_key_names_real_sources():
    assert all(list(cache.PACKAGE.glob(pattern)) for pattern in cache.SOURCES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"family": "mnist"}, "unknown family"),
        ({"width": 0}, "width"),
        ({"width": 10**6}, "too large"),
        ({"seed": -1}, "seed"),
        ({"radius_fraction": float("nan")}, "radius_fraction"),
        ({"zero_below": -1}, "zero_below"),
        ({"training": "certified"}, "only the family dense"),
        ({"family": "dense", "training": "hard"}, "unknown training"),
        ({"family": "twin", "radius": 0.1}, "can set radius"),
        ({"unproved_by": "symbolic"}, "needs a fixed radius"),
    ],
)
def test_bad_specs_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Spec(**{"family": "digits", "width": 4, "depth": 2} | change)
