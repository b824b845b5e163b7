"""Strict inequalities that logic alone rules out. No margin could, since their z reaches zero."""

from fractions import Fraction
from itertools import product
from typing import TypeAlias, assert_never

import numpy as np
from scipy import sparse

from networks.arrays import Array
from networks.formula import FALSE, And, Atom, Formula, all_of, any_of, atoms, members
from networks.network import Affine, Max, Network, Product, Relu, Smooth

# Coefficients by variable, with the constant under None; and whether the sum is below 0 strictly.
Row: TypeAlias = tuple[dict[tuple[str, int] | None, Fraction], bool]
MOST_ROWS = 64


def without_ties(formula: Formula, network: Network) -> Formula:
    """The formula without those conjunctions whose atoms contradict each other or a known sign."""
    if not any(atom.strict and atom.outputs for atom in atoms(formula)):
        return formula
    signs = _known_signs(network, len(network.nodes)) * (network.head is None)

    def pruned(part: Formula, given: list[Atom]) -> Formula:
        parts = members(And, part)
        given = given + [each for each in parts if isinstance(each, Atom) and each.outputs]
        if _contradict(given, signs):
            return FALSE
        return all_of(
            each if isinstance(each, Atom) else any_of(pruned(p, given) for p in each.parts)
            for each in parts
        )

    return pruned(formula, [])


def _known_signs(network: Network, tensor: int, depth: int = 4) -> Array:
    """1 for an entry that is never negative, whatever the rounding; -1 for never positive."""
    node, size = network.nodes[tensor - 1] if tensor and depth else None, network.sizes[tensor]
    match node:
        case Affine():
            can = np.array([node.bias > 0, node.bias < 0])  # Be positive, be negative.
            for source, weights in node.terms.items():
                signs = _known_signs(network, source, depth - 1)
                if not isinstance(weights, np.ndarray | sparse.csr_array):
                    return np.zeros(size)
                theirs = 1.0 * np.array([signs >= 0, signs <= 0])
                can |= theirs @ (weights > 0).T + theirs[::-1] @ (weights < 0).T > 0
            # Constants that cancel can leave a rounding error of either sign.
            plain = node.rounding is None or node.rounding.bias_size <= abs(node.bias)
            return np.select([~can[1], ~can[0]], [1.0, -1.0]) * plain
        case Relu():
            return np.ones(size)
        case Max():
            signs = _known_signs(network, node.source, depth - 1)
            return np.where((signs[node.groups] > 0).any(axis=1), 1.0, 0.0)
        case Smooth() | Product() | None:
            return np.zeros(size)
        case _:
            assert_never(node)


def _contradict(given: list[Atom], signs: Array) -> bool:
    """Fourier-Motzkin elimination in exact arithmetic, which gives up on large systems."""
    if len(given) > MOST_ROWS or not any(atom.strict for atom in given):
        return False
    rows: list[Row] = []
    for atom in given:
        sides = ("X", atom.inputs), ("Y", atom.outputs)
        items = [((side, index), Fraction(c)) for side, pairs in sides for index, c in pairs]
        rows.append((dict([(None, Fraction(atom.constant)), *items]), atom.strict))
    variables = sorted({key for terms, _ in rows for key in terms if key})
    signed = (key for key in variables if key[0] == "Y" and signs[key[1]])
    rows += [({key: Fraction(-signs[key[1]])}, False) for key in signed]
    for key in variables:
        above, below = ([row for row in rows if s * row[0].get(key, 0) > 0] for s in (1, -1))
        if len(above) * len(below) > MOST_ROWS:
            return False
        rows = [row for row in rows if not row[0].get(key)]
        for (a, a_strict), (b, b_strict) in product(above, below):
            total = {k: b.get(k, 0) * a[key] - a.get(k, 0) * b[key] for k in a.keys() | b.keys()}
            rows.append((total, a_strict or b_strict))
    constants = ((terms.get(None, 0), strict) for terms, strict in rows)
    return any(constant > 0 or (constant == 0 and strict) for constant, strict in constants)
