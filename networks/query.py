"""A network and a property joined into one question: is z above zero on the whole input set?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix
from networks.as_run import as_run, with_rounded_inputs
from networks.composition import chain
from networks.formula import FALSE, TRUE, And, Atom, Formula, Terms, atoms, substitute
from networks.heads import without_head
from networks.input_set import InputSet
from networks.network import Affine, Max, Network, Node
from networks.products import without_products
from networks.property import Property
from networks.rounding import ErrorModel
from networks.ties import without_ties

# Sixteen float32 roundings of the terms that a margin sums.
RELATIVE_CLEARANCE = 2.0**-20

# Stand-ins that give a formula with no atoms a margin of the right sign.
_CONSTANT_ATOMS: dict[Formula, Atom] = {TRUE: Atom((), (), -1.0), FALSE: Atom((), (), 1.0)}


@dataclass(frozen=True, eq=False)
class Query:
    """`margins` maps the input set's parameters to the margin of each atom, at `positions[atom]`.

    z is the formula over those margins with AND as max and OR as min, so z <= 0 at a violation.
    With `errors`, the question is about the model as it runs. `allowance` is then what bounds on
    the real-valued margins must clear besides the clearance. A model encloses curves closely at
    the parameters in `focus`.
    """

    margins: Network
    positions: dict[Atom, int]
    formula: Formula
    input_set: InputSet
    errors: ErrorModel | None = None
    allowance: Array | float = 0.0
    focus: tuple[Array, ...] = ()

    @classmethod
    def of(cls, network: Network, prop: Property, errors: ErrorModel | None = None) -> "Query":
        prop.check_fits(network)
        dtype = errors.dtype if errors else None
        formula = without_head(
            without_ties(prop.violation, network), network.head, network.output_size, dtype
        )
        formula = substitute(formula, lambda atom: atom)
        formula = _CONSTANT_ATOMS.get(formula, formula)
        distinct = list(dict.fromkeys(atoms(formula)))
        deformation = prop.input_set.deformation
        if errors:
            network, deformation = as_run(network), with_rounded_inputs(prop, errors)
        body = chain(deformation, network) if deformation else network
        terms: dict[int, Matrix] = {
            len(body.nodes): matrix_of([atom.outputs for atom in distinct], network.output_size)
        }
        if any(atom.inputs for atom in distinct):
            inputs = len(deformation.nodes) if deformation else 0
            on_inputs = matrix_of([atom.inputs for atom in distinct], network.input_size)
            # In a network with no nodes, the inputs are the outputs.
            terms[inputs] = terms[inputs] + on_inputs if inputs in terms else on_inputs
        last = Affine(terms, np.array([atom.constant for atom in distinct]))
        positions = {atom: position for position, atom in enumerate(distinct)}
        margins = without_products(Network(body.input_size, (*body.nodes, last)), prop.input_set)
        return cls(margins, positions, formula, prop.input_set, errors)

    @cached_property
    def clearance(self) -> Array:
        """How far above zero a bound on each margin must lie to count as a proof.

        It keeps a search from chasing a tie, where only rounding separates the margin from zero.
        """
        box = self.input_set
        values = self.margins.activations(np.stack([box.anchor, box.lower, box.upper]))

        def size(tensor: int, depth: int) -> Array:
            node = self.margins.nodes[tensor - 1] if tensor and depth else None
            if not isinstance(node, Affine):
                return np.abs(values[tensor]).max(axis=0)
            terms = (abs(weights) @ size(src, depth - 1) for src, weights in node.terms.items())
            return sum(terms, np.abs(node.bias))

        return clearance_of(size(len(self.margins.nodes), 2))

    def still_open(self, margin_lower: Array, part: Formula | None = None) -> Formula:
        """The formula, or a part of it, without the atoms that these lower bounds rule out."""
        closed = margin_lower > self.clearance + self.allowance
        return substitute(
            self.formula if part is None else part,
            lambda atom: FALSE if closed[self.positions[atom]] else atom,
        )

    def z(self, margins: Array) -> Array:
        """z for one vector of margins or a batch. Lower bounds on margins give one on z."""
        return self.z_layers(margins)[..., 0]

    @cached_property
    def z_layers(self) -> Network:
        return self.max_layers([self.formula])

    def max_layers(self, formulas: Sequence[Formula]) -> Network:
        """A network from the margins to the z of each formula."""
        layers = _MaxLayers(self.positions)
        for formula in formulas:
            layers.plan(formula)
        return layers.build(formulas)


def clearance_of(size: Array) -> Array:
    return RELATIVE_CLEARANCE * size + np.finfo(np.float32).tiny


def matrix_of(rows: list[Terms], columns: int) -> Matrix:
    starts = np.cumsum([0, *map(len, rows)])
    indices = np.array([index for row in rows for index, _ in row], int)
    values = np.array([value for row in rows for _, value in row], float)
    return _dense_if_small(sparse.csr_array((values, indices, starts), (len(rows), columns)))


def _dense_if_small(matrix: sparse.csr_array) -> Matrix:
    return matrix.toarray() if matrix.shape[0] * matrix.shape[1] <= 10_000 else matrix


class _MaxLayers:
    """Puts connectives of equal height and similar size in one Max node. OR is -max(-margins)."""

    def __init__(self, positions: dict[Atom, int]) -> None:
        self.sizes = [len(positions)]
        self.nodes: list[Node] = []
        self.heights: dict[Formula, int] = dict.fromkeys(positions, 0)
        self.levels: dict[tuple[int, int], list[Formula]] = defaultdict(list)
        # A formula's z is sign * tensor[index].
        self.places: dict[Formula, tuple[int, int, int]] = {
            atom: (0, index, 1) for atom, index in positions.items()
        }

    def plan(self, formula: Formula) -> int:
        if formula not in self.heights:
            assert not isinstance(formula, Atom)
            height = self.heights[formula] = 1 + max(map(self.plan, formula.parts))
            self.levels[height, len(formula.parts).bit_length()].append(formula)
        return self.heights[formula]

    def build(self, outputs: Sequence[Formula]) -> Network:
        for _, level in sorted(self.levels.items(), key=lambda item: item[0]):
            signs = [1 if isinstance(formula, And) else -1 for formula in level]
            parts = [() if isinstance(formula, Atom) else formula.parts for formula in level]
            self._gather(
                [(p, sign) for group, sign in zip(parts, signs, strict=True) for p in group]
            )
            counts = np.array([len(group) for group in parts])[:, None]
            groups = (
                counts.cumsum(axis=0) - counts + np.minimum(np.arange(counts.max()), counts - 1)
            )
            self._add(Max(len(self.nodes), groups), len(level))
            for index, (formula, sign) in enumerate(zip(level, signs, strict=True)):
                self.places[formula] = (len(self.nodes), index, sign)
        self._gather([(formula, 1) for formula in outputs])
        return Network(self.sizes[0], tuple(self.nodes))

    def _gather(self, signed: list[tuple[Formula, int]]) -> None:
        tensors, indices, signs = np.array([self.places[formula] for formula, _ in signed]).T
        values = signs * np.array([sign for _, sign in signed], float)
        terms = {}
        for tensor in np.unique(tensors).tolist():
            rows = np.flatnonzero(tensors == tensor)
            shape = (len(signed), self.sizes[tensor])
            selection = sparse.csr_array((values[rows], (rows, indices[rows])), shape)
            terms[tensor] = _dense_if_small(selection)
        self._add(Affine(terms, np.zeros(len(signed))), len(signed))

    def _add(self, node: Node, size: int) -> None:
        self.nodes.append(node)
        self.sizes.append(size)
