"""Which bound on rounding a proof can afford. See docs/method.md, "Choosing the bound"."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from encoders.bounds import Bounds, Overflow, own_error
from networks.arrays import Array
from networks.as_run import as_run
from networks.composition import chain
from networks.deadline import Deadline
from networks.formula import FALSE
from networks.gradients import backpropagate
from networks.network import Affine, Network
from networks.property import Property
from networks.query import Query
from networks.rounding import ErrorModel
from prover.options import Options
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.drift import allowance
from prover.relaxation.patched import image_shapes
from prover.relaxation.patched_drift import drift_in
from prover.relaxation.propagation import Propagation

if TYPE_CHECKING:
    from encoders.encode import Encoding

# The questions to try, in order. None is the one over the real numbers.
Ladder: TypeAlias = list[ErrorModel | None]

# While a smaller bound is left to try, a proof spends at most this share of z on rounding.
AFFORDABLE_SHARE = 0.25
NEGLIGIBLE_SHARE = 1e-3
# ReLUs times weights. For the worst case, most ReLUs of a deep network need a backward pass.
MOST_WORST_CASE_WORK = 1e14


def asked(prop: Property, options: Options) -> str:
    return "real" if prop.real else options.arithmetic


def ladder(network: Network, prop: Property, options: Options) -> Ladder:
    if asked(prop, options) == "real":
        return [None]
    worst, probable = ErrorModel(network.dtype), ErrorModel(network.dtype, probabilistic=True)
    if image_shapes(network):
        pooled = replace(probable, pooled=True)
        is_huge = network.relu_count * network.parameter_count > MOST_WORST_CASE_WORK
        return [pooled, None] if is_huge else [worst, pooled, None]
    roundings = (node.rounding for node in as_run(network).nodes if isinstance(node, Affine))
    has_long_sums = any(probable.assumes(each) for each in roundings if each)
    return [worst, probable, None] if has_long_sums else [worst, None]


def affordable_share(rest: Ladder) -> float:
    """Of z, given what is left of the ladder."""
    return AFFORDABLE_SHARE if rest and rest[0] else 1.0


@np.errstate(all="ignore")
def allowance_at(query: Query, point: Array) -> float:
    """To first order, how far rounding can move z at one point. It guides, and proves nothing."""
    network = chain(query.margins, query.z_layers)
    values, total = network.activations(point[None]), 0.0
    power = 2 if query.errors and query.errors.pooled else 1
    for tensor, gradient in backpropagate(network, values, np.ones((1, 1))):
        if tensor:
            error = own_error(
                network.nodes[tensor - 1], lambda t: (values[t][0],) * 2, query.errors
            )
            total += ((abs(gradient[0]) * error) ** power).sum()
    return math.inf if math.isnan(total) else float(total) ** (1 / power)


def with_allowance(query: Query, bounds: Bounds, deadline: Deadline) -> Query:
    """For a proof that rests on these bounds, or on a model built from them."""
    if not query.errors:
        return query
    margins, box = query.margins, query.input_set
    drift = partial(drift_in, margins, query.errors, deadline)
    try:
        allowed = replace(query, allowance=allowance(margins, bounds, drift()))
        if leaves_room(allowed, NEGLIGIBLE_SHARE) or allowed.still_open(bounds.lower[-1]) == FALSE:
            return allowed
    except Overflow:
        pass
    # Loose bounds overstate both the values and the number of ReLUs that an error can switch.
    tighteners = [BackSubstitution(0, deadline)]
    tighter = Propagation(margins, box.lower, box.upper, tighteners, bounds, deadline=deadline)
    return replace(query, allowance=allowance(margins, tighter.bounds, drift()))


def leaves_room(query: Query, share: float) -> bool:
    """Whether the allowance is at most this share of z at one input."""
    return bool(query.z(query.margins(query.input_set.anchor) - query.allowance / share) > 0)


def with_cutoff_raised(encoding: "Encoding", query: Query) -> "Encoding":
    """The same model, whose bound must also clear the query's allowance."""
    allowances = np.broadcast_to(query.allowance, query.clearance.shape)[encoding.atoms]
    rise = float((allowances * encoding.factors).max())
    return replace(encoding, cutoff=encoding.cutoff + rise, close_call=encoding.close_call + rise)
