"""Tighteners that back-substitute, with fixed or with optimised slopes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from encoders.expression import Expression, power_of_two_above, widened
from encoders.rounding import rounding_error
from networks.arrays import Array, Matrix, dense
from networks.deadline import Deadline
from prover.relaxation.ascent import Schedule, ascend
from prover.relaxation.dual import Relaxation
from prover.relaxation.reduced import Reduced
from prover.relaxation.sparse_substitution import sparse_bound

# Enough objectives at once for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 200_000
THIN_ROW = 16  # With at most this many weights a neuron, objectives stay sparse.


@dataclass(frozen=True)
class BackSubstitution:
    """With `steps`, each objective gets its own slopes (alpha-CROWN; Xu et al. 2021)."""

    steps: int
    deadline: Deadline

    def __call__(
        self, network: Reduced, lower: Array, upper: Array, value: Expression
    ) -> tuple[Array, Array]:
        if value.matrix.shape[1] <= network.inputs:  # Interval arithmetic was already exact.
            return np.full(len(value.offset), -np.inf), np.full(len(value.offset), np.inf)
        domain = lower[network.inputs :, None], upper[network.inputs :, None]
        relaxation = Relaxation(network, *domain)

        is_plain = not (self.steps or network.curves) and network.inputs <= THIN_ROW
        if is_plain and _is_thin(network.weights, value.matrix):
            rows = widened(value.matrix, network.variables)
            objectives = sparse.vstack([rows, -rows], "csr")
            least, _ = sparse_bound(relaxation, objectives, np.zeros(objectives.shape[0], int))
            return _sides(network, value, least.reshape(2, -1))

        def substitute(objectives: Array, _: Array) -> Array:
            self.deadline.check()
            objective, slopes = objectives[:, :, None], relaxation.default_slopes
            if self.steps:
                slopes = self._optimised(Relaxation(network.single, *domain), objective)
            return relaxation.bound(relaxation.substitute(objective, slopes))

        # Weights that no cache holds are read once for each batch, which must then be wider.
        fewest = 128 if network.weights.size > 10 * BATCH_ENTRIES else 32
        rows_at_once = max(fewest, BATCH_ENTRIES // (2 * network.variables))
        return both_sides(network, value, rows_at_once, substitute)

    def _optimised(self, relaxation: Relaxation, objective: Array) -> Array:
        start = (relaxation.default_slopes + relaxation.chord) / 2
        slopes = np.repeat(start, objective.shape[1], axis=1)
        schedule = Schedule(self.steps, 0.4, max(0.5 / self.steps, 0.04))
        ascend(relaxation, objective.astype(np.float32), schedule, slopes)
        return slopes.astype(float)


def _is_thin(*matrices: Matrix) -> bool:
    return all(sparse.issparse(m) and m.size <= THIN_ROW * m.shape[0] for m in matrices)


def both_sides(
    network: Reduced,
    value: Expression,
    rows_at_once: int,
    minimise: Callable[[Array, Array], Array],
) -> tuple[Array, Array]:
    """Bounds on an expression, from lower bounds on batches of its rows and their negatives.

    `minimise` gets the objectives, one a column, and their offsets, which it leaves out.
    """
    scale = power_of_two_above(value.size)  # Keeps the objectives within float32's range.
    scaled = value.scaled(1 / scale)
    least = np.empty((2, len(scale)))
    for start in range(0, len(scale), rows_at_once):
        rows = slice(start, start + rows_at_once)
        weights, offsets = (
            dense(widened(scaled.matrix[rows], network.variables)).T,
            scaled.offset[rows],
        )
        objectives = np.ascontiguousarray(np.hstack([weights, -weights]))
        least[:, rows] = minimise(objectives, np.append(offsets, -offsets)).reshape(2, -1)
    return _sides(network, value, scale * least)


def _sides(network: Reduced, value: Expression, least: Array) -> tuple[Array, Array]:
    slack = value.slack + 4 * rounding_error(network.variables) * value.size
    return value.offset + least[0] - slack, value.offset - least[1] + slack
