"""Facets of the ideal ReLU formulation (Anderson et al. 2020), separated at the root."""

import numpy as np
from scipy import sparse

from encoders.expression import Expression, stacked
from encoders.highs_model import load_highs
from encoders.model_builder import ModelBuilder
from encoders.relaxation import Work
from encoders.rows import scaled
from networks.arrays import Array
from networks.deadline import Deadline

ROUNDS = 5
WORK = 5e8
LEAST_VIOLATION = 1e-3  # As a share of the ReLU's range.


class Rows(scaled.Rows):
    bounds_terms = True

    def strengthen(self, z: Expression, deadline: Deadline) -> None:
        """Add the cuts that hold up the relaxation's minimum after some rounds of separation."""
        builder, layers = self.builder, self.switched
        if not layers:
            return
        parts = zip(*(vars(layer).values() for layer in layers), strict=True)
        relus = scaled.Switched(*(stacked(list(part)) for part in parts))
        model = builder.build(z)
        highs, work = load_highs(model, relax=True), Work(WORK, deadline)
        cuts: list[Expression] = []
        binding = np.zeros(0, int)
        while work.solve(highs):
            solution = highs.getSolution()
            binding = np.flatnonzero(np.array(solution.row_dual)[model.rows :])
            found = _most_violated(builder, relus, np.array(solution.col_value))
            if len(cuts) == ROUNDS or not len(found.offset):
                break
            cuts.append(found)
            rows = sparse.csr_array(found.matrix)
            free = np.full(rows.shape[0], -np.inf)
            highs.addRows(
                len(free), free, -found.offset, rows.nnz, rows.indptr, rows.indices, rows.data
            )
        if binding.size:
            builder.add_rows(stacked(cuts).take(binding), upper=0)


def _most_violated(builder: ModelBuilder, relus: scaled.Switched, point: Array) -> Expression:
    """Expressions that are at most zero at every true point, but not at this one.

    With the switch at d, each term t of the ReLU contributes at most the lesser of
    t - (1 - d) * least(t) and d * most(t).
    """
    terms = sparse.coo_array(relus.value.matrix)
    count, row, column = terms.shape[0], terms.row, terms.col
    ends = terms.data * builder.lower[column], terms.data * builder.upper[column]
    least, most = np.minimum(*ends), np.maximum(*ends)
    on = relus.switch.at(point)[row]
    inside = terms.data * point[column] - (1 - on) * least < on * most

    chosen = sparse.csr_array((terms.data * inside, (row, column)), terms.shape)
    floor = np.bincount(row, least * inside, count)
    on_switch = relus.value.offset + floor + np.bincount(row, most * ~inside, count)
    cuts = (
        relus.output
        - Expression(chosen, -floor, relus.value.slack)
        - relus.switch.scaled(on_switch)
    )
    cuts = cuts.scaled(1 / relus.output.size)
    return cuts.take(np.flatnonzero(cuts.at(point) > LEAST_VIOLATION))
