"""A curve in a MILP: between two broken lines. See docs/method.md, "Curves"."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from encoders.bounds import check_size
from encoders.expression import Expression
from encoders.rows.interface import Kind, Neurons
from networks.arrays import Array
from networks.curves import Curve

# Segments are halved, this many times at most, until their band is this share of the curve's range.
HALVINGS, COARSE = 3, 0.05
NARROWEST = 1e-5  # A segment, as a share of its neuron's range.


def enclose(rows: Kind, curve: Curve, a: Neurons, focus: Sequence[Array] = ()) -> Expression:
    """The curve's outputs. The band around it narrows at each `focus`, a value for each neuron."""
    builder, size = rows.builder, len(a.known)
    least, most = curve.offsets(a.lower, a.upper, 0.0)
    check_size(least, most)
    owner, start, stop = _segments(curve, a, COARSE * (most - least), focus)
    first = np.diff(owner, prepend=-1) > 0
    inner = np.flatnonzero(~first)
    kinked = a.take(owner[inner])
    knots = start[inner]
    shifted = Neurons(
        kinked.value.shifted(-knots),
        kinked.known - knots,
        kinked.lower - knots,
        kinked.upper - knots,
    )
    hinges = rows.relu(shifted, np.ones(len(inner), bool))
    output = builder.add_scaled_columns(curve.value(a.known).clip(least, most), least, most)

    chord = curve.chord(start, stop)
    for sign, offset in zip((-1, 1), curve.offsets(start, stop, chord), strict=True):
        # A knot takes the outer of its two segments' lines, so the broken line is outside both.
        left, right = sign * (chord * start + offset), sign * (chord * stop + offset)
        left[inner] = right[inner - 1] = np.maximum(left[inner], right[inner - 1])
        slope = np.divide(right - left, stop - start, out=0 * left, where=stop > start)
        bends = sparse.csr_array(
            (np.diff(slope)[inner - 1], (owner[inner], np.arange(len(inner)))), (size, len(inner))
        )
        line = a.value.shifted(-a.lower).scaled(slope[first]).shifted(left[first])
        builder.add_rows(output.scaled(np.full(size, sign)) - line - hinges.times(bends), upper=0)
    return output


def _segments(
    curve: Curve, a: Neurons, tolerance: Array, focus: Sequence[Array]
) -> tuple[Array, Array, Array]:
    """Each segment's neuron and ends, in order."""
    owner, start, stop = np.arange(len(a.known)), a.lower, a.upper
    for point in [None] * HALVINGS + [point for point in focus for _ in range(2)]:
        least, most = curve.offsets(start, stop, curve.chord(start, stop))
        if point is None:
            chosen = most - least > tolerance[owner]
        else:
            reach = (stop - start) / 2  # Its neighbours' bands reach into a segment too.
            chosen = (start - reach <= point[owner]) & (point[owner] <= stop + reach)
        chosen &= stop - start > 2 * NARROWEST * (a.upper - a.lower)[owner]
        chosen &= stop - start > 1e-9 * np.maximum(-start, stop)
        middle, at = (start + stop)[chosen] / 2, np.flatnonzero(chosen)
        owner = np.insert(owner, at, owner[at])
        start, stop = np.insert(start, at + 1, middle), np.insert(stop, at, middle)
    return owner, start, stop
