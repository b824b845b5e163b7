"""Closing in on a quantity's greatest value, from what is attained and from what is proved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bench.configuration import Configuration, verify
from networks.arrays import Array
from networks.deadline import Deadline
from networks.errors import InputError
from networks.formula import Formula, any_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import Runtime
from networks.property import Property
from prover.outcome import CONTRADICTION, Outcome

# A limit is tried this share of the way from the attained value to the proven one.
SHARE = 0.25
# Of the time left, for one limit. A first bound gets less, so that a looser one can follow.
FIRST_TIME_SHARE, TIME_SHARE = 0.15, 0.5
HOPELESS = 1e39  # Beyond float32. A model that cannot be kept below it may overflow.


@dataclass(frozen=True, eq=False)
class Extreme:
    """The model gives `attained` at `inputs`, and never passes `proven`, which may be infinite."""

    proven: float
    attained: float
    inputs: Array


@dataclass(frozen=True, eq=False)
class Quantity:
    """The largest of some weighted sums of the outputs, one a row of `weights`, on an input set."""

    network: Network
    input_set: InputSet
    weights: Array

    def of(self, outputs: Array) -> Array:
        used = self.weights.any(axis=0)  # Another output may be infinite.
        return (outputs[..., used] @ self.weights[:, used].T).max(axis=-1)

    def exceeds(self, limit: float) -> Formula:
        rows = ({int(k): -row[k] for k in np.flatnonzero(row)} for row in self.weights)
        return any_of(at_most(-limit, outputs=row, strict=True) for row in rows)

    def ask(self, limit: float, options: Configuration) -> Outcome:
        return verify(self.network, Property(self.input_set, self.exceeds(limit)), options)


def sampled(network: Network, inputs: Array) -> tuple[Array, Array]:
    """The inputs at which onnxruntime's outputs are finite, and those outputs."""
    runtime = Runtime(network)
    outputs = np.array([runtime(row) for row in inputs])
    if not (finite := np.isfinite(outputs).all(axis=1)).any():
        raise InputError("the model gives only NaN or infinity on these ranges")
    return inputs[finite].astype(runtime.dtype).astype(float), outputs[finite]


class Bracket:
    """`stuck` is the highest limit that could be neither proved nor broken."""

    def __init__(self, quantity: Quantity, inputs: Array, outputs: Array) -> None:
        values = quantity.of(outputs)
        self.quantity, self.inputs = quantity, inputs[values.argmax()]
        self.attained, self.proven, self.stuck = float(values.max()), math.inf, -math.inf
        self.stride = float(np.ptp(values))

    @property
    def extreme(self) -> Extreme:
        return Extreme(self.proven, self.attained, self.inputs)

    def next_limit(self, tolerance: float) -> float:
        """Infinite once there is nothing left to try."""
        low = max(self.attained, self.stuck)
        if self.proven == math.inf:
            return low + max(self.stride, tolerance)
        share = 0.5 if self.stuck > self.attained else SHARE
        limit = low + max(share * (self.proven - low), 0.99 * tolerance)
        return limit if self.proven - low > tolerance and low < limit else math.inf

    def learn(self, limit: float, outcome: Outcome) -> None:
        growth = 4 if outcome.verdict == "sat" else 16
        self.stride = growth * (limit - max(self.attained, self.stuck))
        if outcome.outputs is not None and outcome.counterexample is not None:
            self.attained = max(limit, float(self.quantity.of(outcome.outputs)))
            self.inputs = outcome.counterexample
        elif outcome.verdict == "unsat":
            self.proven = limit
        else:
            self.stuck = limit if limit < HOPELESS else math.inf
        if outcome.phase == CONTRADICTION or self.attained > self.proven:
            raise RuntimeError(f"a real input beats a proven bound near {limit}; report this bug")


def narrow(
    brackets: Sequence[Bracket], tolerance: Callable[[], float], options: Configuration
) -> None:
    """Take turns until each bracket is within the tolerance, or stuck, or time has run out."""
    deadline = Deadline(options.timeout)
    while waiting := [each for each in brackets if each.next_limit(tolerance()) < math.inf]:
        for bracket in waiting:
            if deadline.remaining < options.timeout / 100:
                return
            if (limit := bracket.next_limit(tolerance())) < math.inf:
                share = TIME_SHARE if bracket.proven < math.inf else FIRST_TIME_SHARE
                seconds = share * deadline.remaining / len(waiting)
                bracket.learn(limit, bracket.quantity.ask(limit, replace(options, timeout=seconds)))
