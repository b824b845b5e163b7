"""How far an affine node can be off when the model runs. See docs/method.md, "Rounding"."""

from dataclasses import dataclass

from networks.arrays import Array


@dataclass(frozen=True, eq=False)
class Rounding:
    """What the operators that were folded into one affine node do in floating point.

    Each output is a sum of terms `weight * source`, and of constants whose magnitudes add up to
    `bias_size`. No term passes through more than `count` roundings, and underflow moves the output
    by at most `floor`. With no source above m in magnitude, no value on the way exceeds
    `peak[0] * m + peak[1]`.
    """

    count: int
    bias_size: Array
    floor: Array
    peak: tuple[float, float]
