import numpy as np
import pytest
from scipy.stats import linregress

from bench.analysis.growth import censored_line
from bench.analysis.run import Run
from tests.bench.analysis.synthetic import rung


def test_a_power_law_is_recovered():
    records = [rung(w, 0, "unsat", (w / 100) ** 2, network_parameters=w) for w in (4, 8, 16, 32)]
    [fit] = Run(records).growth
    assert (fit.exponent, fit.extrapolated) == pytest.approx((2, 1e10))


def test_without_time_outs_the_line_is_that_of_least_squares():
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    y = random.normal(1 + 2 * x)
    plain = linregress(x, y)
    found = censored_line(x, y, np.ones(len(x), bool))
    assert found == pytest.approx((plain.intercept, plain.slope, plain.stderr), rel=0.01)


def test_time_outs_do_not_flatten_the_line():
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    y = random.normal(1 + 2 * x)
    intercept, slope, error = censored_line(x, y.clip(None, 1), y < 1)
    assert linregress(x, y.clip(None, 1)).slope < 1.2
    assert (intercept, slope) == pytest.approx((1, 2), abs=3 * error)
    assert error < 0.06


def test_one_decided_width_gives_no_fit():
    records = [rung(w, 0, "unsat" if w == 4 else "timeout") for w in (4, 8, 16)]
    assert Run(records).growth == []
