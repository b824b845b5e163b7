import numpy as np
import pytest

from networks.curves import CURVES

EACH = pytest.mark.parametrize("name", CURVES)


def ranges(name):
    """Limits of many places and widths, and dense samples between them."""
    random = np.random.default_rng(0)
    lower = random.normal(size=400) * 10 ** random.uniform(-2, 1.5, 400)
    upper = lower + 10 ** random.uniform(-9, 1.7, 400) * (np.arange(400) % 20 > 0)
    defined = CURVES[name].defined(lower, upper)
    lower, upper = lower[defined], upper[defined]
    return lower, upper, np.linspace(lower, upper, 2001).clip(lower, upper)


@EACH
def test_lines_enclose_dense_samples_and_touch_them(name):
    lower, upper, a = ranges(name)
    values = CURVES[name].value(a)
    slope, floor, chord, intercept = CURVES[name].lines(lower, upper)
    close = 2e-3 * np.ptp(values, axis=0) + 1e-10 * (1 + abs(values).max(axis=0) + abs(upper))
    for room in (values - slope * a - floor, chord * a + intercept - values):
        assert room.min() >= 0
        assert (room.min(axis=0) <= close * (1 + 50 * (upper - lower > 20))).mean() > 0.98


@EACH
def test_slopes_bound_the_difference_quotients(name):
    lower, upper, a = ranges(name)
    wide, curve = upper - lower > 1e-2, CURVES[name]
    a, (least, most) = a[:, wide], curve.slopes(lower[wide], upper[wide])
    quotients = np.diff(curve.value(a), axis=0) / np.diff(a, axis=0)
    room = 1e-7 * (1 + abs(quotients))
    assert ((least - room <= quotients) & (quotients <= most + room)).all()


@pytest.mark.parametrize("name", ["log", "sqrt", "reciprocal"])
def test_a_range_that_holds_a_pole_has_no_bounds(name):
    least, most = CURVES[name].offsets(np.array([-1.0]), np.array([1.0]), 0.0)
    assert (least[0], most[0]) == (-np.inf, np.inf)
