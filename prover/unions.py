"""Bounds on the pieces of a long union of boxes, all together, which close most of them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from networks.arrays import Array, dense
from networks.as_run import as_run
from networks.deadline import Deadline, OutOfTime
from networks.formula import And, Atom, Formula
from networks.heads import without_head
from networks.network import Network
from networks.property import Property
from networks.query import clearance_of, matrix_of
from networks.rounding import ErrorModel
from prover.relaxation.boxes import MOST_SIDES, least_of, linearise

BATCH_ENTRIES = 1_500_000  # Boxes times neurons, so that a tensor stays in the processor's cache.
MOST_HALVINGS, MOST_OPEN = 14, 12  # For one box. Past either, `auto` does better.


def open_pieces(
    network: Network, pieces: Sequence[Property], errors: ErrorModel | None, deadline: Deadline
) -> dict[int, float]:
    """The numbers of the pieces that stay open, with a bound on the z of each."""
    dtype, head = errors.dtype if errors else None, network.head
    covers = [_cover(without_head(p.violation, head, network.output_size, dtype)) for p in pieces]
    bounds = {number: -np.inf for number, cover in enumerate(covers) if cover is None}
    boxes = np.array([(p.input_set.lower, p.input_set.upper) for p in pieces]).transpose(1, 2, 0)
    search = _Halving(as_run(network) if errors else network, errors, boxes, covers)
    with suppress(OutOfTime):
        search.run(deadline)
    for number, bound in search.left():
        bounds[number] = min(bounds.get(number, 0.0), bound)
    return bounds


def _cover(formula: Formula) -> list[Atom] | None:
    """Atoms on the outputs alone, one of which holds at every violation."""
    if isinstance(formula, Atom):
        return None if formula.inputs else [formula]
    known = [cover for part in formula.parts if (cover := _cover(part)) is not None]
    if isinstance(formula, And):
        return min(known, key=len, default=None)
    return [atom for each in known for atom in each] if len(known) == len(formula.parts) else None


class _Halving:
    """Each open part has the number of its `piece`, its own `limits`, and a `bound`."""

    def __init__(
        self,
        network: Network,
        errors: ErrorModel | None,
        boxes: Array,
        covers: list[list[Atom] | None],
    ) -> None:
        self.network, self.errors, self.boxes, self.covers = network, errors, boxes, covers
        self.piece = np.flatnonzero([bool(cover) for cover in covers])
        self.limits, self.bound = boxes[:, :, self.piece], np.full(len(self.piece), -np.inf)
        self.given_up: list[tuple[int, float]] = []

    def left(self) -> list[tuple[int, float]]:
        return [*self.given_up, *zip(self.piece.tolist(), self.bound.tolist(), strict=True)]

    def run(self, deadline: Deadline) -> None:
        at_once = max(1, BATCH_ENTRIES // sum(self.network.sizes))
        for _ in range(MOST_HALVINGS):
            closed = np.zeros(len(self.piece), bool)
            for start in range(0, len(closed), at_once):
                deadline.check()
                closed[start : start + at_once] = self._bound(slice(start, start + at_once))
            self._keep(~closed)
            sides = np.count_nonzero(self.limits[1] > self.limits[0], axis=0)
            is_many = np.bincount(self.piece)[self.piece] > MOST_OPEN
            stuck = is_many | (sides > MOST_SIDES) | (sides == 0)
            self.given_up += zip(
                self.piece[stuck].tolist(), self.bound[stuck].tolist(), strict=True
            )
            self._keep(np.repeat(np.flatnonzero(~stuck), 2))
            (lower, upper), parts = self.limits, np.arange(len(self.piece))
            side = (upper - lower).argmax(axis=0)
            self.limits[parts % 2, side, parts] = (lower + upper)[side, parts] / 2

    def _keep(self, which: Array) -> None:
        self.piece, self.bound = self.piece[which], self.bound[which]
        self.limits = self.limits[:, :, which]

    def _bound(self, parts: slice) -> Array:
        """Returns which of them are closed."""
        network, whole = self.network, self.boxes[:, :, self.piece[parts]]
        # Where a box holds no value of the model's type, the model sees the nearest.
        with np.errstate(over="ignore"):
            rounding = abs(whole - whole.astype(self.errors.dtype if self.errors else float)).sum(0)
        lower, upper = self.limits[:, :, parts]
        forms = linearise(network, self.errors, lower, upper, rounding)
        covers = [self.covers[number] or [] for number in self.piece[parts]]
        bound, closed = np.full(len(covers), np.inf), np.ones(len(covers), bool)
        for turn in range(max(map(len, covers))):
            atoms = [cover[turn % len(cover)] for cover in covers]
            objective = dense(matrix_of([atom.outputs for atom in atoms], network.output_size))
            least, size = least_of(network, forms, objective.T)
            constants = np.array([atom.constant for atom in atoms])
            closed &= least + constants > clearance_of(size + abs(constants))
            bound = np.minimum(bound, least + constants)
        self.bound[parts] = np.fmax(self.bound[parts], bound)
        return closed
