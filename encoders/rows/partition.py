"""The partition formulation of a ReLU (Tsay et al. 2021), with two parts."""

import numpy as np

from encoders.expression import Expression
from encoders.model_builder import ModelBuilder
from encoders.rows import scaled
from networks.deadline import Deadline


class Rows(scaled.Rows):
    bounds_terms = True

    def strengthen(self, z: Expression, deadline: Deadline) -> None:
        for relus in self.switched:
            _add_partitions(self.builder, relus)


def _add_partitions(builder: ModelBuilder, relus: scaled.Switched) -> None:
    """Split each ReLU's terms by the sign of their weight, and take the hull over the two sums."""
    value, switch = relus.value, relus.switch
    zeros = np.zeros(len(value.offset))
    rising = Expression(value.matrix * (value.matrix > 0), zeros, zeros)
    falling = value - rising
    lower, upper = rising.interval(builder.lower, builder.upper)
    known, known_on = rising.at(builder.known), switch.at(builder.known)

    # Each sum has a share that counts when the ReLU is on, and one for when it is off. A column
    # for the first sum's "on" share fixes the other three.
    rising_on = builder.add_scaled_columns(known * known_on, lower.clip(None, 0), upper.clip(0))
    off = (-switch).shifted(zeros + 1)
    falling_on = relus.output - rising_on
    for total, share_on in ((rising, rising_on), (falling, falling_on)):
        lower, upper = total.interval(builder.lower, builder.upper)
        column = builder.add_scaled_columns(total.at(builder.known), lower, upper)
        builder.add_rows(column - total, 0, 0)
        for share, weight in ((share_on, switch), (column - share_on, off)):
            builder.add_rows(share - weight.scaled(lower), lower=0)
            builder.add_rows(share - weight.scaled(upper), upper=0)
