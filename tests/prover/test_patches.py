import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import relubench
from encoders.bounds import TooLarge, own_error
from networks.arrays import dense
from networks.deadline import NEVER
from networks.network import Affine, Max, Network
from networks.onnx import Runtime, read_onnx
from networks.onnx.operators import windows
from networks.rounding import ErrorModel
from prover import arithmetic
from prover.relaxation import patched_drift, patches, propagation
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.drift import Drift
from prover.relaxation.patched import image_shapes
from prover.relaxation.probes import LEANING
from prover.relaxation.propagation import Propagation

SHAPE = 1, 2, 8, 8
FLOAT32, POOLED = ErrorModel(np.float32), ErrorModel(np.float32, True, True)


def residual_model(activation):
    random, nodes, constants = np.random.default_rng(0), [], []

    def emit(operator, *inputs, **attributes):
        names = [x if isinstance(x, str) else f"w{len(nodes)}.{i}" for i, x in enumerate(inputs)]
        for name, shape in zip(names, inputs, strict=True):
            if not isinstance(shape, str):
                values = random.normal(size=shape) / np.sqrt(np.prod(shape[1:]) / 2 + 9)
                constants.append(numpy_helper.from_array(values.astype(np.float32), name))
        nodes.append(helper.make_node(operator, names, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def conv(source, channels, **attributes):
        return emit("Conv", source, (4, channels, 3, 3), (4,), pads=[1] * 4, **attributes)

    x = emit("Relu", conv("X", 2))
    x = emit("Add", x, conv(emit(activation, conv(x, 4)), 4))
    x = emit("MaxPool", emit("Relu", x), kernel_shape=[2, 2], strides=[2, 2])
    x = emit("Relu", emit("ConvTranspose", x, (4, 4, 3, 3), strides=[2, 2]))
    x = emit("AveragePool", x, kernel_shape=[2, 2])
    x = emit("Add", conv(x, 4, strides=[2, 2]), conv(emit("Relu", conv(x, 4, strides=[2, 2])), 4))
    x = emit("Gemm", emit("Flatten", emit("Relu", x)), (3, 64), transB=1)
    graph = helper.make_graph(
        nodes,
        "residual",
        [helper.make_tensor_value_info("X", onnx.TensorProto.FLOAT, SHAPE)],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 3])],
        constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


@pytest.fixture
def readings(tmp_path, monkeypatch, request):
    """The network with convolutions as operators, and unrolled."""
    onnx.save(residual_model(getattr(request, "param", "Relu")), tmp_path / "model.onnx")
    plain = read_onnx(tmp_path / "model.onnx")
    monkeypatch.setattr(windows, "MOST_UNROLLED", 0)
    monkeypatch.setattr(patches, "FEWEST_COLUMNS", 8)
    structured = read_onnx(tmp_path / "model.onnx")
    assert image_shapes(structured)
    assert not image_shapes(plain)
    return structured, plain


def box(radius, free=slice(None)):
    centre, reach = np.random.default_rng(1).integers(-64, 64, 128) / 64, np.zeros(128)
    reach[free] = radius
    return centre - reach, centre + reach


@pytest.mark.parametrize("readings", ["Relu", "Tanh"], indirect=True)
@pytest.mark.parametrize("errors", [None, FLOAT32, POOLED])
@pytest.mark.parametrize("limits", [box(2**-7), box(0.5, [27, 91]), box(0)])
def test_bounds_hold_and_are_as_tight_as_unrolled(readings, errors, limits):
    ours, theirs = (
        Propagation(network, *limits, [BackSubstitution(0, NEVER)], errors=errors)
        for network in readings
    )
    shares = np.random.default_rng(2).uniform(-1, 2, (100, 128)).clip(0, 1)
    points = (limits[0] + shares * (limits[1] - limits[0])).astype(np.float32)
    outputs = np.array([*map(Runtime(readings[0]), points)]) if errors else readings[1](points)
    lower, upper = ours.bounds.of(-1)
    assert ((lower <= outputs) & (outputs <= upper)).all()
    assert (
        upper - lower
        <= 1.1 * np.ptp(theirs.bounds.of(-1), axis=0)
        + {None: 1e-9, FLOAT32: 2e-3, POOLED: 0.1}[errors]
    ).all()

    # The reduced network is the same function, which is what the searches rely on.
    free = limits[1] > limits[0]
    inputs = (2 * (points - limits[0])[:, free] / (limits[1] - limits[0])[free] - 1).T
    variables, _ = ours.reduced.evaluate(inputs)
    reduced = dense(ours.outputs.matrix) @ variables + ours.outputs.offset[:, None]
    np.testing.assert_allclose(reduced.T, readings[1](points), atol=1e-5 if errors else 1e-9)


def exact_drift(drift, tensor):
    rows = np.arange(len(drift.own[tensor]))
    return sum(abs(on) @ drift.own[t] for t, on in Drift.coefficients(drift, tensor, rows))


