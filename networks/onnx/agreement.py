"""The check, on loading, that the lowered network computes what onnxruntime does."""

from typing import assert_never

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.heads import before_index, gives_index
from networks.network import Affine, Head, Max, Network, Product, Relu, Smooth
from networks.onnx.runtime import Runtime

# Small probes keep a softmax from saturating, and large ones overcome biases.
PROBE_SCALES = np.array([0.01, 0.3, 1, 1, 3, 10])
RELATIVE_TOLERANCE = 2e-5
HEAD_TOLERANCE = 1e-5
SPARE_ROUNDINGS, EPSILON = 32, float(np.finfo(np.float32).eps)


def check_agreement(network: Network) -> None:
    """Raise InputError if the outputs differ by more than float32 rounding explains."""
    random = np.random.default_rng(0)
    probes = random.uniform(-1, 1, (len(PROBE_SCALES), network.input_size))
    probes[::2] = abs(probes[::2])
    probes = (probes * PROBE_SCALES[:, None]).astype(np.float32).astype(float)
    theirs = _run(network, probes)
    with np.errstate(all="ignore"):
        ours = network(probes)
        if ours.shape != theirs.shape and not gives_index(network.head):
            raise InputError(f"we find {ours.shape[1]} outputs but onnxruntime {theirs.shape[1]}")
        tolerance = RELATIVE_TOLERANCE * abs(ours).max(
            axis=0, where=np.isfinite(ours), initial=0
        ) + np.zeros_like(ours)
        excess = _excess(ours, tolerance, network.head, theirs)
        if excess.any():
            tolerance += _rounding_noise(network, probes)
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
    # A logarithm or a quotient may be undefined at every probe, and yet not on the user's inputs.
    curved = any(isinstance(node, Smooth) for node in network.nodes)
    if not curved and not np.isfinite(outputs).any(axis=0).all():
        raise InputError("onnxruntime gives only NaN or infinity for an output of the model")
    return outputs


def _excess(logits: Array, tolerance: Array, head: Head | None, theirs: Array) -> Array:
    """How far onnxruntime's outputs lie outside what logits within the tolerance can give."""
    index, head = gives_index(head), before_index(head)
    if head in ("softmax", "log_softmax"):
        logits = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        tolerance = tolerance + tolerance.max(axis=1, keepdims=True)
    limits = np.array([logits - tolerance, logits + tolerance])
    if head == "softmax":
        limits = np.exp(limits)
    elif head == "sigmoid":
        limits = 1 / (1 + np.exp(-limits))
    if index:
        chosen = np.take_along_axis(limits[1], theirs.astype(int), axis=1)
        excess = limits[0].max(axis=1, keepdims=True) - chosen
    else:
        excess = np.maximum(limits[0] - theirs, theirs - limits[1])
    excess -= HEAD_TOLERANCE if head else 0
    return np.where(np.isfinite(theirs), np.fmax(excess, 0), 0)  # a probe may overflow float32


def _rounding_noise(network: Network, probes: Array) -> Array:
    """How far the outputs move if each sum is far off, independently of the others.

    A worst-case bound would grow exponentially with depth, and then excuse any mistake.
    """
    values = network.activations(probes)
    sizes, variances = [abs(x) for x in values], [np.zeros_like(probes)]
    for node in network.nodes:
        match node:
            case Affine():
                assert node.rounding
                terms, rounding = node.terms.items(), node.rounding
                size = rounding.bias_size + sum(sizes[i] @ abs(w).T for i, w in terms)
                own = (rounding.count + SPARE_ROUNDINGS) * EPSILON * size + rounding.floor
                variance = own**2 + sum(variances[i] @ (w**2).T for i, w in terms)
                largest = max(sizes[i].max(initial=0) for i in node.terms)
                if rounding.peak[0] * largest + rounding.peak[1] > np.finfo(network.dtype).max:
                    variance += np.inf
            case Relu():
                variance = variances[node.source]
            case Max():
                variance = variances[node.source][:, node.groups].max(axis=-1)
            case Smooth():
                value, reach = values[node.source], np.sqrt(variances[node.source])
                least, most = node.curve.offsets(value - reach, value + reach, 0.0)
                variance = (most - least + node.curve.error(value, value, np.float32)) ** 2
            case Product(i, j):
                variance = (
                    variances[i] * (sizes[j] ** 2 + variances[j]) + variances[j] * sizes[i] ** 2
                )
                variance += (SPARE_ROUNDINGS * EPSILON * sizes[i] * sizes[j]) ** 2
            case _:
                assert_never(node)
        variances.append(variance)
    return np.nan_to_num(np.sqrt(variances[-1]), nan=np.inf)
