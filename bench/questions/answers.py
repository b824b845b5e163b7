"""Each question as a quantity to bound. See docs/questions.md."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np
from scipy import sparse

from bench.configuration import Configuration, verify
from bench.questions.extremes import Bracket, Extreme, Quantity, narrow, sampled
from networks.arrays import Array
from networks.errors import InputError
from networks.features import Features
from networks.formula import all_of, at_most
from networks.input_set import Constraints, InputSet
from networks.network import Affine, Network
from networks.onnx.joining import side_by_side
from networks.property import Property
from prover.outcome import Outcome, Verdict

SAMPLES = 256
# Default tolerances, as shares of the spread or the difference that is seen.
GAP_SHARE, FALL_SHARE = 0.01, 0.01
ROUNDING_SHARE = 1e-4  # Of the outputs' magnitude. No default tolerance is smaller.


@dataclass(frozen=True, eq=False)
class Range:
    """One output lies from `least.proven` to `greatest.proven`."""

    output: int
    least: Extreme
    greatest: Extreme
    tolerance: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """Whether two runs keep within `limit` of each other: `unsat` says that they always do.

    After `sat`, `inputs` and `outputs` have a row for each of the two runs.
    """

    verdict: Verdict
    reason: str
    limit: float
    inputs: Array | None
    outputs: Array | None

    def __bool__(self) -> bool:
        raise TypeError("a comparison is neither true nor false; compare its verdict with 'unsat'")

    @classmethod
    def of(cls, outcome: Outcome, limit: float) -> "Comparison":
        pair = (
            None if x is None else x.reshape(2, -1)
            for x in (outcome.counterexample, outcome.outputs)
        )
        return cls(outcome.verdict, outcome.reason, limit, *pair)


def ranges(
    network: Network,
    features: Features,
    output: int | None,
    tolerance: float | None,
    options: Configuration,
) -> list[Range]:
    """Of one output, or of each. They share the time."""
    inputs, outputs = _sample(network, features, options)
    rows, found = _selected(output, outputs.shape[1]), []
    for row in rows:
        low, high = sides = [
            Bracket(Quantity(network, features.everywhere(), sign * row[None]), inputs, outputs)
            for sign in (-1, 1)
        ]

        def gap(low: Bracket = low, high: Bracket = high, row: Array = row) -> float:
            return _tolerance(tolerance, GAP_SHARE * (low.attained + high.attained), outputs @ row)

        narrow(sides, gap, replace(options, timeout=options.timeout / len(rows)))
        least = Extreme(0.0 - low.proven, 0.0 - low.attained, low.inputs)
        found.append(Range(int(row.argmax()), least, high.extreme, gap()))
    return found


def monotonicity(
    network: Network,
    features: Features,
    feature: str | int,
    output: int | None,
    decreasing: bool,
    tolerance: float | None,
    options: Configuration,
) -> Comparison:
    """Raising the feature alone, by any step, never lowers the output beyond the tolerance."""
    index, box = features.index(feature), features.everywhere()
    if features.each[index].one_hot:
        raise InputError(f"{features.names[index]} is one-hot, so it cannot rise alone")
    _, outputs = _sample(network, features, options)
    row, *others = _selected(output, outputs.shape[1])
    if others:
        raise InputError(f"the model has {len(row)} outputs; choose one")
    limit = _tolerance(tolerance, FALL_SHARE * float(np.ptp(outputs @ row)), outputs @ row)
    weights = np.append(row, -row)[None] * (-1 if decreasing else 1)
    fall = Quantity(side_by_side([network, network]), _twice(box, index), weights)
    within = at_most(box.upper[index], inputs={box.lower.size + index: 1})
    prop = Property(fall.input_set, all_of([fall.exceeds(limit), within]))
    return Comparison.of(verify(fall.network, prop, options), limit)


def largest_difference(
    first: Network,
    second: Network,
    features: Features,
    output: int | None,
    tolerance: float | None,
    options: Configuration,
) -> Extreme:
    """The most by which the two differ at one input, in one output or in any."""
    quantity, inputs, outputs = _difference(first, second, features, output, options)
    bracket, compared = Bracket(quantity, inputs, outputs), outputs[:, quantity.weights.any(axis=0)]
    narrow(
        [bracket], lambda: _tolerance(tolerance, GAP_SHARE * bracket.attained, compared), options
    )
    return Extreme(bracket.proven, bracket.attained, bracket.inputs[: first.input_size])


def difference_within(
    first: Network,
    second: Network,
    features: Features,
    output: int | None,
    limit: float,
    options: Configuration,
) -> Comparison:
    quantity, _, _ = _difference(first, second, features, output, options)
    return Comparison.of(quantity.ask(_positive(limit, "limit"), options), limit)


def _difference(
    first: Network, second: Network, features: Features, output: int | None, options: Configuration
) -> tuple[Quantity, Array, Array]:
    if first.input_size != second.input_size:
        raise InputError(f"the models have {first.input_size} and {second.input_size} inputs")
    (inputs, ours), (_, theirs) = (_sample(each, features, options) for each in (first, second))
    if ours.shape[1] != theirs.shape[1]:
        raise InputError(f"the models have {ours.shape[1]} and {theirs.shape[1]} outputs")
    rows, both = _selected(output, ours.shape[1]), side_by_side([first, second])
    weights = np.block([[rows, -rows], [-rows, rows]])
    return Quantity(both, _twice(features.everywhere()), weights), *sampled(
        both, np.tile(inputs, 2)
    )


def _twice(box: InputSet, raised: int | None = None) -> InputSet:
    """Each input, then its copy. With `raised`, a last parameter is added to that one's copy."""
    size, rows = box.lower.size, box.constraints
    moved = [] if raised is None else [raised]
    identity = sparse.eye_array(size, format="csr")
    steps = identity[:, moved]
    matrix = sparse.block_array([[identity, 0 * steps], [identity, steps]], format="csr")
    zeros = np.zeros(len(moved))
    if rows:
        widened = sparse.hstack([rows.matrix, 0 * rows.matrix[:, moved]], format="csr")
        integral = np.append(rows.integral, rows.integral[moved])
        rows = Constraints(widened, rows.lower, rows.upper, integral, np.append(rows.anchor, zeros))
    spans = np.nextafter(box.upper - box.lower, np.inf)[moved]
    copies = Network(size + len(moved), (Affine({0: matrix}, np.zeros(2 * size)),))
    return InputSet(np.append(box.lower, zeros), np.append(box.upper, spans), rows, copies)


def _sample(network: Network, features: Features, options: Configuration) -> tuple[Array, Array]:
    return sampled(network, features.draw(SAMPLES, np.random.default_rng(options.seed)))


def _selected(output: int | None, count: int) -> Array:
    """A row that picks out the output, or a row for each."""
    if output is None:
        return np.eye(count)
    if not (isinstance(output, Integral) and 0 <= output < count):
        raise InputError(f"the model has outputs 0 to {count - 1}, and no output {output!r}")
    return np.eye(1, count, output)


def _tolerance(given: float | None, usual: float, values: Array) -> float:
    if given is not None:
        return _positive(given, "tolerance")
    return float(f"{max(usual, ROUNDING_SHARE * abs(values).max()) or ROUNDING_SHARE:.2g}")


def _positive(value: float, what: str) -> float:
    if not (isinstance(value, Real) and 0 < value < math.inf):
        raise InputError(f"the {what} must be above zero, since rounding blurs a tie; not {value}")
    return float(value)
