"""Drift from random errors that are sent through the network. See docs/method.md, "Probes"."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from encoders.bounds import TooLarge
from encoders.rounding import rounding_error
from networks.arrays import Array, Weights, fan_in
from networks.deadline import Deadline
from networks.network import Network, sources
from networks.rounding import FAILURE_CHANCE, ErrorModel
from prover.relaxation.drift import Drift, Links, is_slopes

PROBES, PROBE_CHANCE = 16, 1e-20
POOLED_PROBES = 24
# Errors that lean one way add up by more than their squares. Outputs allow this many times more.
LEANING = 16


def _least_mean_square(probes: int, chance: float) -> float:
    """The mean square of k standard normal numbers is below t with a chance under (e t)^(k / 2)."""
    return chance ** (2 / probes) / math.e


class Probes:
    """The `effects` of random errors on the tensors that are still to be read, one probe a row.

    An effect is normal, and its deviation is the 2-norm of the coefficients times the errors.
    """

    def __init__(self, network: Network, count: int, seed: int, dtype: type[np.floating]) -> None:
        self.count, self.dtype, self.random = count, dtype, np.random.default_rng(seed)
        self.effects: dict[int, Array] = {}
        self._last_reader = dict.fromkeys(range(len(network.nodes) + 1), math.inf)
        for tensor, node in enumerate(network.nodes, 1):
            self._last_reader |= dict.fromkeys(sources(node), tensor)

    def send(self, tensor: int, links: Links, own: Array) -> None:
        shape = self.count, len(own)
        effect, erring = np.zeros(shape, self.dtype), np.flatnonzero(own)
        noise = self.random.standard_normal((self.count, len(erring)), self.dtype)
        noise *= own[erring].astype(self.dtype)
        effect[:, erring if len(erring) < len(own) else slice(None)] = noise
        for source, link in links.items():
            earlier, link = self.effects[source], link.astype(self.dtype)
            effect += earlier * link if is_slopes(link) else earlier @ link.T
        self.effects = {t: e for t, e in self.effects.items() if self._last_reader[t] > tensor}
        self.effects[tensor] = effect

    def norms(self, tensor: int, chance: float) -> Array:
        """Bounds on the deviations, each of which fails with at most this chance."""
        squares = np.einsum("pn,pn->n", *[self.effects[tensor]] * 2, dtype=float)
        return np.sqrt(squares / self.count / _least_mean_square(self.count, chance))


def probed_totals(
    drift: Drift, network: Network, last: int, deadline: Deadline
) -> Iterator[tuple[int, Array]]:
    """Bounds on the drift for errors of any sign, as Freivalds checks a product."""
    probes, erring, spoilt = Probes(network, PROBES, last, np.float64), 0, rounding_error(0)
    for tensor, (links, own) in enumerate(zip(drift.links[: last + 1], drift.own, strict=False)):
        deadline.check()
        error = _own_rounding(links, probes.effects, len(own))
        probes.send(tensor, links, own)
        erring += int(np.count_nonzero(own))
        with np.errstate(divide="ignore"):
            spoilt = (error[error > 0] / own[error > 0]).max(initial=spoilt)
    # The probes' own rounding is a share `spoilt` of the errors, so also of their bound.
    if not spoilt * math.sqrt(erring / _least_mean_square(PROBES, PROBE_CHANCE)) < 0.4:
        raise TooLarge("the network is too large to follow our own rounding errors through")
    for tensor in probes.effects:
        yield tensor, 2 * math.sqrt(erring) * probes.norms(tensor, PROBE_CHANCE) + 1e-140


def _own_rounding(links: Links, effects: Mapping[int, Array], size: int) -> Array:
    """Slopes are ones and zeros, and a selection has one term, so both are exact."""
    sums = {s: link for s, link in links.items() if not is_slopes(link) and not _selects(link)}
    rate = rounding_error(sum(fan_in(link) + 1 for link in sums.values()))
    terms = (abs(link) @ (rate * np.abs(effects[s]).max(axis=0)) for s, link in sums.items())
    return sum(terms, np.zeros(size))


def _selects(link: Weights) -> bool:
    return isinstance(link, sparse.csr_array) and fan_in(link) == 1 and (link.data == 1).all()


class PooledDrift(Drift):
    """Errors that add in squares. One set of probes goes along with the bounds."""

    def __init__(self, network: Network, errors: ErrorModel) -> None:
        super().__init__(network.input_size, errors)
        self._last = len(network.nodes)
        self._weight, self._probes = errors.weight, Probes(network, POOLED_PROBES, 0, errors.dtype)

    def add(self, links: Links, own: Array, sizes: Links | None = None) -> None:
        super().add(links, own, sizes)
        tensor, total = len(self.own) - 1, self.total[-1]
        self._probes.send(tensor, self.links[-1], self._weight(own))
        if sizes:  # Only a sum compounds the total. The floor is for what underflows in a probe.
            floor = 1 / np.finfo(self._probes.dtype).max ** 0.5
            norms = self._probes.norms(tensor, FAILURE_CHANCE) + floor
            np.fmin(total, norms, out=total)
        if tensor == self._last:
            total *= LEANING

    def add_switches(self, links: Links, reach: Array) -> None:
        """Probes get the size that they measured, or their safety factor would compound."""
        self.add(links, reach * math.sqrt(_least_mean_square(POOLED_PROBES, FAILURE_CHANCE)))
        self.total[-1] += reach

    def refine(self, tensor: int, wanted: Array, enough: Array | float = 0.0) -> None:
        """Each total is already as small as the probes can make it."""
