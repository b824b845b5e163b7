"""A batched projected-gradient search for violations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from networks.arrays import Array
from networks.cases import Case, cases
from networks.composition import chain, in_single_precision
from networks.deadline import NEVER, Deadline
from networks.gradients import input_gradient
from networks.input_set import Constraints
from networks.network import Network
from networks.property import Property
from networks.query import Query

FIRST_STEP, LAST_STEP = 0.5, 0.004  # As shares of the box's width.
# For all the points that descend at once. A longer descent may also be a wider one.
MOST_ACTIVATIONS, WORK_A_STEP = 20_000_000, 2e8


@dataclass(frozen=True, eq=False)
class Best:
    """For each case, the least z found and the parameters that gave it."""

    values: Array
    points: Any  # An array, or a list of them where many cases share one.


def attack(network: Network, prop: Property, seed: int = 0) -> Array | None:
    """Parameters that violate the property by our own arithmetic, if the search finds any."""
    query = Query.of(network, prop)
    if not (targets := cases(query, query.formula)):
        return None
    best = descend(query, targets, np.random.default_rng(seed), restarts=8, steps=50)
    point = best.points[best.values.argmin()]
    return point if query.z(query.margins(point)) <= 0 else None


def descend(
    query: Query,
    targets: Sequence[Case],
    random: np.random.Generator,
    restarts: int,
    steps: int,
    samples: int = 0,
    deadline: Deadline = NEVER,
    hasty: bool = False,
    blur: float = 0.0,
) -> Best:
    """Descend on each case from `restarts` points, stopping early at a clear violation.

    With `samples`, the starts are the best of that many random points a case. Where there
    is no room for all cases, those nearest to a violation get half of it, and chance the rest.
    A `hasty` descent also stops once it is clearly too slow to arrive. The gradient's
    `blur` shrinks with the steps.
    """
    affordable = int(WORK_A_STEP * steps / query.margins.parameter_count)
    room = max(1, min(affordable, MOST_ACTIVATIONS // sum(query.margins.sizes)))
    each = max(1, room // len(targets))
    restarts, samples = min(restarts, each), min(samples, each)
    if len(targets) <= room:
        return _descend(query, targets, random, restarts, steps, samples, deadline, hasty, blur)
    anchor = query.input_set.anchor
    order = query.max_layers([case.formula for case in targets])(query.margins(anchor)).argsort()
    random.shuffle(order[-(-room // 2) :])
    chosen = order[:room].tolist()
    some = [targets[i] for i in chosen]
    found = _descend(query, some, random, 1, steps, 0, deadline, hasty, blur)
    values, points = np.full(len(targets), np.inf), [anchor] * len(targets)
    for index, value, point in zip(chosen, found.values, found.points, strict=True):
        values[index], points[index] = value, point
    return Best(values, points)


@np.errstate(over="ignore", invalid="ignore")  # Single precision may overflow; replay decides.
def _descend(
    query: Query,
    targets: Sequence[Case],
    random: np.random.Generator,
    restarts: int,
    steps: int,
    samples: int,
    deadline: Deadline,
    hasty: bool,
    blur: float,
) -> Best:
    layers = query.max_layers([case.formula for case in targets])
    network = in_single_precision(chain(query.margins, layers))
    boxes = np.array([(case.lower, case.upper) for case in targets])
    lower, upper = boxes[:, :1].astype(np.float32), boxes[:, 1:].astype(np.float32)
    count, size = len(targets), network.input_size
    own = np.arange(count)
    constraints = query.input_set.constraints

    def evaluate(points: Array) -> tuple[list[Array], Array]:
        activations = network.activations(points.reshape(-1, size))
        return activations, activations[-1].reshape(count, -1, count)[own, :, own]

    # Violations often lie on faces of the box, so a share of the coordinates start there.
    shares = random.random((count, max(restarts, samples), size), np.float32) * 1.4 - 0.2
    shares[:, 0] = 0.5
    points = lower + (upper - lower) * shares.clip(0, 1)
    if samples > restarts:
        points = points[own[:, None], evaluate(points)[1].argsort(axis=1)[:, :restarts]]

    selector = np.repeat(np.eye(count, dtype=np.float32), restarts, axis=0)
    best = Best(np.full(count, np.inf), np.tile(query.input_set.anchor, (count, 1)))
    momentum = np.zeros_like(points)
    clear = -query.clearance.max()
    for number, step in enumerate(np.geomspace(FIRST_STEP, LAST_STEP, steps).tolist()):
        deadline.check()
        if constraints:
            points = _pulled_inside(points, constraints).astype(np.float32)
        activations, values = evaluate(points)
        leaders = np.nan_to_num(values, nan=np.inf).argmin(axis=1)
        better, earlier = values[own, leaders] < best.values, best.values.copy()
        best.values[better] = values[own, leaders][better]
        best.points[better] = points[own, leaders][better]
        is_hopeless = hasty and (best.values > (steps - number) * (earlier - best.values)).all()
        if best.values.min() < clear or is_hopeless:
            break
        momentum *= 0.5
        gradient = input_gradient(network, activations, selector, blur * step / FIRST_STEP)
        momentum += gradient.reshape(points.shape)
        points -= np.sign(momentum) * ((upper - lower) * step)
        np.minimum(np.maximum(points, lower, out=points), upper, out=points)
    return Best(best.values, best.points.clip(boxes[:, 0], boxes[:, 1]))


def _pulled_inside(points: Array, constraints: Constraints) -> Array:
    """Move each point towards the anchor until the rows hold, with its integers at the anchor's."""
    moves = np.where(constraints.integral, 0, points - constraints.anchor)
    change = moves.reshape(-1, moves.shape[-1]) @ constraints.matrix.T
    at_anchor = constraints.matrix @ constraints.anchor
    room = np.where(change > 0, constraints.upper - at_anchor, at_anchor - constraints.lower)
    reach = np.divide(room, np.abs(change), out=np.ones_like(change), where=change != 0)
    shares = reach.min(axis=1, initial=1.0).reshape(*moves.shape[:-1], 1)
    return constraints.anchor + 0.9999 * shares * moves
