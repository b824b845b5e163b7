"""Drift in large convolutional networks. See docs/method.md, "Large convolutional networks"."""

import numpy as np

from encoders.bounds import TooLarge
from encoders.rounding import rounding_error
from networks.arrays import Array
from networks.deadline import Deadline
from networks.network import Network
from networks.rounding import ErrorModel
from prover.relaxation.drift import Drift, Links, is_slopes
from prover.relaxation.patched import image_shapes
from prover.relaxation.patches import Patch, neighbours
from prover.relaxation.probes import PooledDrift, probed_totals

MOST_COEFFICIENTS = 1e9  # That the backward passes from one tensor may go through.
# Over the real numbers, probes take over from backward passes of more multiply-adds than this.
MOST_EXACT_WORK = 3e10
# A pass ends for a row once the rest adds this share, and for such rows if they are this share.
NEGLECTED, WORTH_DROPPING = 0.3, 0.15
FEW_ROWS = 128  # That many more open neurons cost less than probes.


class PatchedDrift(Drift):
    """Its backward passes stay within receptive fields, and skip the neurons that are off."""

    def __init__(
        self, network: Network, errors: ErrorModel | None, deadline: Deadline, sample: bool
    ) -> None:
        super().__init__(network.input_size, errors)
        self.shapes, self.deadline, self.last = image_shapes(network), deadline, len(network.nodes)
        self.network, self._may_probe = network, sample and not errors
        self._carried = [self.total[0]]  # Each total as it came through its links.

    def add(self, links: Links, own: Array, sizes: Links | None = None) -> None:
        super().add(links, own, sizes)
        self._carried.append(self.total[-1].copy())

    def refine(self, tensor: int, wanted: Array, enough: Array | float = 0.0) -> None:
        total = self.total[tensor]
        rows = self._compounded(tensor, wanted, enough)
        if not rows.size:
            return
        weights = sum(link.size for links in self.links[: tensor + 1] for link in links.values())
        if self._may_probe and max(len(rows), FEW_ROWS) * weights > MOST_EXACT_WORK:
            if len(rows) > FEW_ROWS or tensor == self.last:
                self.sampled = True
                for reached, bound in probed_totals(self, self.network, tensor, self.deadline):
                    np.minimum(self.total[reached], bound, out=self.total[reached])
            return
        groups = neighbours(rows, self.shapes.get(tensor, total.shape))
        # A pass's own rounding at a tensor is at most this share of what is carried there.
        error = rounding_error(max(map(len, self.own)) + len(self.own))
        charged = [own + error * each for own, each in zip(self.own, self._carried, strict=True)]
        enough, coefficients = np.broadcast_to(enough, total.shape), 0
        for done, group in enumerate(groups, 1):
            self.deadline.check()
            weighed, visited = self._weigh(tensor, rows[group], enough[rows[group]], charged)
            coefficients += visited
            total[rows[group]] = np.minimum(total[rows[group]], weighed * (1 + 1e-8))
            if coefficients / done * len(groups) > MOST_COEFFICIENTS:
                raise TooLarge("the network is too large to follow each rounding error through")

    def _weigh(
        self, tensor: int, rows: Array, enough: Array, charged: list[Array]
    ) -> tuple[Array, int]:
        """The rows' drift, and how many coefficients that took.

        Where one tensor is left pending, its total may stand in for all earlier errors.
        """
        weighed, visited = np.zeros(len(rows)), 0
        pending = {tensor: Patch(rows, np.arange(len(rows)), np.eye(len(rows)))}
        while pending:
            on = pending.pop(tensor := max(pending))
            visited += on.values.size
            errors = np.array([charged[tensor][on.rows], self.total[tensor][on.rows]])
            own, rest = errors @ abs(on.values)
            so_far = weighed[on.columns]
            ends = (so_far + rest <= enough[on.columns]) | (rest <= NEGLECTED * so_far)
            if pending or ends.mean() < WORTH_DROPPING:
                ends[:] = False
            weighed[on.columns] += np.where(ends, rest, own)
            if ends.all():
                break
            if ends.any():
                on = Patch(on.rows, on.columns[~ends], on.values.compress(~ends, axis=1))
            for source, link in self.links[tensor].items():
                erring = self.total[source] > 0
                moved = on.scaled(link) if is_slopes(link) else on.times(link.T, erring)
                pending[source] = pending[source].plus(moved) if source in pending else moved
        return weighed, visited


def drift_in(
    network: Network, errors: ErrorModel | None, deadline: Deadline, sample: bool = False
) -> Drift:
    if errors and errors.pooled:
        return PooledDrift(network, errors)
    if image_shapes(network):
        return PatchedDrift(network, errors, deadline, sample)
    return Drift(network.input_size, errors)
