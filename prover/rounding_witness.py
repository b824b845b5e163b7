"""A search for a violation that only rounding causes. It has no gradients: onnxruntime judges."""

import math

import numpy as np

from networks.arrays import Array
from networks.deadline import Deadline
from networks.formula import And, Atom, Formula
from prover.witness import Replayer, Witness

# Tries and seconds: where rounding stands in the way of a proof, and where it merely might.
THOROUGH, BRIEF = (3000, 2.0), (30, 0.2)


def hunt(replayer: Replayer, start: Array, deadline: Deadline, thorough: bool) -> Witness | None:
    """Try corners, random points, and steps of every length from the best so far."""
    box, random = replayer.prop.input_set, np.random.default_rng(0)
    tries, seconds = THOROUGH if thorough else BRIEF
    patience = Deadline(min(seconds, deadline.remaining))
    best, least, width = start, math.inf, box.upper - box.lower
    for number in range(tries):
        shares = random.random(len(start))
        if number < 3:
            point = (start, box.lower, box.upper)[number]
        elif number % 3 == 0:
            point = box.lower + width * (shares.round() if number % 2 else shares)
        else:
            length = 10 ** random.uniform(-7, 0.5)
            point = best + length * width * random.standard_normal(len(start)) * (shares < 0.7)
        if run := replayer.run(point):
            value = _z(replayer.prop.violation, run.inputs.tolist(), run.outputs.tolist())
            if not value > 0 and (witness := replayer.check(point)):
                return witness
            if value <= least:
                best, least = run.parameters, value
        if not patience.remaining:
            break
    return None


def _z(formula: Formula, inputs: list[float], outputs: list[float]) -> float:
    if isinstance(formula, Atom):
        sides = (formula.inputs, inputs), (formula.outputs, outputs)
        return formula.constant + sum(c * values[i] for terms, values in sides for i, c in terms)
    parts = [_z(part, inputs, outputs) for part in formula.parts]
    return max(parts, default=-1.0) if isinstance(formula, And) else min(parts, default=1.0)
