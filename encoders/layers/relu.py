"""A ReLU whose sign is open, with its own bounds for big-Ms."""

from dataclasses import dataclass

import numpy as np

from encoders.expression import Expression
from encoders.model_builder import ModelBuilder
from networks.arrays import Array


@dataclass(frozen=True, eq=False)
class Switched:
    """ReLUs that have a binary: `output` is `value` where `switch` is 1, and zero elsewhere."""

    value: Expression
    output: Expression
    switch: Expression


def encode_relu(
    builder: ModelBuilder,
    value: Expression,
    known: Array,
    lower: Array,
    upper: Array,
    rewarded: Array,
) -> tuple[Expression, Switched]:
    """Write a = upper * p + lower * n, for p and n in [0, 1], of which one is zero.

    This is the big-M model with each weight in one row, not two, and with both Ms equal to 1.
    A ReLU that is not `rewarded` cannot lower z by rising, so its convex relaxation is exact.
    """
    positive = builder.add_columns(known.clip(0) / upper)
    negative = builder.add_columns(known.clip(None, 0) / lower)
    output = positive.scaled(upper)
    builder.add_rows(output + negative.scaled(lower) - value, 0, 0)
    builder.add_rows((positive + negative).take(np.flatnonzero(~rewarded)), upper=1)
    rows = np.flatnonzero(rewarded)
    switch = builder.add_columns(known[rows] > 0, integral=True)
    builder.add_rows(positive.take(rows) - switch, upper=0)
    builder.add_rows(negative.take(rows) + switch, upper=1)
    return output, Switched(value.take(rows), output.take(rows), switch)
