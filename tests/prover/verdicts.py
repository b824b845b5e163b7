"""Verifying in tests: every counterexample is replayed here, apart from the product's own check."""

import numpy as np
import onnxruntime
import pytest

from bench.configuration import Configuration, verify
from bench.solvers import OPEN_SOLVERS
from networks.onnx import to_model
from prover.formulations import PRESETS
from tests.encoders.tiny import z_at

# Between them, these use every solver, both strategies and every scaled formulation.
WAYS = [
    ("auto", "scip", "lp"),
    ("milp", "highs", "interval"),
    ("milp", "cbc", "symbolic"),
    ("milp", "scip", "partition"),
    ("milp", "highs", "ideal"),
]
TEXTBOOK = [("milp", solver, "constant") for solver in OPEN_SOLVERS]
ALL_MILPS = [("milp", solver, name) for solver in OPEN_SOLVERS for name in PRESETS]


def each_of(ways):
    return pytest.mark.parametrize("way", ways, ids="-".join)


def checked(network, prop, way, **options):
    chosen = (
        dict(zip(("strategy", "solver", "formulation"), way, strict=True), timeout=60) | options
    )
    outcome = verify(network, prop, Configuration(**chosen))
    if outcome.verdict == "sat":
        assert_replays(network, prop, outcome)
    else:
        assert outcome.counterexample is None
    return outcome


def verdict(network, prop, way):
    return checked(network, prop, way).verdict


def assert_replays(network, prop, outcome):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = network.onnx or to_model(network, np.float64).SerializeToString()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    dtype = np.float32 if session.get_inputs()[0].type == "tensor(float)" else np.float64
    inputs, box = outcome.counterexample, prop.input_set
    assert (inputs.astype(dtype) == inputs).all()
    outputs = session.run(None, {"X": inputs.astype(dtype)[None]})[0][0].astype(float)
    assert outputs.tolist() == outcome.outputs.tolist()
    assert z_at(prop.violation, inputs, outputs) <= 0
    point = outcome.parameters
    assert (box.inputs(point).astype(dtype) == inputs).all()
    has_no_value = box.lower.astype(dtype) == box.upper.astype(dtype)
    assert ((box.lower <= point) & (point <= box.upper) | has_no_value).all()
    if rows := box.constraints:
        assert (rows.lower <= rows.matrix @ point).all()
        assert (rows.matrix @ point <= rows.upper).all()
        assert not (point[rows.integral] % 1).any()
