import numpy as np
import pytest

from bench.commands.classifier_options import KINDS
from bench.configuration import Configuration, verify
from bench.robustness.classifier import Classifier, image_layout
from networks.deformations import SETS, Deformation
from networks.errors import InputError
from networks.onnx import Runtime
from tests.bench.robustness import sets

PIXELS = image_layout(sets.SHAPE)


def test_every_set_is_offered_and_tested():
    assert tuple(sets.RADII) == KINDS
    assert set(SETS) == {*KINDS, "features"}  # That one is chosen by --features.


@pytest.mark.parametrize("kind", KINDS)
def test_witnesses_lie_in_the_set_and_proofs_agree_with_sampling(kind, tmp_path):
    classifier = Classifier.read(sets.write_conv_network(tmp_path / "conv.onnx"))
    runtime, rng = Runtime(classifier.network), np.random.default_rng(0)
    verdicts = []
    while len(set(verdicts)) < 2 and len(verdicts) < 40:
        # Only a confident image withstands even one arbitrary pixel.
        images = rng.random((20_000 if kind in ("patch", "pixels") else 1, 48))
        leads = np.diff(np.sort(classifier.scores(images)))[:, -1]
        image = images[leads.argmax()].reshape(sets.SHAPE)
        label = int(runtime(image.ravel()).argmax())
        for radius in sets.RADII[kind]:
            input_set = Deformation(kind, pixels=PIXELS).around(image.ravel(), radius)
            prop = classifier.keeps_class(input_set, label)
            outcome = verify(classifier.network, prop, Configuration(timeout=60))
            verdicts.append(outcome.verdict)
            if outcome.verdict == "sat":
                result = outcome.counterexample.reshape(sets.SHAPE)
                assert sets.contains(kind, image, radius, result, outcome.parameters)
                scores = runtime(outcome.counterexample)
                assert np.delete(scores, label).max() >= scores[label]
            else:
                sampled = np.array(list(sets.members(kind, image, radius, rng, 500)))
                assert (classifier.scores(sampled.reshape(-1, 48)).argmax(axis=1) == label).all()
    assert set(verdicts) == {"sat", "unsat"}


@pytest.mark.parametrize("kind", ["l1", "patch", "pixels"])
def test_sets_with_rows_leave_out_no_member(kind):
    rng = np.random.default_rng(0)
    image = rng.integers(0, 17, sets.SHAPE) / 16
    input_set = Deformation(kind, pixels=PIXELS).around(image.ravel(), 2)
    for member in sets.members(kind, image, 2, rng, 50):
        change = np.trunc((member - image) * 1024) / 1024  # So that sums are exact.
        changed = change.any(axis=0)
        if kind == "l1":
            parameters = np.append(change.clip(0), (-change).clip(0))
        elif kind == "pixels":
            parameters = np.append(change, changed)
        else:
            place = np.argmax([not changed[~mask].any() for mask in sets.masks(kind, 2)])
            parameters = np.append(change, np.eye(9)[place])
        assert (input_set.lower <= parameters).all()
        assert (parameters <= input_set.upper).all()
        assert input_set.satisfies_constraints(parameters)
        assert input_set.inputs(parameters) == pytest.approx((image + change).ravel())


def test_a_fixed_patch_frees_only_its_pixels():
    box = Deformation("patch", pixels=PIXELS, corner=(3, 1)).around(np.full(48, 0.5), 2)
    free = (box.upper - box.lower).reshape(sets.SHAPE)
    assert free[:, 3, 1:3].sum() == free.sum() == 6


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((3, 5, 6), (1, 2, 0)), ((5, 6, 3), (0, 1, 2)), ((2, 2, 3), (0, 1, 2))],
)
def test_channels_may_come_first_or_last(shape, axes):
    indices = np.arange(np.prod(shape)).reshape(shape)
    assert np.array_equal(image_layout(shape), indices.transpose(axes))


@pytest.mark.parametrize(
    ("settings", "radius", "message"),
    [
        ({"kind": "blur"}, 0.1, "needs images"),
        ({"kind": "saturation", "pixels": image_layout((6, 8))}, 0.1, "3 colour channels"),
        ({"kind": "pixels"}, 1.5, "counts pixels"),
        ({"kind": "pixels", "high": np.inf}, 1, "finite range"),
        ({"kind": "patch", "pixels": PIXELS, "corner": (4, 0)}, 1, "outside"),
        ({"corner": (0, 0)}, 0.1, "only a patch"),
        ({}, 8, "from 0 to 1"),
        ({}, np.nan, "from 0 to 1"),
    ],
)
def test_senseless_sets_are_refused(settings, radius, message):
    with pytest.raises(InputError, match=message):
        Deformation(**settings).around(np.zeros(48), radius)
