"""Tiny instances, and their truth by means that share no code with the encoder."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import linprog

from networks.formula import And, Atom, all_of, any_of, at_most, substitute
from networks.input_set import InputSet
from networks.network import Affine, Max, Network, Relu
from networks.onnx import to_model
from networks.property import Property

# z = -relu(x0 + x1) - relu(x0 - x1), whose minimum on SQUARE is -4.
WORKED = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-1, -1]], [0])])
SQUARE = InputSet([-2, -2], [2, 2])


def reaches(limit, box=SQUARE, strict=False):
    """The property that is violated where output 0 is at most `limit`."""
    return Property(box, at_most(limit, outputs={0: 1}, strict=strict))


def as_file(network, dtype=np.float32):
    return replace(network, onnx=to_model(network, dtype).SerializeToString())


def normal(random, *shape):
    return random.normal(size=shape).astype(np.float32).astype(float)


def random_layers(random, *sizes):
    shapes = zip(sizes[1:], sizes, strict=False)
    return [(normal(random, *shape), normal(random, shape[0]) / 2) for shape in shapes]


def random_network(random, inputs=2, width=3):
    """ReLUs, a residual branch, overlapping max pooling, and a skip from the inputs."""

    def affine(size, sources):
        terms = {source: normal(random, size, columns) for source, columns in sources.items()}
        return Affine(terms, normal(random, size) / 2)

    groups = np.array([random.permutation(width)[:3], random.permutation(width)[[0, 1, 1]]])
    nodes = (
        affine(width, {0: inputs}),
        Relu(1),
        affine(width, {2: width}),
        Relu(3),
        affine(width, {2: width, 4: width}),
        Max(5, groups),
        affine(3, {0: inputs, 6: 2}),
    )
    return Network(inputs, nodes)


def random_formula(random, depth=2, joins=None):
    if depth == 0:
        inputs = {random.integers(2): random.normal()} if random.random() < 0.3 else {}
        outputs = dict(zip(random.permutation(3)[:2], random.normal(size=2), strict=True))
        return at_most(random.normal(), inputs=inputs, outputs=outputs)
    joins = joins or [(all_of, any_of), (any_of, all_of)][random.integers(2)]
    return joins[0](random_formula(random, random.integers(depth), joins[::-1]) for _ in range(2))


@cache
def random_instance(seed):
    random = np.random.default_rng(seed)
    centre, radius = normal(random, 2) / 2, random.uniform(0.5, 1.5, 2)
    box = InputSet(centre - radius, centre + radius)
    return as_file(random_network(random)), Property(box, random_formula(random, 3))


def shifted(prop, amount):
    """The property whose z is greater by `amount` everywhere."""
    moved = substitute(prop.violation, lambda atom: replace(atom, constant=atom.constant + amount))
    return replace(prop, violation=moved)


def z_at(formula, inputs, outputs):
    if isinstance(formula, Atom):
        pairs = ((formula.inputs, inputs), (formula.outputs, outputs))
        return formula.constant + sum(c * side[i] for terms, side in pairs for i, c in terms)
    values = [z_at(part, inputs, outputs) for part in formula.parts]
    return max(values, default=-1) if isinstance(formula, And) else min(values, default=1)


@cache
def true_minimum(seed):
    network, prop = random_instance(seed)
    return enumerated_minimum(network, prop)


def enumerated_minimum(network, prop):
    """The least z, from one LP for each activation pattern and clause.

    An affine function of the inputs is a row of their coefficients, with its constant last.
    """
    box = [*zip(prop.input_set.lower, prop.input_set.upper, strict=True)]
    identity = np.eye(network.input_size + 1)
    least = np.inf
    for region, tensors in _regions(network.nodes, [identity[:-1]], [], [], box):
        for clause in _clauses(prop.violation):
            margins = [
                z_at(replace(atom, constant=0), tensors[0], tensors[-1])
                + atom.constant * identity[-1]
                for atom in clause
            ]
            least = min(least, _least_maximum(margins, region, box))
    return least


def _regions(nodes, tensors, entries, region, box):
    """Each nonempty region `rows <= 0` on which the tensors are affine. `entries` is under way."""
    if not nodes:
        yield region, tensors
        return
    node = nodes[0]
    if isinstance(node, Affine):
        value = sum(weights @ tensors[source] for source, weights in node.terms.items())
        value[:, -1] += node.bias
        yield from _regions(nodes[1:], [*tensors, value], [], region, box)
        return
    source = tensors[node.source]
    if isinstance(node, Relu):
        choices = [np.array([row, 0 * row]) for row in source]
    else:
        choices = [source[np.unique(group)] for group in node.groups]
    if len(entries) == len(choices):
        yield from _regions(nodes[1:], [*tensors, np.array(entries)], [], region, box)
        return
    for winner in choices[len(entries)]:
        narrower = [*region, *(choices[len(entries)] - winner)]
        if _least_maximum([0 * winner], narrower, box) < np.inf:
            yield from _regions(nodes, tensors, [*entries, winner], narrower, box)


def _least_maximum(functions, region, box):
    rows = np.array([*functions, *region])
    on_maximum = [-1] * len(functions) + [0] * len(region)
    costs = [0] * len(box) + [1]
    matrix = np.column_stack([rows[:, :-1], on_maximum])
    result = linprog(costs, matrix, -rows[:, -1], bounds=[*box, (None, None)])
    return result.fun if result.success else np.inf


def _clauses(formula):
    if isinstance(formula, Atom):
        return [[formula]]
    parts = [_clauses(part) for part in formula.parts]
    if isinstance(formula, And):
        return [[atom for clause in choice for atom in clause] for choice in product(*parts)]
    return [clause for part in parts for clause in part]


def sample_points(box, random, count):
    """A third of the coordinates lie on faces of the box."""
    shares = random.uniform(-0.25, 1.25, (count, box.lower.size))
    return (box.lower + shares * (box.upper - box.lower)).clip(box.lower, box.upper)
