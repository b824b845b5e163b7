"""The rounding that no model file describes: of the inputs, and of networks built in Python."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from networks.composition import chain
from networks.formula import atoms
from networks.network import Affine, Network, Node
from networks.property import Property
from networks.rounding import ErrorModel, Rounding


def as_run(network: Network) -> Network:
    """A network that came from no file runs in float64, with one operator for each node."""

    def rounded(node: Node) -> Node:
        if not isinstance(node, Affine) or node.rounding:
            return node
        count = sum(weights.shape[1] + 1 for weights in node.terms.values())
        floor = np.full(len(node.bias), count * np.finfo(float).tiny)
        return replace(node, rounding=Rounding(count, np.abs(node.bias), floor, (0.0, 0.0)))

    return replace(network, nodes=tuple(map(rounded, network.nodes)))


def with_rounded_inputs(prop: Property, errors: ErrorModel) -> Network | None:
    """The set's deformation, then the rounding of any inputs that the model's type cannot hold."""
    box = prop.input_set
    zeros, kind = np.zeros(box.input_size), np.finfo(errors.dtype)
    if box.deformation or any(atom.inputs for atom in atoms(prop.violation)):
        rounding = Rounding(1, zeros, zeros + kind.tiny, (1.0, 0.0))
    else:
        with np.errstate(over="ignore"):
            low, high = (side.astype(errors.dtype) for side in (box.lower, box.upper))
        holds_none = np.where(low < box.lower, np.nextafter(low, np.inf), low) > box.upper
        if not holds_none.any():
            return None
        step = np.maximum(np.abs(low - box.upper), np.abs(high - box.lower)) + (
            box.upper - box.lower
        )
        rounding = Rounding(0, zeros, np.where(holds_none, step, 0), (1.0, 0.0))
    rounded = Affine({0: sparse.eye_array(len(zeros), format="csr")}, zeros, rounding)
    last = Network(len(zeros), (rounded,))
    return chain(box.deformation, last) if box.deformation else last
