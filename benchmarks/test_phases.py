"""Times of reading, bounds, encoding and each adapter's loading: `tox -e bench`."""

from itertools import pairwise

import numpy as np
import pytest

from bench.solvers import solver_names
from bench.solvers.protocol import Request
from encoders.files import read_milp, write_milp
from networks.deadline import NEVER
from networks.formula import at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import read_onnx, write_onnx
from networks.property import Property
from networks.query import Query
from networks.vnnlib import read_vnnlib, write_vnnlib
from prover.formulations import PRESETS
from prover.single_model import encode
from tests.bench.solvers.available import available

SIZES = {"small": (64, 32, 32, 1), "large": (784, 256, 256, 1)}
RADIUS = 0.02


@pytest.fixture(scope="module", params=SIZES)
def instance(request):
    """A seeded network, and a property that bounds cannot decide, since its centre breaks it."""
    sizes, random = SIZES[request.param], np.random.default_rng(0)
    network = Network.from_layers(
        [(random.normal(0, n**-0.5, (m, n)), random.normal(0, 0.1, m)) for n, m in pairwise(sizes)]
    )
    centre = random.uniform(0, 1, sizes[0])
    violation = at_most(float(network(centre)[0]), outputs={0: 1})
    return network, Property(InputSet(centre - RADIUS, centre + RADIUS), violation, 1)


@pytest.fixture(scope="module")
def milp(instance):
    return encode(*instance, "interval").milp


@pytest.mark.benchmark(group="reading")
def test_reading_onnx(benchmark, instance, tmp_path):
    write_onnx(instance[0], tmp_path / "net.onnx")
    assert benchmark(read_onnx, tmp_path / "net.onnx").relu_count == instance[0].relu_count


@pytest.mark.benchmark(group="reading")
def test_reading_vnnlib(benchmark, instance, tmp_path):
    write_vnnlib(instance[1], tmp_path / "prop.vnnlib")
    read = benchmark(read_vnnlib, tmp_path / "prop.vnnlib")
    assert read.input_set.lower == pytest.approx(instance[1].input_set.lower)


@pytest.mark.benchmark(group="reading")
def test_reading_mps(benchmark, milp, tmp_path):
    write_milp(milp, tmp_path / "model.mps")
    assert benchmark(read_milp, tmp_path / "model.mps").binaries == milp.binaries


@pytest.mark.benchmark(group="bounds")
@pytest.mark.parametrize("formulation", ["interval", "symbolic", "lp"])
def test_bounds(benchmark, instance, formulation):
    query = Query.of(*instance)
    bounds = benchmark(PRESETS[formulation].bound, query.margins, query.input_set, NEVER)
    assert bounds.lower[-1] <= 0 <= bounds.upper[-1]


@pytest.mark.benchmark(group="encoding")
@pytest.mark.parametrize("formulation", PRESETS)
def test_encoding(benchmark, instance, formulation):
    query = Query.of(*instance)
    bounds = PRESETS[formulation].bound(query.margins, query.input_set, NEVER)
    assert benchmark(PRESETS[formulation].encode, query, bounds, False, NEVER).milp.binaries


@pytest.mark.benchmark(group="loading")
@pytest.mark.parametrize("name", solver_names())
def test_loading(benchmark, milp, name, monkeypatch):
    """The adapter's whole call, cut short at the moment that it reports the model as loaded."""

    def stop(clock):
        raise InterruptedError

    def load():
        with pytest.raises(InterruptedError):
            solver.solve(milp, Request())

    solver = available(name)
    monkeypatch.setattr("bench.solvers.clock.Clock.loaded", stop)
    benchmark(load)