def test_a_backward_pass_in_patches_finds_the_exact_coefficients(readings, monkeypatch):
    monkeypatch.setattr("prover.relaxation.drift.COMPOUNDED", 0)
    monkeypatch.setattr(patched_drift, "NEGLECTED", 0)
    drift = Propagation(readings[0], *box(2**-7), [], errors=FLOAT32).drift
    for tensor, total in enumerate(drift.total):
        drift.refine(tensor, total > 0)
        np.testing.assert_allclose(total, exact_drift(drift, tensor), rtol=1e-6)


def test_probes_stop_compounding_and_stay_above_the_exact_drift(readings, monkeypatch):
    monkeypatch.setattr(patched_drift, "MOST_EXACT_WORK", 0)
    monkeypatch.setattr(patched_drift, "FEW_ROWS", 1)
    drift = Propagation(readings[0], *box(2**-7), [], sample=True).drift
    last = len(drift.total) - 3
    for total in drift.total:
        total *= 1e12
    drift.refine(last, drift.total[last] > 0)
    assert drift.sampled
    assert (exact_drift(drift, last) <= drift.total[last]).all()
    assert drift.total[last].max() < 1e-6


def test_ties_in_a_flat_image_make_no_neurons(readings, monkeypatch):
    flat = np.ones(128)
    neighbours = 64 * np.arange(4)[:, None] + [27, 28]
    network = Network(128, (readings[0].nodes[0], Max(1, neighbours)))
    bounded = Propagation(network, flat, flat, [])
    assert bounded.reduced.neurons == 0
    assert (abs(bounded.outputs.offset - network(flat)) <= bounded.outputs.slack).all()
    monkeypatch.setattr(propagation, "FAINT", 0)
    assert Propagation(network, flat, flat, []).reduced.neurons == 4


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (patches, "MOST_ENTRIES"),
        (patched_drift, "MOST_COEFFICIENTS"),
    ],
)
def test_work_past_a_limit_is_refused(readings, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(TooLarge):
        Propagation(readings[0], *box(2**-9), [], errors=FLOAT32)


@pytest.mark.parametrize("strategy", ["auto", "milp"])
@pytest.mark.parametrize(("rounding", "gap"), [("worst-case", 1e-3), ("probabilistic", 1e-2)])
def test_verdicts_turn_at_the_minimum_of_the_unrolled_network(
    readings, tmp_path, monkeypatch, strategy, rounding, gap
):
    if rounding == "probabilistic":
        monkeypatch.setattr(arithmetic, "MOST_WORST_CASE_WORK", 0)

    def asking(threshold):
        lines = [f"(declare-const X_{i} Real)" for i in range(128)]
        lines += [f"(declare-const Y_{i} Real)" for i in range(3)]
        for i, (low, high) in enumerate(zip(*limits, strict=True)):
            lines += f"(assert (>= X_{i} {low}))", f"(assert (<= X_{i} {high}))"
        path = tmp_path / "property.vnnlib"
        path.write_text("\n".join([*lines, f"(assert (<= Y_0 {threshold}))"]))
        return relubench.verify(readings[0], path, strategy=strategy)

    limits = box(0.25, [27])
    least = readings[1](np.linspace(*limits, 2001))[:, 0].min()
    proof = asking(least - gap)
    assert (proof.verdict, proof.rounding) == ("unsat", rounding)
    assert asking(least + 1e-3).verdict == "sat"


def test_pooled_totals_cover_the_two_norm_of_the_errors(readings):
    drift = Propagation(readings[0], *box(2**-7), [], errors=POOLED).drift
    for tensor in (t for t, node in enumerate(readings[0].nodes, 1) if isinstance(node, Affine)):
        passes = Drift.coefficients(drift, tensor, np.arange(len(drift.own[tensor])))
        norms = np.sqrt(sum(dense(on) ** 2 @ drift.own[t] ** 2 for t, on in passes))
        assert (norms <= drift.total[tensor] * (1 + 1e-9)).all()
        assert (drift.total[tensor] <= 20 * LEANING * norms).all()


def test_equal_sums_count_as_one_error():
    weights = POOLED.weight(np.array([1.0, 1, 1, 1, 3]))
    assert (weights**2).sum() == 4**2 + 3**2


@pytest.mark.parametrize("seed", range(3))
def test_a_convolution_is_charged_for_the_worst_order_of_its_live_terms(readings, seed):
    """Every addition errs by a full roundoff, and the largest terms of one sign come first."""
    random = np.random.default_rng(seed)
    node = next(n for n in readings[0].nodes[1:] if isinstance(n, Affine) and len(n.terms) == 1)
    [weights] = node.terms.values()
    sources = random.normal(size=weights.shape[1]) * (random.random(weights.shape[1]) < 0.4)
    sources = abs(sources) if seed else sources
    error = own_error(node, lambda _: (sources, sources), FLOAT32)
    for row, bias, allowed in zip(dense(weights) * sources, node.bias, error, strict=True):
        terms = np.sort(np.append(row[row != 0], bias))
        partial = max(abs(np.cumsum(order)[1:]).sum() for order in (terms, terms[::-1]))
        assert FLOAT32.unit * (partial + abs(row).sum()) <= allowed
    plain = FLOAT32.error(node.absolute, node.rounding, dict.fromkeys(node.terms, abs(sources)))
    assert error.sum() < plain.sum() / 2
