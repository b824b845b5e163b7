"""The truth about a tiny instance, by means that share no code with the encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, assert_never

import numpy as np
from scipy.optimize import linprog

from networks.arrays import Array
from networks.formula import And, Atom, Formula
from networks.network import Affine, Max, Network, Node, Product, Relu, Smooth
from networks.property import Property

Box = list[tuple[float, float]]


def z_at(formula: Formula, inputs: Array, outputs: Array) -> Any:
    if isinstance(formula, Atom):
        pairs = ((formula.inputs, inputs), (formula.outputs, outputs))
        return formula.constant + sum(c * side[i] for terms, side in pairs for i, c in terms)
    values = [z_at(part, inputs, outputs) for part in formula.parts]
    return max(values, default=-1) if isinstance(formula, And) else min(values, default=1)


def enumerated_minimum(network: Network, prop: Property) -> float:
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


def _regions(
    nodes: Sequence[Node], tensors: list[Array], entries: list[Array], region: list[Array], box: Box
) -> Iterator[tuple[list[Array], list[Array]]]:
    """Each nonempty region `rows <= 0` on which the tensors are affine. `entries` is under way."""
    if not nodes:
        yield region, tensors
        return
    match node := nodes[0]:
        case Affine():
            value = np.sum([weights @ tensors[at] for at, weights in node.terms.items()], axis=0)
            value[:, -1] += node.bias
            yield from _regions(nodes[1:], [*tensors, value], [], region, box)
            return
        case Relu():
            choices = [np.array([row, 0 * row]) for row in tensors[node.source]]
        case Max():
            choices = [tensors[node.source][np.unique(group)] for group in node.groups]
        case Smooth() | Product():
            raise ValueError("only a piecewise-linear network can be enumerated")
        case _:
            assert_never(node)
    if len(entries) == len(choices):
        yield from _regions(nodes[1:], [*tensors, np.array(entries)], [], region, box)
        return
    for winner in choices[len(entries)]:
        narrower = [*region, *(choices[len(entries)] - winner)]
        if _least_maximum([0 * winner], narrower, box) < np.inf:
            yield from _regions(nodes, tensors, [*entries, winner], narrower, box)


def _least_maximum(functions: list[Array], region: list[Array], box: Box) -> float:
    rows = np.array([*functions, *region])
    on_maximum = [-1] * len(functions) + [0] * len(region)
    costs = [0] * len(box) + [1]
    matrix = np.column_stack([rows[:, :-1], on_maximum])
    result = linprog(costs, matrix, -rows[:, -1], bounds=[*box, (None, None)])
    return result.fun if result.success else np.inf


def _clauses(formula: Formula) -> list[list[Atom]]:
    if isinstance(formula, Atom):
        return [[formula]]
    parts = [_clauses(part) for part in formula.parts]
    if isinstance(formula, And):
        return [[atom for clause in choice for atom in clause] for choice in product(*parts)]
    return [clause for part in parts for clause in part]
