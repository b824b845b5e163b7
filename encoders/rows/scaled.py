"""The big-M model with each weight in one row, not two, and with every M equal to 1."""

from dataclasses import dataclass

import numpy as np

from encoders.expression import Expression
from encoders.rows.interface import Kind, Neurons, group_maxima, group_sums
from networks.arrays import Array


@dataclass(frozen=True, eq=False)
class Switched:
    """ReLUs that have a binary: `output` is `value` where `switch` is 1, and zero elsewhere."""

    value: Expression
    output: Expression
    switch: Expression


class Rows(Kind):
    switched: tuple[Switched, ...] = ()  # A layer each, for the kinds that strengthen these rows.

    def relu(self, a: Neurons, rewarded: Array) -> Expression:
        """Write a = upper * p + lower * n, for p and n in [0, 1], of which one is zero."""
        builder = self.builder
        positive = builder.add_columns(a.known.clip(0) / a.upper)
        negative = builder.add_columns(a.known.clip(None, 0) / a.lower)
        output = positive.scaled(a.upper)
        builder.add_rows(output + negative.scaled(a.lower) - a.value, 0, 0)
        builder.add_rows((positive + negative).take(np.flatnonzero(~rewarded)), upper=1)
        rows = np.flatnonzero(rewarded)
        switch = builder.add_columns(a.known[rows] > 0, integral=True)
        builder.add_rows(positive.take(rows) - switch, upper=0)
        builder.add_rows(negative.take(rows) + switch, upper=1)
        self.switched += (Switched(a.value.take(rows), output.take(rows), switch),)
        return output

    def maximum(self, a: Neurons, group: Array, rewarded: Array) -> Expression:
        """An output exceeds each candidate by a gap, and a binary closes one of the gaps."""
        builder = self.builder
        least, most, largest = (group_maxima(v, group) for v in (a.lower, a.upper, a.known))
        outputs = builder.add_scaled_columns(largest, least, most)
        widest = most[group] - a.lower
        gaps = builder.add_columns((largest[group] - a.known) / widest)
        builder.add_rows(outputs.take(group) - a.value - gaps.scaled(widest), 0, 0)

        held = np.flatnonzero(rewarded[group])
        held_groups, numbers = np.unique(group[held], return_inverse=True)
        winners = self.choose_one(numbers, a.known[held])
        builder.add_rows(gaps.take(held) + winners, upper=1)
        ceilings = winners.scaled(a.upper[held] - least[group[held]]).times(group_sums(numbers))
        builder.add_rows(outputs.take(held_groups) - ceilings, upper=least[held_groups])
        return outputs
