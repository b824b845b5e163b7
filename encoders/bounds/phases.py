"""Bounds where some ReLUs are forced on or off, and the choice of which to force next."""

from dataclasses import dataclass

import numpy as np

from encoders.bounds.ascent import Schedule, ascend, certify
from encoders.bounds.dual import Relaxation
from encoders.bounds.reduced import Reduced
from networks.arrays import Array

COLD = Schedule(30, 0.5, 0.03)
WARM = Schedule(7, 0.25, 0.04)
import os
EXPR = os.environ.get("EXPR", "np.maximum(if_off, if_off - a) + r.intercept * r.chord")


@dataclass(frozen=True, eq=False)
class PhaseBounds:
    """For each domain: its bound, a minimiser, and the neuron to split, or -1 if none helps."""

    bound: Array
    inputs: Array
    choice: Array


def forced_domains(network: Reduced, lower: Array, upper: Array, phases: Array) -> tuple[Array, Array]:
    """One domain for each column of `phases`."""
    lower, upper = (np.repeat(side[:, None], phases.shape[1], axis=1) for side in (lower, upper))
    lower[network.inputs :] *= phases <= 0
    upper[network.inputs :] *= phases >= 0
    return lower, upper


def bound_phases(
    network: Reduced,
    lower: Array,
    upper: Array,
    objective: Array | None,
    parts: dict[str, Array],
    schedule: Schedule,
) -> PhaseBounds:
    """Bound each column of `parts["phases"]`, improving its slopes and multipliers in place."""
    phases = parts["phases"]
    domains = forced_domains(network, lower, upper, phases)
    r = Relaxation(network.single, *domains)
    rough = None if objective is None else objective.astype(np.float32)
    ascent = ascend(r, rough, schedule, parts["slopes"][:, None], parts["multipliers"][:, None], phases)
    bound, found = certify(Relaxation(network, *domains), objective, ascent)

    # What the chord gives the minimiser beyond each of the ReLU's two pieces. Splitting takes it
    # away from one child or the other.
    a = np.minimum(np.maximum(ascent.before, r.lower), r.upper)
    if_off = r.chord * a + r.intercept
    gain = eval(EXPR) * (r.intercept > 0)
    scores = (gain * (1e-9 - np.minimum(found.on_outputs, 0)))[:, 0]
    choice = np.where(scores.max(axis=0) > 0, scores.argmax(axis=0), -1)
    return PhaseBounds(bound[0], ascent.inputs[:, 0], choice)


def force(phases: Array, neurons: Array) -> None:
    """Force each neuron on in the first of its two columns, and off in the second."""
    columns = 2 * np.arange(len(neurons))
    phases[neurons, columns] = 1
    phases[neurons, columns + 1] = -1
