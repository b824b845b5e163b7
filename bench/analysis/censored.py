"""A straight line through observations, some of which are known only as limits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit
from statsmodels.base.model import GenericLikelihoodModel

LEAST_SCATTER = 0.01  # Without it, points on an exact line would have no best fit.


class CensoredLogistic(GenericLikelihoodModel):
    """y is logistic about a line. `side` is 1 where y is at least the value given, -1 at most.

    Its tails are heavier than the normal's, so instant jobs and hopeless ones pull the line less.
    The parameters are (intercept, slope, 1) / scatter, in which the likelihood is concave.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, side: np.ndarray) -> None:
        super().__init__(y, np.column_stack([np.ones_like(x), x, -y]), hasconst=True)
        self.side, self.exact = side, side == 0

    def _terms(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each log-likelihood, with its derivatives by the residual, less the scatter's part."""
        residuals = self.exog @ params
        beyond, below = self.side * residuals, expit(residuals)
        return (
            np.where(self.exact, log_expit(residuals) + log_expit(-residuals), log_expit(beyond)),
            np.where(self.exact, 1 - 2 * below, self.side * expit(-beyond)),
            np.where(self.exact, -2, -1) * below * (1 - below),
        )

    def loglikeobs(self, params: np.ndarray) -> np.ndarray:
        scatter = np.log(max(params[2], 1e-12)) - (LEAST_SCATTER * params[2]) ** 2 / 2
        return self._terms(params)[0] + self.exact * scatter

    def score_obs(self, params: np.ndarray) -> np.ndarray:
        scores = self._terms(params)[1][:, None] * self.exog
        scores[:, 2] += self.exact * (1 / params[2] - LEAST_SCATTER**2 * params[2])
        return scores

    def hessian_obs(self, params: np.ndarray) -> np.ndarray:
        hessians = np.einsum("i,ij,ik->ijk", self._terms(params)[2], self.exog, self.exog)
        hessians[:, 2, 2] -= self.exact * (params[2] ** -2 + LEAST_SCATTER**2)
        return hessians

    def score(self, params: np.ndarray) -> np.ndarray:
        return self.score_obs(params).sum(axis=0)

    def hessian(self, params: np.ndarray) -> np.ndarray:
        return self.hessian_obs(params).sum(axis=0)


@dataclass(frozen=True)
class Line:
    """`params` are the model's, and each observation has its part of the score and the Hessian."""

    params: np.ndarray
    scores: np.ndarray
    hessians: np.ndarray

    @property
    def slope(self) -> float:
        return self.params[1] / self.params[2]

    def share_below_zero(self, x: np.ndarray) -> np.ndarray:
        return expit(-self.params[0] - self.params[1] * x)

    def moves(self, groups: np.ndarray) -> np.ndarray:
        """Row g is the change in `params` when the observations of group g are left out.

        One Newton step from the full fit stands for each refit, which keeps the cost linear.
        """
        without = self.hessians.sum(axis=0) - _sums(self.hessians, groups)
        inverses = np.linalg.pinv(without, hermitian=True)
        return np.einsum("gij,gj->gi", inverses, _sums(self.scores, groups))

    def pulls(self, groups: np.ndarray) -> np.ndarray:
        """As `moves`, to first order: for groups so few that the fit needs every one of them."""
        count = groups.max() + 1
        inverse = np.linalg.pinv(self.hessians.sum(axis=0), hermitian=True)
        # The line has taken up two of the groups' degrees of freedom.
        return _sums(self.scores, groups) @ inverse * np.sqrt(count / (count - 2))


def _sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def censored_line(x: np.ndarray, y: np.ndarray, side: np.ndarray) -> Line:
    """Needs exact values at two x or more."""
    model = CensoredLogistic(x, y, side)
    start = np.array([y.mean(), 0, 1]) / max(y.std(), LEAST_SCATTER)
    # A fit that fails to settle has large moves, which its caller weighs.
    quietly = {"disp": False, "skip_hessian": True, "warn_convergence": False}
    params = model.fit(start, "minimize", min_method="trust-ncg", **quietly).params
    return Line(params, model.score_obs(params), model.hessian_obs(params))
