"""The check, on loading, that the lowered network computes what onnxruntime does."""

from dataclasses import replace

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.network import Affine, Head, Network
from networks.onnx.runtime import Runtime

# Small probes keep a softmax from saturating, and large ones overcome biases.
PROBE_SCALES = np.array([0.01, 0.3, 1, 1, 3, 10])
RELATIVE_TOLERANCE = 2e-5
HEAD_TOLERANCE = 1e-5
ROUNDING = 32 * float(np.finfo(np.float32).eps)
NOISY_RUNS = 12


def check_agreement(network: Network) -> None:
    """Raise InputError if the outputs differ by more than float32 rounding explains."""
    random = np.random.default_rng(0)
    probes = random.uniform(-1, 1, (len(PROBE_SCALES), network.input_size))
    probes[::2] = abs(probes[::2])
    probes = (probes * PROBE_SCALES[:, None]).astype(np.float32).astype(float)
    theirs = _run(network, probes)
    with np.errstate(all="ignore"):
        ours = network(probes)
        if ours.shape != theirs.shape:
            raise InputError(f"we find {ours.shape[1]} outputs but onnxruntime {theirs.shape[1]}")
        tolerance = RELATIVE_TOLERANCE * abs(ours).max(axis=0) + np.zeros_like(ours)
        excess = _excess(ours, tolerance, network.head, theirs)
        if excess.any():
            tolerance += np.array([_rounding_noise(network, probe, random) for probe in probes])
            excess = _excess(ours, tolerance, network.head, theirs)
    if excess.any():
        raise InputError(
            f"our reading of the model differs from onnxruntime's by {excess.max():.3g} at "
            f"Y_{excess.max(axis=0).argmax()}, so no verdict on it could be trusted"
        )


def _run(network: Network, probes: Array) -> Array:
    try:
        runtime = Runtime(network)
        outputs = np.array([runtime(probe) for probe in probes])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise InputError(f"onnxruntime cannot run the model: {error}") from error
    if not np.isfinite(outputs).any(axis=0).all():
        raise InputError("onnxruntime gives only NaN or infinity for an output of the model")
    return outputs


def _excess(logits: Array, tolerance: Array, head: Head | None, theirs: Array) -> Array:
    """How far onnxruntime's outputs lie outside what logits within the tolerance can give."""
    if head in ("softmax", "log_softmax"):
        logits = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        tolerance = tolerance + tolerance.max(axis=1, keepdims=True)
    limits = np.array([logits - tolerance, logits + tolerance])
    if head == "softmax":
        limits = np.exp(limits)
    elif head == "sigmoid":
        limits = 1 / (1 + np.exp(-limits))
    excess = np.maximum(limits[0] - theirs, theirs - limits[1]) - (HEAD_TOLERANCE if head else 0)
    return np.where(np.isfinite(theirs), np.maximum(excess, 0), 0)  # a probe may overflow float32


def _rounding_noise(network: Network, probe: Array, random: np.random.Generator) -> Array:
    """How far the outputs move when every sum is disturbed in proportion to its terms.

    A worst-case bound would grow exponentially with depth, and then excuse any mistake.
    """
    values = network.activations(probe)
    spreads = {}
    for index, node in enumerate(network.nodes):
        if isinstance(node, Affine) and node.rounding:
            terms = sum(abs(w) @ abs(values[source]) for source, w in node.terms.items())
            spreads[index] = (
                node,
                ROUNDING * (terms + node.rounding.bias_size) + node.rounding.floor,
            )
    nodes, moves = list(network.nodes), []
    for _ in range(NOISY_RUNS):
        for index, (node, spread) in spreads.items():
            nodes[index] = replace(node, bias=random.normal(node.bias, spread))
        moves.append(abs(replace(network, nodes=tuple(nodes))(probe) - values[-1]))
    return np.max(moves, axis=0)
