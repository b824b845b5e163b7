"""Two copies of a network, restated so that bounds follow their difference and not each alone.

The restatement is exact whichever neurons are paired, so no proof rests on the pairing.
"""

import math
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy import sparse

from networks.arrays import Matrix
from networks.formula import And, Atom, Formula, all_of, at_most, members
from networks.input_set import InputSet
from networks.network import Affine, Network, Node, Relu, renumbered, sources
from networks.onnx.simplify import simplify
from networks.onnx.values import exact
from networks.property import Property

# Two layers are copies if their values go together this closely, on samples of the input set.
LEAST_CORRELATION, SAMPLED_VALUES, MOST_BRANCHES = 0.5, 20_000_000, 16


def as_differences(network: Network, prop: Property) -> tuple[Network, Property]:
    pairs = _parallel_relus(network)
    if not pairs:
        return network, prop
    prop = with_tied_inputs(prop)
    box = prop.input_set
    samples = min(max(SAMPLED_VALUES // sum(network.sizes), 4), 32)
    points = np.random.default_rng(0).uniform(box.lower, box.upper, (samples, box.lower.size))
    values = network.activations(box.inputs(points))
    twins: dict[int, int] = {}
    for first, second in pairs:
        if {first, second} & {*twins, *twins.values()}:
            continue
        a, b = (values[tensor] - values[tensor].mean(axis=0) for tensor in (first, second))
        if np.vdot(a, b) > LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
            twins[second] = first
    return _with_differences(network, twins) if twins else network, prop


def has_differences(network: Network) -> bool:
    """Whether it is a restatement: only there does a ReLU take an exact sum of several layers."""
    sums = (node.source for node in network.nodes if isinstance(node, Relu))
    return any(_is_exact(network, s) and len(sources(network.nodes[s - 1])) > 2 for s in sums)


def _parallel_relus(network: Network) -> list[tuple[int, int]]:
    """Layers of equal size, behind equally many others. Those of a restatement are exact."""
    depths, alike = [0], defaultdict(list)
    for tensor, node in enumerate(network.nodes, 1):
        behind = max((depths[source] for source in sources(node)), default=0)
        depths.append(behind + (not isinstance(node, Affine)))
        if isinstance(node, Relu) and not _is_exact(network, node.source):
            alike[behind, network.sizes[tensor]].append(tensor)
    return [pair for each in alike.values() for pair in combinations(each[:MOST_BRANCHES], 2)]


def _is_exact(network: Network, tensor: int) -> bool:
    node = network.nodes[tensor - 1] if tensor else None
    return isinstance(node, Affine) and node.rounding is not None and not node.rounding.count


def _with_differences(network: Network, twins: dict[int, int]) -> Network:
    """relu(y) = relu(x) + relu(d - relu(-x)) - relu(-d - relu(-y)), where d = y - x.

    The last two ReLUs never exceed |d|, so their relaxations lose no more than that.
    """
    nodes: list[Node] = []
    # Each tensor as the first copy plus a difference, and as its own copy computes it.
    new, plain = {0: 0}, {0: 0}

    def add(node: Node) -> int:
        nodes.append(node)
        return len(nodes)

    def affine(size: int, *terms: tuple[int, list[list[int]]]) -> int:
        """Each term's weights are blocks, which are multiples of the identity."""
        weights: dict[int, Matrix] = {}
        for source, blocks in terms:
            matrix = sparse.kron(np.array(blocks, float), sparse.eye_array(size), "csr")
            weights[source] = weights.get(source, 0) + sparse.csr_array(matrix)
        zeros = np.zeros(matrix.shape[0])
        return add(Affine(weights, zeros, exact(zeros)))

    firsts = {}
    for tensor, node in enumerate(network.nodes, 1):
        if tensor not in (*twins, *twins.values()):
            new[tensor] = plain[tensor] = add(renumbered(node, new.__getitem__))
            if isinstance(node, Affine) and any(new[each] != plain[each] for each in node.terms):
                plain[tensor] = add(renumbered(node, plain.__getitem__))
            continue
        size, [source] = network.sizes[tensor], sources(node)
        y, below_y = new[source], add(Relu(affine(size, (plain[source], [[-1]]))))
        # relu(y) = y + relu(-y) needs no further ReLU.
        new[tensor] = plain[tensor] = affine(size, (plain[source], [[1]]), (below_y, [[1]]))
        if tensor not in twins:
            firsts[tensor] = y, below_y
            continue
        x, below_x = firsts[twins[tensor]]
        d = (y, [[1], [-1]]), (x, [[-1], [1]])
        changes = add(Relu(affine(size, *d, (below_x, [[-1], [0]]), (below_y, [[0], [-1]]))))
        new[tensor] = affine(size, (new[twins[tensor]], [[1]]), (changes, [[1, -1]]))
    return simplify(replace(network, nodes=tuple(nodes[: new[len(network.nodes)]])))


def with_tied_inputs(prop: Property) -> Property:
    """Where the property limits X[j] - X[i], that difference becomes the parameter for X[j]."""
    box, rows = prop.input_set, _as_atoms(prop.input_set)
    if box.deformation or rows is None:
        return prop
    conjuncts = [*members(And, prop.violation), *rows]
    lower, upper, implied = box.lower.copy(), box.upper.copy(), set()
    leaders: dict[int, int] = {}
    for (i, j), atoms in _on_differences(conjuncts).items():
        if {i, j} & leaders.keys() or j in leaders.values():
            continue
        low, high = _outward(box.lower[j] - box.upper[i], box.upper[j] - box.lower[i])
        for atom in atoms:
            sign = atom.inputs[1][1]
            limit = -atom.constant * sign
            low, high = (low, min(high, limit)) if sign > 0 else (max(low, limit), high)
        if low <= high:
            leaders[j], lower[j], upper[j] = i, low, high
            implied.update(atoms)
    if not leaders or not implied.issuperset(rows):
        return prop
    violation = [part for part in conjuncts if part not in implied]
    for j, i in leaders.items():
        if Fraction(upper[i]) + Fraction(upper[j]) > box.upper[j]:
            violation.append(at_most(box.upper[j], inputs={j: 1}))
        if Fraction(lower[i]) + Fraction(lower[j]) < box.lower[j]:
            violation.append(at_most(-box.lower[j], inputs={j: -1}))
    inside = (
        at_most(sign * bound[index], inputs={index: sign})
        for index in np.flatnonzero(box.lower < box.upper).tolist()
        for sign, bound in ((1, box.upper), (-1, box.lower))
    )
    size, places = lower.size, (list(leaders), list(leaders.values()))
    matrix = sparse.eye_array(size) + sparse.coo_array(
        (np.ones(len(leaders)), places), (size, size)
    )
    deformation = Network(size, (Affine({0: sparse.csr_array(matrix)}, np.zeros(size)),))
    return replace(
        prop,
        input_set=InputSet(lower, upper, deformation=deformation),
        violation=all_of(violation),
        implied=all_of([prop.implied, *implied, *inside]),
    )


def _as_atoms(box: InputSet) -> list[Formula] | None:
    if box.constraints is None:
        return []
    return None if box.constraints.integral.any() else list(box.constraints.as_formulas())


def _on_differences(conjuncts: list[Formula]) -> dict[tuple[int, int], list[Atom]]:
    found = defaultdict(list)
    for part in conjuncts:
        if isinstance(part, Atom) and not part.outputs and len(part.inputs) == 2:
            (i, first), (j, second) = part.inputs
            if first == -second and abs(first) == 1:
                found[i, j].append(part)
    return found


def _outward(low: float, high: float) -> tuple[float, float]:
    return math.nextafter(low, -math.inf), math.nextafter(high, math.inf)
