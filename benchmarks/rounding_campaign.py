"""Hunt for proofs that rounding breaks: `python -m benchmarks.rounding_campaign --jobs 2`.

Every property holds over the reals, and onnxruntime violates it at a point in hand, so `unsat` is
wrong. Each network also has a control, which holds by a wide margin and should be proved.
`--arithmetic real` shows how many of the properties would fool a verifier that ignored rounding.
"""

import decimal
from dataclasses import dataclass
from functools import partial
from typing import Any

import click
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import relubench as rb
from benchmarks.campaign import Result, configuration, hunt, read, trial_options
from benchmarks.exact_graph import PRECISE, Tensor, exact, run
from benchmarks.rounding_networks import Builder, pick

SHORT_SUMS = (
    "plain", "absorption", "cancellation", "constant_sum", "raw_features", "no_float32",
    "flipped_relu", "underflow", "overflow", "not_a_number", "saturation", "tie",
    "magnified_curve",
)  # fmt: skip
# Long sums cost several times as much, so they are drawn less often.
KINDS = (*SHORT_SUMS * 3, "absorbed_terms", "equal_terms", "hidden_absorption")
# No margin is wide enough for these, so their control is the network scaled back into range.
OUT_OF_RANGE = ("underflow", "overflow", "not_a_number")
TIMEOUT = 1.0
POINTS = 48
LEAST_EXCESS = 2e-5  # Well above ordinary rounding, on outputs of about 1.
WIDE = 1000  # A control's margin, in units of the error that was seen.


@dataclass(frozen=True)
class Limit:
    """The condition that `weights @ outputs` reaches `level`."""

    weights: NDArray
    level: float

    def formula(self) -> Any:
        outputs = {index: -weight for index, weight in enumerate(self.weights.tolist()) if weight}
        return rb.at_most(-self.level, outputs=outputs)


@dataclass(frozen=True)
class Case:
    """onnxruntime takes `model` to `broken` at `witness`. `control` stays far from `safe`."""

    corners: NDArray
    model: bytes
    broken: Limit
    witness: NDArray
    control: bytes
    safe: Limit


def draw(kind: str, inputs: int, loose: bool, random: Generator) -> Case:
    """Networks are drawn until onnxruntime takes one beyond its real extreme."""

    def build(seed: int, in_range: bool) -> tuple[Builder, Tensor, bytes]:
        builder = Builder(seed, inputs, loose, in_range)
        with decimal.localcontext(PRECISE):
            outputs = getattr(builder, kind)()
        return builder, outputs, builder.graph.model(outputs)

    least, found = 0 if kind in ("plain", "saturation") else LEAST_EXCESS, None
    while not found:
        seed = int(random.integers(2**32))
        builder, outputs, model = build(seed, in_range=False)
        points = candidates(builder.corners, random)
        if builder.hint is not None:
            points[-1] = np.float32(builder.hint)
        seen = run(model, points)
        found = tied(seen) if kind == "tie" else beyond(seen, outputs.real, least, random)
    (index, broken, safe), control = found, model
    if kind in OUT_OF_RANGE:
        _, outputs, control = build(seed, in_range=True)
        safe = Limit(broken.weights, 1.25 * abs(outputs.values).max() + 0.25)
    elif kind == "saturation":
        safe = Limit(-broken.weights, (outputs.values @ -broken.weights).max() + 0.2)
    return Case(builder.corners, model, broken, points[index], control, safe)


def candidates(corners: NDArray, random: Generator) -> NDArray:
    """Both corners, and points at every distance from them, as float32 values."""
    reach = 10.0 ** random.uniform(-6, 1, (POINTS, 1))
    shares = reach.clip(0, 1) * random.random((POINTS, corners.shape[1]))
    shares[:2] = 0
    shares[::2] = 1 - shares[::2]
    return np.float32(corners[0] + shares * (corners[1] - corners[0])).astype(float)


