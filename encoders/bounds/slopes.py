"""Tighteners that back-substitute, with fixed or with optimised slopes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from encoders.bounds.ascent import Schedule, ascend
from encoders.bounds.dual import Relaxation
from encoders.bounds.reduced import Reduced
from encoders.expression import Expression, widened
from encoders.rounding import rounding_error
from networks.arrays import Array, dense

# Enough objectives at once for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 200_000


@dataclass(frozen=True)
class BackSubstitution:
    """With `steps`, each objective gets its own slopes (alpha-CROWN; Xu et al. 2021)."""

    steps: int
    check_time: Callable[[], None]

    def __call__(
        self, network: Reduced, lower: Array, upper: Array, value: Expression
    ) -> tuple[Array, Array]:
        count = len(value.offset)
        least = np.full((2, count), -np.inf)
        if value.matrix.shape[1] <= network.inputs:
            return least[0], -least[1]
        domain = lower[:, None], upper[:, None]
        relaxation = Relaxation(network, *domain)
        batch = max(32, BATCH_ENTRIES // (2 * network.variables))
        for start in range(0, count, batch):
            self.check_time()
            rows = dense(widened(value.matrix[start : start + batch], network.variables)).T
            objective = np.ascontiguousarray(np.hstack([rows, -rows])[:, :, None])
            slopes = relaxation.default_slopes
            if self.steps:
                slopes = self._optimised(Relaxation(network.single, *domain), objective)
            bound = relaxation.bound(relaxation.substitute(objective, slopes))
            least[:, start : start + batch] = bound.reshape(2, -1)
        slack = value.slack + 4 * rounding_error(network.variables) * value.size
        return value.offset + least[0] - slack, value.offset - least[1] + slack

    def _optimised(self, relaxation: Relaxation, objective: Array) -> Array:
        slopes = np.repeat(relaxation.default_slopes, objective.shape[1], axis=1)
        ascend(relaxation, objective.astype(np.float32), Schedule(self.steps, 0.5, 0.08), slopes)
        return slopes.astype(float)
