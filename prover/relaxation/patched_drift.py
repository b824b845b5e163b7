"""Drift in large convolutional networks. See docs/method.md, "Large convolutional networks"."""

import math
from collections.abc import Iterator
from typing import TypeGuard

import numpy as np

from encoders.bounds import TooLarge
from encoders.rounding import rounding_error
from networks.arrays import Array, Weights, fan_in
from networks.deadline import Deadline
from networks.network import Network, sources
from networks.rounding import ErrorModel
from prover.relaxation.drift import COMPOUNDED, Drift, Links
from prover.relaxation.patched import image_shapes
from prover.relaxation.patches import Patch, neighbours

MOST_COEFFICIENTS = 1e9  # That the backward passes from one tensor may go through.
# Over the real numbers, probes take over from backward passes of more multiply-adds than this.
MOST_EXACT_WORK = 3e10
FEW_ROWS = 128  # That many more open neurons cost less than probes.
# The mean square of k standard normal numbers is below t with a chance under (e t)^(k / 2).
PROBES, PROBE_CHANCE = 16, 1e-20
LEAST_MEAN_SQUARE = PROBE_CHANCE ** (2 / PROBES) / math.e


def _is_slopes(link: Weights) -> TypeGuard[Array]:
    return link.ndim == 1


class PatchedDrift(Drift):
    """Its backward passes stay within receptive fields, and skip the neurons that are off."""

    def __init__(
        self, network: Network, errors: ErrorModel | None, deadline: Deadline, sample: bool
    ) -> None:
        super().__init__(network.input_size, errors)
        self.shapes, self.deadline, self.last = image_shapes(network), deadline, len(network.nodes)
        self._may_probe = sample and not errors
        self._last_reader = dict.fromkeys(range(self.last + 1), self.last + 1)
        for tensor, node in enumerate(network.nodes, 1):
            self._last_reader |= dict.fromkeys(sources(node), tensor)
        self._carried = [self.total[0]]  # Each total as it came through its links.

    def add(self, links: Links, own: Array, sizes: Links | None = None) -> None:
        super().add(links, own, sizes)
        self._carried.append(self.total[-1].copy())

    def refine(self, tensor: int, wanted: Array) -> None:
        total = self.total[tensor]
        rows = np.flatnonzero(wanted & (total > COMPOUNDED * self.own[tensor]))
        if not rows.size:
            return
        weights = sum(link.size for links in self.links[: tensor + 1] for link in links.values())
        if self._may_probe and max(len(rows), FEW_ROWS) * weights > MOST_EXACT_WORK:
            if len(rows) > FEW_ROWS or tensor == self.last:
                self._probe(tensor)
            return
        groups = neighbours(rows, self.shapes.get(tensor, total.shape))
        # A pass's own rounding at a tensor is at most this share of what is carried there.
        error = rounding_error(max(map(len, self.own)) + len(self.own))
        charged = [own + error * each for own, each in zip(self.own, self._carried, strict=True)]
        coefficients = 0
        for done, group in enumerate(groups, 1):
            self.deadline.check()
            weighed = np.zeros(len(group))
            for at, on in self._walk(tensor, Patch(rows[group], group, np.eye(len(group)))):
                weighed += charged[at][on.rows] @ np.abs(on.values)
                coefficients += on.values.size
            total[rows[group]] = np.minimum(total[rows[group]], weighed * (1 + 1e-8))
            if coefficients / done * len(groups) > MOST_COEFFICIENTS:
                raise TooLarge("the network is too large to follow each rounding error through")

    def _walk(self, tensor: int, start: Patch) -> Iterator[tuple[int, Patch]]:
        pending = {tensor: start}
        while pending:
            on = pending.pop(tensor := max(pending))
            yield tensor, on
            for source, link in self.links[tensor].items():
                erring = self.total[source] > 0
                moved = on.scaled(link) if _is_slopes(link) else on.times(link.T, erring)
                pending[source] = pending[source].plus(moved) if source in pending else moved

    def _probe(self, last: int) -> None:
        """Tighten totals from the effects of random errors, as Freivalds checks a product.

        An effect is normal, and its deviation is the 2-norm of the coefficients times the errors.
        """
        random, self.sampled = np.random.default_rng(last), True
        effects: dict[int, Array] = {}  # One probe a row.
        erring, spoilt = 0, rounding_error(0)
        for tensor, own in enumerate(self.own[: last + 1]):
            self.deadline.check()
            links, error = self.links[tensor], np.zeros(len(own))
            rate = rounding_error(
                sum(fan_in(link) + 1 for link in links.values() if link.ndim == 2)
            )
            effect = (random.standard_normal if own.any() else np.zeros)((PROBES, len(own)))
            effect *= own
            for source, link in links.items():
                if _is_slopes(link):  # Ones and zeros, which are exact.
                    effect += link * effects[source]
                else:
                    effect += effects[source] @ link.T
                    error += abs(link) @ (rate * np.abs(effects[source]).max(axis=0))
            effects[tensor], erring = effect, erring + int(np.count_nonzero(own))
            effects = {t: each for t, each in effects.items() if self._last_reader[t] > tensor}
            with np.errstate(divide="ignore"):
                spoilt = (error[error > 0] / own[error > 0]).max(initial=spoilt)
        # The probes' own rounding is a share `spoilt` of the errors, so also of their bound.
        factor = math.sqrt(erring / LEAST_MEAN_SQUARE)
        if not factor * spoilt < 0.4:
            raise TooLarge("the network is too large to follow our own rounding errors through")
        for tensor, effect in effects.items():
            bound = 2 * factor * np.sqrt(np.square(effect).mean(axis=0)) + 1e-140
            np.minimum(self.total[tensor], bound, out=self.total[tensor])


def drift_in(
    network: Network, errors: ErrorModel | None, deadline: Deadline, sample: bool = False
) -> Drift:
    if image_shapes(network):
        return PatchedDrift(network, errors, deadline, sample)
    return Drift(network.input_size, errors)
