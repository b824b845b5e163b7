"""The one encoder: a network with one output z, an input set and bounds, to a `Milp`."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from encoders.bounds import Bounds, check_size
from encoders.enclosure import enclose
from encoders.expression import Expression
from encoders.influence import Influence
from encoders.margins import balancing_factors, undecided
from encoders.milp import Milp
from encoders.rows.interface import Kind, Neurons
from networks.arrays import Array
from networks.composition import chain
from networks.deadline import Deadline
from networks.formula import atoms
from networks.input_set import InputSet
from networks.network import Affine, Max, Network, Relu, Smooth, unsupported
from networks.query import Query

# Five times the loosest feasibility tolerance of the three solvers.
RELATIVE_MARGIN = 5e-6
# Cuts can err by more than that: CBC's by 3e-5 of the scale. A minimum below this is a close call.
CLOSE_CALL = 1e-4
DUAL_TOLERANCE = 1e-7  # Solvers may take a smaller cost for zero.
# Solvers' tolerances are absolute, so an objective outside this range is rescaled.
COMFORTABLE_SCALES = (1.0, 1e4)
# Past this, M times the integrality tolerance exceeds 1, and a binary no longer switches anything.
LARGEST_TRUSTED_M = 1e6


@dataclass(frozen=True, eq=False)
class Encoding:
    """The minimum of `milp` is the least z, or has its sign where atoms were left out or shrunk.

    Solvers get the objective divided by `unit`. Their bound proves the property if it reaches
    `cutoff`, unless `distrust` gives a reason not to; below `close_call` it must be confirmed.
    `known` is a solution of the model. It holds the margins at `atoms`, times their `factors`.
    """

    milp: Milp
    known: Array
    unit: float
    cutoff: float
    close_call: float
    unstable: int
    big_m: float
    distrust: str | None
    omitted_bound: float = math.inf  # The least bound on the atoms that were left out.
    atoms: Array = field(default_factory=lambda: np.zeros(0, int))
    factors: Array = field(default_factory=lambda: np.ones(0))

    @property
    def least_factor(self) -> float:
        return float(self.factors.min(initial=1.0))

    def bound_on_z(self, bound: float) -> float:
        """What a lower bound on the objective says about the atoms that the model holds."""
        return min(bound, bound / self.least_factor)


def encode_query(
    query: Query, bounds: Bounds, kind: type[Kind], minimise: bool, deadline: Deadline
) -> Encoding:
    """Encode a query, given bounds on the tensors of its margins."""
    lower, upper = bounds.lower[-1], bounds.upper[-1]
    verbatim = minimise or kind.literal
    formula, omitted_bound = (
        (query.formula, math.inf) if verbatim else undecided(query, lower, upper)
    )
    used = np.unique([query.positions[atom] for atom in atoms(formula)])
    factors, network = np.ones(len(lower)), query.margins
    check_size(lower[used], upper[used])
    if not verbatim:
        factors[used] = balancing_factors(np.maximum(upper - lower, query.clearance)[used])
    if factors.min() < 1:
        shrink = Affine({0: sparse.diags_array(factors, format="csr")}, np.zeros(len(factors)))
        network = chain(network, Network(len(factors), (shrink,)))
    network = chain(network, query.max_layers([formula]))
    encoder = Encoder(network, query.input_set, bounds.extended(network), kind, query.focus)
    encoding = encoder.encode(float((factors * query.clearance)[used].max()), deadline)
    return replace(encoding, omitted_bound=omitted_bound, atoms=used, factors=factors[used])


class Encoder:
    def __init__(
        self,
        network: Network,
        box: InputSet,
        bounds: Bounds,
        kind: type[Kind],
        focus: tuple[Array, ...] = (),
        both_ways: bool = False,
    ) -> None:
        check_size(np.concatenate(bounds.lower), np.concatenate(bounds.upper))
        self.network, self.box, self.bounds = network, box, bounds
        self.rows = kind(network, bounds)
        self.builder, self.plain = self.rows.builder, not kind.rescaled
        self.influence = Influence.of(network, bounds, both_ways)
        self.known = network.activations(box.anchor)
        self.focus = [network.activations(point) for point in focus]
        self.unstable, self.big_m = 0, 0.0

    def layers(self, deadline: Deadline) -> list[Expression]:
        """Add the columns and rows of every node. Returns each tensor in terms of the columns."""
        values = [self._inputs()]
        for tensor, node in enumerate(self.network.nodes, 1):
            deadline.check()
            match node:
                case Affine():
                    values.append(Expression.of_affine(node, values))
                case Relu():
                    values.append(self._relu(tensor, self._neurons(values, node.source)))
                case Max():
                    values.append(self._max(node, tensor, self._neurons(values, node.source)))
                case Smooth():
                    values.append(self._smooth(node, tensor, self._neurons(values, node.source)))
                case _:
                    raise unsupported(node)
        self.rows.strengthen(values[-1].take(np.arange(1)), deadline)
        self.big_m = max(self.big_m, self.rows.big_m)
        return values

    def encode(self, least_margin: float, deadline: Deadline) -> Encoding:
        values = self.layers(deadline)
        if not self.builder.known.size:  # Solvers and their readers refuse a model with no column.
            self.builder.add_columns(np.zeros(1), 0, 0)
        milp = self.builder.build(values[-1], values[0])
        # However narrow a neuron's range is, an unscaled row is held to an absolute tolerance,
        # and cuts derived from it err in proportion to M.
        scale = self._scale(1.0 if self.plain else 0.0)
        widest_scale = self._scale(self.big_m) if self.plain else scale
        low, high = COMFORTABLE_SCALES
        unit = 1.0 if low <= scale <= high else 2.0 ** (math.frexp(scale)[1] - 1)
        cutoff = max(RELATIVE_MARGIN * scale, least_margin) + float(values[-1].slack[0])
        cutoff += self._overlooked(unit)
        known = self.builder.known
        error = abs(milp.objective @ known + milp.offset - self.known[-1][0])
        distrust = self.distrust(milp, error <= cutoff)
        close_call = max(CLOSE_CALL * widest_scale, 2 * cutoff)
        return Encoding(milp, known, unit, cutoff, close_call, self.unstable, self.big_m, distrust)

    def _inputs(self) -> Expression:
        box, builder = self.box, self.builder
        whole = box.constraints.integral if box.constraints else np.zeros(box.lower.size, bool)
        unscaled = np.flatnonzero(whole | self.plain)
        scaled = np.flatnonzero(~(whole | self.plain) & (box.upper > box.lower))
        fixed = box.lower.copy()
        fixed[unscaled] = fixed[scaled] = 0
        limits = np.stack([box.anchor, box.lower, box.upper])
        known, lower, upper = limits[:, unscaled]
        columns = builder.add_columns(known, lower, upper, whole[unscaled])
        inputs = columns.placed(unscaled, len(fixed))
        inputs += builder.add_scaled_columns(*limits[:, scaled]).placed(scaled, len(fixed))
        inputs = inputs.shifted(fixed)
        if rows := box.constraints:
            builder.add_rows(inputs.times(rows.matrix), rows.lower, rows.upper)
        return inputs

    def _neurons(self, values: list[Expression], tensor: int) -> Neurons:
        lower, upper = self.bounds.lower[tensor], self.bounds.upper[tensor]
        return Neurons(values[tensor], self.known[tensor], lower, upper)

    def _relu(self, tensor: int, a: Neurons) -> Expression:
        rewarded, size = self.influence.rewarded[tensor], len(a.known)
        alive = (self.influence.needed[tensor] | self.rows.literal) & (a.upper > 0)
        rows, active = np.flatnonzero(alive & (a.lower < 0)), np.flatnonzero(alive & (a.lower >= 0))
        self.unstable += len(rows)
        self.big_m = float(np.maximum(-a.lower, a.upper)[rows].max(initial=self.big_m))
        if self.rows.literal:
            return self.rows.relu(a, rewarded)
        outputs = self.rows.relu(a.take(rows), rewarded[rows]).placed(rows, size)
        # Active ReLUs are substituted away: solvers are faster on fewer, denser rows.
        return outputs + a.value.take(active).placed(active, size) if active.size else outputs

    def _smooth(self, node: Smooth, tensor: int, a: Neurons) -> Expression:
        rows = np.flatnonzero(self.influence.needed[tensor])
        focus = [values[node.source][rows] for values in self.focus]
        return enclose(self.rows, node.curve, a.take(rows), focus).placed(rows, len(a.known))

    def _max(self, node: Max, tensor: int, a: Neurons) -> Expression:
        needed, rewarded = self.influence.needed, self.influence.rewarded[tensor]
        size = len(node.groups)
        if self.rows.literal:
            pairs = np.unique(np.arange(size)[:, None] * len(a.known) + node.groups)
            group, members = np.divmod(pairs, len(a.known))
            return self.rows.maximum(a.take(members), group, rewarded)
        contending = self.bounds.contenders(node, needed[node.source]) & needed[tensor][:, None]
        counts = contending.sum(axis=1)
        settled, contested = np.flatnonzero(counts == 1), np.flatnonzero(counts > 1)
        outputs = a.value.take(node.groups[settled][contending[settled]]).placed(settled, size)
        if not contested.size:
            return outputs
        members = node.groups[contested][contending[contested]]
        group = np.nonzero(contending[contested])[0]
        maxima = self.rows.maximum(a.take(members), group, rewarded[contested])
        return outputs + maxima.placed(contested, size)

    def _scale(self, least_width: float) -> float:
        """The most that z moves when one column or row moves through its range."""
        tensors = zip(self.influence.gains, self.bounds.lower, self.bounds.upper, strict=True)
        return max(
            float((g * np.maximum(high - low, least_width)).max()) for g, low, high in tensors
        )

    def _overlooked(self, unit: float) -> float:
        """How far z can move through columns whose costs a solver may take for zero."""
        total = 0.0
        for tensor, node in enumerate((None, *self.network.nodes)):
            if not isinstance(node, Affine):
                gains = self.influence.gains[tensor]
                effects = gains * (self.bounds.upper[tensor] - self.bounds.lower[tensor])
                costs = gains if self.plain else effects
                total += effects[costs < DUAL_TOLERANCE * unit].sum()
        return float(total)

    def distrust(self, milp: Milp, matches: bool) -> str | None:
        """`matches` says whether the objective is right at the known input."""
        if self.plain and self.big_m > LARGEST_TRUSTED_M:
            return f"M = {self.big_m:.3g} is too large for a solver's tolerances"
        if not (matches and milp.infeasibility(self.builder.known) <= 1e-6):
            return "rounding keeps the model from reproducing the network at a known input"
        return None
