"""Bound a network tensor by tensor, building its reduced form on the way."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from encoders.bounds import Bounds, check_size
from encoders.expression import Expression, power_of_two_above
from encoders.rounding import rounding_error
from networks.arrays import Array, Matrix, dense, unrolled
from networks.deadline import NEVER, Deadline
from networks.network import Affine, Max, Network, Node, Relu, Smooth, sources, unsupported
from networks.rounding import ErrorModel
from prover.relaxation.curved import Curved
from prover.relaxation.drift import selection
from prover.relaxation.patched import Patched, Patcher, image_shapes
from prover.relaxation.patched_drift import drift_in
from prover.relaxation.reduced import WIDE_INPUT, Reduced

# Bounds an expression over a reduced network on a domain. It may return infinite bounds.
Tightener: TypeAlias = Callable[[Reduced, Array, Array, Expression], tuple[Array, Array]]

# Slack compounds from layer to layer. An active ReLU with more than this share is kept as a
# neuron, which stops that.
MOST_SLACK = 1e-9
# With patches, drift below this share of an entry's range is not worth a backward pass.
HARMLESS_DRIFT = 1e-3
# With patches, a ReLU that is open by this share of the largest is faint. Flat images have many.
FAINT = 1e-11
MOST_RELIEVED = 3000


@dataclass(frozen=True, eq=False)
class Kept:
    """The `rows` of tensor `source` that, divided by `scale`, are these reduced `neurons`."""

    source: int
    rows: Array
    scale: Array
    neurons: slice


class Propagation:
    """Bounds on every tensor of `network` over a box, with each tightener applied in turn.

    The outputs are `self.outputs`, an expression over `self.reduced` on the domain from
    `self.lower` to `self.upper`. `self.box` writes the network's inputs in the reduced inputs.
    `earlier` are bounds to start from. `for_hidden` are further tighteners that outputs do not get.
    With `errors`, all of it holds for the network as it runs. A caller that allows `sample` must
    report `self.drift.sampled`. See docs/method.md, "The reduced network".
    """

    def __init__(
        self,
        network: Network,
        lower: Array,
        upper: Array,
        tighteners: Sequence[Tightener],
        earlier: Bounds | None = None,
        for_hidden: Sequence[Tightener] = (),
        errors: ErrorModel | None = None,
        deadline: Deadline = NEVER,
        sample: bool = False,
    ) -> None:
        check_size(lower, upper)
        self.network, self.tighteners = network, [*tighteners, *for_hidden]
        self.box = box_expression(lower, upper)
        inputs = self.box.matrix.shape[1]
        self.reduced = Reduced.of_inputs(inputs)
        self.lower, self.upper = -np.ones(inputs), np.ones(inputs)
        self.bounds = Bounds([lower.copy()], [upper.copy()])
        self.drift, shapes = drift_in(network, errors, deadline, sample), image_shapes(network)
        self._patcher = Patcher(shapes) if shapes else None
        self.kept: dict[int, Kept] = {}  # By the tensor of their ReLU.

        earlier = earlier or self.bounds.extended(network, errors)
        self._needed = earlier.needed(network)
        self._earlier, self._expressions = earlier, {0: self._held(0, self.box)}
        self._readers: dict[int, list[int]] = defaultdict(list)
        for tensor, node in enumerate(network.nodes, 1):
            for source in sources(node):
                self._readers[source].append(tensor)
        for tensor, node in enumerate(network.nodes, 1):
            deadline.check()
            self._expressions[tensor] = self._express(tensor, node)
            if not isinstance(node, Affine):
                self._bound(tensor, self.drift.own[-1] if isinstance(node, Smooth) else 0.0)
            for source in sources(node):
                if self._readers[source][-1] == tensor:
                    del self._expressions[source]
        self.tighteners, last = list(tighteners), len(network.nodes)
        self.outputs = self._as_run(last, self._needed[last])
        if self._patcher:
            self.outputs = self.outputs.take(np.arange(network.output_size))
        self._tighten(self.outputs, self.bounds.lower[-1], self.bounds.upper[-1], self._needed[-1])
        del self._expressions, self._earlier

    def tighten_outputs(self, tightener: Tightener, wanted: Array) -> None:
        self.tighteners = [tightener]
        self._tighten_further(self.outputs, *self.bounds.of(-1), wanted)

    def _bound(self, tensor: int, error: Array | float) -> None:
        self.bounds.append(self.network.nodes[tensor - 1], error)
        np.fmax(self.bounds.lower[-1], self._earlier.lower[tensor], out=self.bounds.lower[-1])
        np.fmin(self.bounds.upper[-1], self._earlier.upper[tensor], out=self.bounds.upper[-1])

    def _held(self, tensor: int, value: Expression) -> Expression:
        return self._patcher(tensor, value) if self._patcher else value

    def _express(self, tensor: int, node: Node) -> Expression:
        """The tensor, but for its drift."""
        match node:
            case Affine():
                return self._affine(tensor, node)
            case Relu():
                source, first = node.source, self.reduced.neurons
                lower, upper = self.bounds.lower[source], self.bounds.upper[source]
                wanted = self._needed[tensor] & self._needed[source]
                value, exact = self._with_signs(source, wanted), self._expressions[source]
                outputs, passing, rows, scale = self._relu(value, exact, lower, upper, wanted)
                self.drift.add_switches({source: passing}, outputs.slack)
                self.kept[tensor] = Kept(source, rows, scale, slice(first, self.reduced.neurons))
                return _joined(exact, passing, self._held(tensor, outputs.loosened(-outputs.slack)))
            case Max():
                output, carrying = self._max(node, self._needed[tensor])
                moved = output.slack * bool(self.drift.errors or self._patcher)
                self.drift.add_switches({node.source: carrying}, moved)
                return self._held(tensor, output.loosened(-moved))
            case Smooth():
                return self._held(tensor, self._smooth(node, self._needed[tensor]))
            case _:
                raise unsupported(node)

    def _affine(self, tensor: int, node: Affine) -> Expression:
        error = self.drift.error_of(node, self.bounds.of) + np.zeros(len(node.bias))
        self._bound(tensor, error)
        if not self._patcher:
            self.drift.add(node.terms, error, node.absolute)
            return Expression.of_affine(node, self._expressions)
        readers = [self.network.nodes[reader - 1] for reader in self._readers[tensor]]
        if readers and all(isinstance(reader, Relu) for reader in readers):
            self._needed[tensor] &= self.bounds.upper[tensor] > 0
        value = Patched.of_wanted(node, self._expressions, self._needed[tensor])
        # As drift, our own rounding need not compound.
        self.drift.add(node.terms, error + value.slack, node.absolute)
        return value.loosened(-value.slack)

    def _with_signs(self, tensor: int, wanted: Array) -> Expression:
        """With its drift as slack, bounded until each wanted sign is known.

        The drift is dear to refine, so that is left for the entries that will become neurons.
        """
        value, drift = self._expressions[tensor], self.drift.total[tensor]
        lower, upper = self.bounds.of(tensor)
        least, most = lower - drift, upper + drift

        def still_open() -> Array:
            np.fmax(lower, least - drift, out=lower)
            np.fmin(upper, most + drift, out=upper)
            return wanted & (lower < 0) & (upper > 0)

        self._tighten_cheaply(value, least, most, wanted)
        self._tighten_further(value, least, most, still_open())
        loose = wanted & (upper > 0) & _has_much_slack(value) & (self._patcher is None)
        self._refine(tensor, still_open() | loose, least, most)
        still_open()
        check_size(lower[wanted], upper[wanted])
        return value.loosened(drift)

    def _as_run(self, tensor: int, wanted: Array) -> Expression:
        """With its drift as slack."""
        value, drift = self._expressions[tensor], self.drift.total[tensor]
        lower, upper = self.bounds.of(tensor)
        if self._patcher:
            self._tighten_cheaply(value.loosened(drift), lower, upper, wanted)
        if self.drift.sampled and tensor == len(self.network.nodes):
            wanted = wanted & (lower <= drift)  # More probes would cost much, and prove no more.
        self._refine(tensor, wanted, lower / 10, upper / 10)  # These bounds are still loose.
        return value.loosened(drift)

    def _refine(self, tensor: int, wanted: Array, lower: Array, upper: Array) -> None:
        if self.drift.links[tensor]:
            clear = np.maximum(lower, -upper) / 2  # With that much drift, the sign is still known.
            enough = np.maximum(clear, HARMLESS_DRIFT * (upper - lower)) if self._patcher else 0.0
            self.drift.refine(tensor, wanted, enough)

    @property
    def has_relief(self) -> bool:
        """It takes memory in the square of the neurons, and backward passes without patches."""
        is_small = self.reduced.neurons <= MOST_RELIEVED and not self._patcher
        return bool(self.drift.errors) and is_small

    @cached_property
    def hidden_relief(self) -> Array:
        """The `relief` of each reduced neuron. Those that come from a maximum get none."""
        relief = np.zeros((self.reduced.neurons, self.reduced.neurons))
        for kept in self.kept.values():
            relief[kept.neurons] = self.relief(kept.source, kept.rows) / kept.scale[:, None]
        return relief

    def relief(self, tensor: int, rows: Array) -> Array:
        """How fast the drift of these rows falls as the outputs of the reduced neurons do."""
        relief = np.zeros((len(rows), self.reduced.neurons))
        for reached, on in self.drift.coefficients(tensor, rows):
            node = self.network.nodes[reached - 1] if reached else None
            if isinstance(node, Affine) and node.rounding and (errors := self.drift.errors):
                rate = 0.0 if errors.assumes(node.rounding) else errors.rate(node.rounding)
                for source in node.terms.keys() & self.kept.keys():
                    kept = self.kept[source]
                    sizes = dense(abs(on) @ abs(unrolled(node.terms[source])[:, kept.rows]))
                    relief[:, kept.neurons] += rate * sizes * kept.scale
        return relief

    def _tighten(
        self, value: Expression, lower: Array, upper: Array, wanted: Array, every: bool = False
    ) -> None:
        """Improve the wanted bounds in place: `every` one, or each until its sign is known."""
        self._tighten_cheaply(value, lower, upper, wanted)
        self._tighten_further(value, lower, upper, wanted, every)

    def _tighten_further(
        self, value: Expression, lower: Array, upper: Array, wanted: Array, every: bool = False
    ) -> None:
        check_size(lower[wanted], upper[wanted])
        for tightener in self.tighteners:
            rows = np.flatnonzero(wanted & ((lower < 0) & (upper > 0) | every & (lower < upper)))
            # Those nearest to a known sign come first, for tighteners that run out of budget.
            rows = rows[
                np.argsort(-np.abs(upper + lower)[rows] / (upper - lower)[rows], kind="stable")
            ]
            if rows.size:
                low, high = tightener(self.reduced, self.lower, self.upper, value.take(rows))
                lower[rows], upper[rows] = np.fmax(lower[rows], low), np.fmin(upper[rows], high)

    def _tighten_cheaply(
        self, value: Expression, lower: Array, upper: Array, wanted: Array
    ) -> None:
        low, high = value.interval(*self.reduced.ranges(self.lower, self.upper))
        np.fmax(lower, low, out=lower, where=wanted)
        np.fmin(upper, high, out=upper, where=wanted)

    def _relu(
        self, value: Expression, exact: Expression, lower: Array, upper: Array, needed: Array
    ) -> tuple[Expression, Array, Array, Array]:
        """The new neurons' outputs, a one where `exact` passes, and their rows and scales."""
        room = FAINT * self.bounds.lower[-1].max(initial=0) if self._patcher else 0.0
        if self.drift.errors and self.drift.errors.pooled:
            room = room + 1.1 * value.slack
        # A faint neuron stays on its larger side, and what the other could add becomes slack.
        reach = np.where(needed, np.minimum(upper, -lower).clip(0), 0)
        is_open = reach > room
        alive, faint = needed & (is_open | (upper > -lower)), np.where(is_open, 0, reach)
        kept = alive & (is_open | _has_much_slack(exact))
        if kept.any() and self._is_bottleneck(alive):
            kept = alive
        rows = np.flatnonzero(kept)
        scale = power_of_two_above(np.maximum(-lower[rows], upper[rows]))
        outputs = Expression.of_variables(rows, self.reduced.variables, scale, np.zeros(len(kept)))
        self.reduced = self.reduced.with_layer(value.take(rows).scaled(1 / scale))
        self.lower = np.append(self.lower, lower[rows] / scale)
        self.upper = np.append(self.upper, upper[rows] / scale)
        passing = (alive & ~kept).astype(float)
        return outputs.loosened(faint), passing, rows, scale

    def _is_bottleneck(self, alive: Array) -> bool:
        """Whether to keep a first layer whole, so that later neurons need no weights on inputs."""
        inputs, relus = self.reduced.inputs, self.network.relu_count
        is_first = not self.reduced.neurons and not self._patcher and relus > 2 * len(alive)
        return is_first and inputs >= max(WIDE_INPUT, 4 * int(alive.sum()))

    def _smooth(self, node: Smooth, needed: Array) -> Expression:
        """An entry that reads no variable is a constant. The others become neurons."""
        value = self._as_run(node.source, needed)
        lower, upper = self.bounds.of(node.source)
        varies = needed & (value.absolute_times(np.ones(value.matrix.shape[1])) > 0)
        self._tighten_cheaply(value, lower, upper, needed)
        varies &= np.ptp(node.curve.offsets(lower, upper, 0.0), axis=0) > node.negligible
        self._tighten(value, lower, upper, varies, every=True)
        least, most = (np.where(needed, side, 0) for side in node.curve.offsets(lower, upper, 0.0))
        check_size(least, most)
        error = self.drift.error_of(node, self.bounds.of)
        self.drift.add({}, error + ~varies * (most - least) / 2)

        rows = np.flatnonzero(varies)
        scale = power_of_two_above(np.maximum(-lower[rows], upper[rows]))
        height = power_of_two_above(np.maximum(-least[rows], most[rows]))
        constants = ~varies * (most + least) / 2
        outputs = Expression.of_variables(rows, self.reduced.variables, height, constants)
        layer = value.take(rows).scaled(1 / scale)
        self.reduced = self.reduced.with_layer(layer, Curved(node.curve, scale, height))
        self.lower = np.append(self.lower, lower[rows] / scale)
        self.upper = np.append(self.upper, upper[rows] / scale)
        return outputs

    def _max(self, node: Max, needed: Array) -> tuple[Expression, Matrix]:
        """A knockout between the contenders of each group: max(a, b) = a + relu(b - a).

        The matrix selects the source whose drift each winner carries.
        """
        among, drift = self._needed[node.source], self.drift.total[node.source]
        source = self._as_run(node.source, among)
        lower, upper = self.bounds.lower[node.source], self.bounds.upper[node.source]
        self._tighten_cheaply(source, lower, upper, among)
        if self.tighteners:
            rows = np.flatnonzero(among)
            low, high = self.tighteners[0](self.reduced, self.lower, self.upper, source.take(rows))
            lower[rows], upper[rows] = np.fmax(lower[rows], low), np.fmin(upper[rows], high)
        playing = self.bounds.contenders(node, among) & needed[:, None]
        playing[~playing.any(axis=1), 0] = True
        group, members = np.nonzero(playing)[0], node.groups[playing]
        value = self._expressions[node.source].take(members)
        lower, upper = lower[members], upper[members]
        while len(group) > len(node.groups):
            first = np.flatnonzero((np.arange(len(group)) - np.searchsorted(group, group)) % 2 == 0)
            paired = np.append(group, -1)[first + 1] == group[first]
            second = first + paired
            gap = value.take(second) - value.take(first)
            least = np.nextafter(lower[second] - upper[first], -np.inf)
            most = np.nextafter(upper[second] - lower[first], np.inf)
            as_run = gap.loosened(drift[members[first]] + drift[members[second]])
            self._tighten(as_run, least, most, paired)
            outputs, passing, *_ = self._relu(as_run, gap, least, most, paired)
            value = value.take(first) + _joined(gap, passing, outputs)
            lower, upper = (np.maximum(side[first], side[second]) for side in (lower, upper))
            group, members = group[first], members[np.where(passing, second, first)]
        return value, selection(members, len(drift))


def _has_much_slack(value: Expression) -> Array:
    """Such an entry becomes a neuron even if its sign is known, so that its slack stops growing."""
    return value.slack > MOST_SLACK * value.size


def _joined(value: Expression, passing: Array, outputs: Expression) -> Expression:
    return value.scaled(passing) + outputs if passing.any() else outputs


def box_expression(lower: Array, upper: Array) -> Expression:
    """Inputs that are fixed get no variable."""
    free = np.flatnonzero(upper > lower)
    box = Expression.of_variables(free, 0, (upper - lower)[free] / 2, (upper + lower) / 2)
    return Expression(box.matrix, box.offset, rounding_error(0) * box.size)