def beyond(
    seen: NDArray, real: NDArray, least: float, random: Generator
) -> tuple[int, Limit, Limit] | None:
    """The point and the output that go furthest past the real extremes, with limits on it."""
    sides = np.vstack([-np.eye(seen.shape[1]), np.eye(seen.shape[1])])
    extremes = np.concatenate([-real[0], real[1]])
    reached = np.nan_to_num(np.hstack([-seen, seen]), nan=-1e30).clip(-1e30, 1e30)
    excesses = (exact(reached.max(axis=0)) - extremes).astype(float)
    side = excesses.argmax()
    excess, furthest = excesses[side], reached[:, side].max()
    if excess <= least:
        return None
    extreme, span = float(extremes[side]), float(abs(real).max())
    if excess > 1e20:  # Infinity reaches any limit.
        furthest, excess = extreme + span, span
    level = furthest - excess * pick(random, [0, 0, 0.01, 0.5])
    safe = Limit(sides[side], extreme + span / 4 + WIDE * excess)
    return reached[:, side].argmax(), Limit(sides[side], level), safe


def tied(seen: NDArray) -> tuple[int, Limit, Limit] | None:
    """A point at which an output reaches the one before it. The last never reaches the first."""
    for index, output in np.argwhere(seen[:, 1:] >= seen[:, :-1]):
        return index, Limit(np.diff(np.eye(3), axis=0)[output], 0), Limit(np.array([-1, 0, 1]), 0)
    return None


def properties(case: Case, shape: str) -> tuple[rb.Property, rb.Property]:
    """The broken property and its control, each alone or with a second condition."""
    broken, safe = case.broken.formula(), case.safe.formula()
    if shape == "and":
        slack = abs(case.corners[1] - case.corners[0]).sum() + abs(case.witness).sum() * 1e-6
        also = rb.at_most(case.witness[:2].sum() + slack / 8, inputs={0: 1, 1: 1})
        broken, safe = rb.all_of([broken, also]), rb.all_of([safe, also])
    elif shape == "or":
        further = Limit(
            case.safe.weights * 2, 2 * case.safe.level + abs(case.safe.level) / 16
        ).formula()
        broken, safe = rb.any_of([further, broken]), rb.any_of([further, safe])
    box = rb.InputSet(*np.sort(case.corners, axis=0))
    return rb.Property(box, broken), rb.Property(box, safe)


def trial(number: int, timeout: float = TIMEOUT, arithmetic: str = "model") -> Result:
    """Everything about a trial follows from its number and from how this processor rounds."""
    random = np.random.default_rng(number)
    kind, shape = pick(random, KINDS), pick(random, ["one", "one", "and", "or"])
    inputs, loose = pick(random, [2, 3, 13, 16]), random.random() < 0.6
    options = configuration(number) | {"minimise": random.random() < 0.1}
    case = draw(kind, inputs, loose, random)
    labels = {
        "kind": kind,
        "inputs": "few" if inputs < 13 else "many",
        "formula": shape,
        "solver": options["solver"],
        "formulation": options["formulation"],
    }
    try:
        networks = {model: read(model) for model in {case.model, case.control}}
        outcome, control = (
            rb.verify(networks[model], prop, timeout=timeout, arithmetic=arithmetic, **options)
            for model, prop in zip((case.model, case.control), properties(case, shape), strict=True)
        )
    except rb.InputError:
        return Result("refused", labels | {"ended in": "a refusal"}, "refused")
    strategy = "minimise" if options["minimise"] else options["strategy"]
    labels["ended in"] = f"{strategy}, {outcome.phase}"
    return Result(outcome.verdict, labels, control.verdict)


@click.command(help=__doc__)
@trial_options(count=5000, timeout=TIMEOUT)
@click.option("--arithmetic", type=click.Choice(["model", "real"]), default="model")
def main(count: int, first: int, jobs: int, timeout: float, arithmetic: str) -> None:
    hunt(partial(trial, timeout=timeout, arithmetic=arithmetic), count, first, jobs)


if __name__ == "__main__":
    main()
