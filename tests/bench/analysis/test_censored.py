import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import linregress, logistic

from bench.analysis.censored import censored_line


def points(count):
    random = np.random.default_rng(0)
    x = random.normal(size=count)
    return x, random.logistic(1 + 2 * x, 0.5)


def fit(x, y):
    """Known only as limits below -1 and above 1."""
    return censored_line(x, y.clip(-1, 1), np.sign(y) * (abs(y) > 1))


def test_without_time_outs_the_line_is_near_that_of_least_squares():
    x, y = points(400)
    plain, line = linregress(x, y), censored_line(x, y, np.zeros(len(x)))
    found = line.params[:2] / line.params[2]
    assert found == pytest.approx((plain.intercept, plain.slope), abs=plain.stderr)


def test_time_outs_do_not_flatten_the_line():
    x, y = points(2000)

    def cost(guess):
        scatter = logistic(guess[0] + guess[1] * x, abs(guess[2]))
        return -np.select(
            [y > 1, y < -1], [scatter.logsf(1), scatter.logcdf(-1)], scatter.logpdf(y)
        ).sum()

    line = fit(x, y)
    assert linregress(x, y.clip(-1, 1)).slope < 0.8
    assert line.slope == pytest.approx(2, abs=0.15)
    found = np.array([*line.params[:2], 1]) / line.params[2]
    assert found == pytest.approx(minimize(cost, [0, 1, 1]).x, rel=1e-3)


def test_moves_are_those_of_real_refits():
    x, y = points(300)
    line, groups = fit(x, y), np.arange(300) % 20
    refits = np.array([fit(x[groups != g], y[groups != g]).params for g in range(20)])
    assert line.moves(groups) == pytest.approx(refits - line.params, rel=0.1, abs=0.005)
    assert abs(refits - line.params).max() > 0.04
