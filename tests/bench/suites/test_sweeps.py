import numpy as np
import pytest

import relubench
from bench.running.run import Settings, run_suite
from bench.suites import load_suite
from bench.suites.screening import bounds_prove
from networks.attack import attack
from networks.datasets import digits
from networks.errors import InputError
from networks.families import generate
from networks.property import Property


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("RELUBENCH_CACHE", str(tmp_path / "cache"))

    def load(keys):
        text = f"[[sweep]]\nwidths = 12\ndepths = 2\n{keys}\n[[configuration]]\nsolvers = 'highs'"
        (tmp_path / "suite.toml").write_text(text)
        return load_suite(tmp_path / "suite.toml")

    return load


def test_a_cell_has_several_networks(load):
    [ladder] = load("networks = 2\ninstances = 2\nviolated = 1").ladders
    assert [spec.name.removeprefix("digits-12x2-s0-") for spec in ladder.rungs[0]] == [
        "n1-i0-r0.9", "n1-i1-r0.9", "n2-i0-r0.9", "n2-i1-r0.9", "n1-i0-r1.1",
    ]  # fmt: skip


def test_a_fixed_radius_takes_the_first_images_that_stay_open(load):
    [ladder] = load("radius = 0.05\nunproved_by = 'symbolic'\ninstances = 3").ladders
    made = [generate(spec, bounds_prove) for spec in reversed(ladder.rungs[0])][::-1]
    network, (_, images) = relubench.read_onnx(made[0].network_path), digits()
    balls = (
        Property.robustness(x, 0.05, y, 10, (0, 1))
        for x, y in zip(images.inputs, images.labels, strict=True)
    )
    open_balls = (
        ball
        for ball in balls
        if attack(network, ball) is None
        and relubench.verify(network, ball, strategy="milp", formulation="symbolic").model
    )
    for each, ball in zip(made, open_balls, strict=False):
        box = relubench.read_vnnlib(each.property_path).input_set
        assert box.upper == pytest.approx(ball.input_set.upper)


def test_changed_data_is_trained_on_and_run_again(load, tmp_path):
    pytest.importorskip("torch")
    points = np.random.default_rng(0).uniform(size=(200, 2))
    keys = "data = 'points.npz'\ntraining = 'certified'\nsteps = 150\ninstances = 1"
    found = []
    for column in (0, 1):
        np.savez(tmp_path / "points.npz", x=points, y=points[:, column] > 0.5)
        suite = load(keys)
        assert tmp_path / "points.npz" in suite.files
        found.append(suite.ladders[0].rungs[0][0].name)
    [record] = run_suite(suite, tmp_path / "out", Settings(jobs=1, quiet=True)).records
    assert record.instance == found[1] != found[0]
    assert (record.family, record.data, record.training) == ("dense", "points", "certified")
    assert (record.verdict, record.nonzero_parameters) == ("unsat", record.network_parameters)
    assert record.accuracy > 0.85


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("radius = 0.1\nviolated = 1", "violated makes no sense"),
        ("family = 'conv'\ntraining = 'l1'", "only the family dense"),
        ("family = 'twin'\ndata = 'absent.csv'", "absent.csv: no such file"),
        ("training = 'hard'", "training must be one of"),
    ],
)
def test_mistakes_are_named(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(keys)
