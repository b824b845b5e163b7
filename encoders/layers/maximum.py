"""A maximum over the candidates that bounds cannot rule out."""

import numpy as np
from scipy import sparse

from encoders.expression import Expression
from encoders.model_builder import ModelBuilder
from networks.arrays import Array


def encode_max(
    builder: ModelBuilder,
    candidates: Expression,
    known: Array,
    lower: Array,
    upper: Array,
    group: Array,
    rewarded: Array,
) -> Expression:
    """One output for each group. Candidates are sorted by `group`, which counts up from zero.

    An output is at least each of its candidates. Binaries hold it down to one of them only where
    it is `rewarded`, that is, where a larger value could lower z.
    """
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    least, most, largest = (np.maximum.reduceat(v, starts) for v in (lower, upper, known))
    outputs = builder.add_scaled_columns(largest, least, most)
    widest = most[group] - lower
    gaps = builder.add_columns((largest[group] - known) / widest)
    builder.add_rows(outputs.take(group) - candidates - gaps.scaled(widest), 0, 0)

    held = np.flatnonzero(rewarded[group])
    held_groups, numbers = np.unique(group[held], return_inverse=True)
    winners = choose_one(builder, numbers, known[held])
    builder.add_rows(gaps.take(held) + winners, upper=1)
    ceilings = winners.scaled(upper[held] - least[group[held]]).times(_group_sums(numbers))
    builder.add_rows(outputs.take(held_groups) - ceilings, upper=least[held_groups])
    return outputs


def choose_one(builder: ModelBuilder, group: Array, known: Array) -> Expression:
    """A binary for each candidate, of which exactly one in each group is set."""
    order = np.lexsort((-known, group))
    chosen = np.zeros(len(group))
    chosen[order[np.flatnonzero(np.diff(group, prepend=-1))]] = 1
    winners = builder.add_columns(chosen, integral=True)
    builder.add_rows(winners.times(_group_sums(group)), 1, 1)
    return winners


def _group_sums(group: Array) -> sparse.csr_array:
    shape = (group.max(initial=-1) + 1, len(group))
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape)
