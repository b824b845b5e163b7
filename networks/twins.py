"""Two copies of a network, rewritten so that bounds follow their difference and not each alone.

Both rewritings are exact whichever neurons are paired, so no proof rests on the pairing.
"""

import math
import os
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse

from networks.formula import And, Atom, Formula, all_of, at_most, atoms, members
from networks.input_set import InputSet
from networks.network import Affine, Network, Node, Relu
from networks.onnx.simplify import renumbered, sources
from networks.property import Property

SAMPLES = 32
LEAST_CORRELATION = 0.5


def as_differences(network: Network, prop: Property) -> tuple[Network, Property]:
    pairs = _parallel_relus(network)
    if not pairs:
        return network, prop
    prop = _tied(prop)
    box = prop.input_set
    points = np.random.default_rng(0).uniform(box.lower, box.upper, (SAMPLES, box.lower.size))
    values = network.activations(box.inputs(points))
    twins = {}
    for second, (x, y) in pairs.items():
        a, b = (values[tensor] - values[tensor].mean(axis=0) for tensor in (x[1], y))
        if np.vdot(a, b) > LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
            twins[second] = x
    return _rewritten(network, twins), prop


def _parallel_relus(network):
    depths = [0]
    groups = defaultdict(list)
    for tensor, node in enumerate(network.nodes, 1):
        depths.append(max((depths[s] for s in sources(node)), default=0) + (not isinstance(node, Affine)))
        if isinstance(node, Relu):
            groups[depths[-1], network.sizes[tensor]].append((tensor, node.source))
    return {g[1][0]: (g[0], g[1][1]) for g in groups.values() if len(g) == 2}


def _tied(prop):
    box = prop.input_set
    if box.deformation:
        return prop
    gaps = defaultdict(lambda: [-math.inf, math.inf])
    if box.constraints:
        m = box.constraints.matrix
        for r in range(m.shape[0]):
            gaps[tuple(m[[r]].indices.tolist())] = [0, 0]
    for atom in members(And, prop.violation):
        if isinstance(atom, Atom) and not atom.outputs and len(atom.inputs) == 2:
            (i, c), (j, e) = atom.inputs
            if c == -e:
                gaps[i, j][e > 0] = -atom.constant / e
    lower, upper, matrix = box.lower.copy(), box.upper.copy(), np.eye(box.lower.size)
    extra = []
    for (i, j), (low, high) in gaps.items():
        matrix[j, i] = 1
        lower[j], upper[j] = max(low, box.lower[j] - box.upper[i]), min(high, box.upper[j] - box.lower[i])
        if upper[i] + upper[j] > box.upper[j]: extra.append(at_most(box.upper[j], inputs={j: 1}))
        if lower[i] + lower[j] < box.lower[j]: extra.append(at_most(-box.lower[j], inputs={j: -1}))
    rest = [a for a in members(And, prop.violation) if not (isinstance(a, Atom) and not a.outputs)]
    d = Network(len(lower), (Affine({0: matrix}, np.zeros(len(lower))),))
    return replace(prop, input_set=InputSet(lower, upper, deformation=d), violation=all_of(rest + extra))


def _rewritten(network, twins):
    mode = os.environ.get("TW", "a")
    if mode == "0":
        return network
    nodes, new = [], {0: 0}

    def add(node):
        nodes.append(node)
        return len(nodes)

    for tensor, node in enumerate(network.nodes, 1):
        node = renumbered(node, new)
        if tensor not in twins:
            new[tensor] = add(node)
            continue
        size = network.sizes[tensor]
        def total(*terms):
            return add(Affine({t: s * sparse.eye_array(size, format="csr") for t, s in terms}, np.zeros(size)))
        def relu(*terms):
            return add(Relu(total(*terms)))
        h, x = (new[t] for t in twins[tensor])
        y = node.source
        if mode == "a":
            g = add(node)
            p, n = relu((y, 1), (h, -1)), relu((x, 1), (g, -1))
        elif mode == "b":
            nx, ny = relu((x, -1)), relu((y, -1))
            p, n = relu((y, 1), (x, -1), (nx, -1)), relu((x, 1), (y, -1), (ny, -1))
        elif mode == "c":
            nx, ny = relu((x, -1)), relu((y, -1))
            dp, dn = relu((y, 1), (x, -1)), relu((x, 1), (y, -1))
            p, n = relu((dp, 1), (nx, -1)), relu((dn, 1), (ny, -1))
        new[tensor] = total((h, 1), (p, 1), (n, -1))
    return replace(network, nodes=tuple(nodes))
