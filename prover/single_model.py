"""The `milp` strategy: one model an instance, decided by the solver unless bounds already have."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from encoders.bounds import Bounds, Overflow
from encoders.encode import Encoding
from encoders.milp import Milp
from networks.deadline import NEVER, Deadline, OutOfTime
from networks.fitting import fit
from networks.formula import FALSE
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.arithmetic import (
    Ladder,
    affordable_share,
    asked,
    ladder,
    leaves_room,
    with_allowance,
    with_cutoff_raised,
)
from prover.clock import Clock
from prover.descent import descend
from prover.evidence import Evidence
from prover.formulations import DEFAULT_FORMULATION, Formulation
from prover.options import Options
from prover.outcome import Outcome
from prover.solver import Solve, Status
from prover.solving import refocused, solve_encoding, why_unsettled


@dataclass(eq=False)
class Prepared:
    """What solvers share. With no encoding, bounds decided or overflowed, or time ran out.

    `query` is the first question whose allowance leaves room for a proof, and `rest` follow it.
    """

    network: Network
    prop: Property
    query: Query
    rest: Ladder
    seconds: dict[str, float]
    bound: float = -math.inf
    allowance: float = 0.0
    encoding: Encoding | None = None
    bounds: Bounds | None = None  # Kept where the model may need refining.
    stopped_in: str | None = None
    overflow: str | None = None

    @property
    def milp(self) -> Milp | None:
        return self.encoding.milp if self.encoding else None


def encode(
    network: Network,
    prop: Property,
    formulation: str = DEFAULT_FORMULATION,
    minimise: bool = False,
    arithmetic: str = "model",
) -> Encoding:
    """The model that the `milp` strategy solves. With `minimise`, no disjunct is left out."""
    options = Options(formulation=formulation, minimise=minimise, arithmetic=arithmetic)
    network, prop = fit(network, prop)
    prepared = _unprepared(network, prop, ladder(network, prop, options), {})
    bounds = _bound(prepared, options, NEVER)
    encoding = _encode(prepared.query, bounds, options, NEVER)
    is_asked = prepared.query.errors or asked(prop, options) == "real"
    if is_asked or encoding.distrust or not leaves_room(prepared.query, 1.0):
        return encoding  # In the last case, a known input keeps the minimum below the cutoff.
    return replace(encoding, distrust=f"rounding could move z by {prepared.allowance:.3g}")


def prepare(network: Network, prop: Property, options: Options, seconds: float) -> Prepared:
    """Bound and encode. Depends only on the formulation, the arithmetic, `minimise` and time."""
    network, prop = fit(network, prop)
    return _prepare(network, prop, ladder(network, prop, options), options, Clock(seconds))


def _unprepared(
    network: Network, prop: Property, questions: Ladder, seconds: dict[str, float]
) -> Prepared:
    return Prepared(network, prop, Query.of(network, prop, questions[0]), questions[1:], seconds)


def _prepare(
    network: Network, prop: Property, questions: Ladder, options: Options, clock: Clock
) -> Prepared:
    try:
        with clock.phase("bounds"):
            prepared = _unprepared(network, prop, questions, clock.spent)
            bounds = _bound(prepared, options, clock)
        needs_solver = options.minimise or Formulation.named(options.formulation).is_literal
        if needs_solver or prepared.query.still_open(bounds.lower[-1]) != FALSE:
            with clock.phase("encoding"):
                prepared.encoding = _encode(prepared.query, bounds, options, clock)
                prepared.bounds = bounds if network.is_curved else None
    except OutOfTime:
        prepared.stopped_in = clock.current
    except Overflow as error:
        prepared.overflow = str(error)
    return prepared


def _bound(prepared: Prepared, options: Options, deadline: Deadline) -> Bounds:
    """Bound the real-valued network, and move down the ladder until the allowance is affordable."""
    formulation, query = Formulation.named(options.formulation), prepared.query
    bounds = formulation.bound(query.margins, query.input_set, deadline)
    while query.errors:
        prepared.allowance = math.inf
        with suppress(Overflow):
            query = with_allowance(query, bounds, deadline)
            prepared.allowance = float(np.max(query.allowance))
            is_closed = query.still_open(bounds.lower[-1]) == FALSE
            if is_closed or leaves_room(query, affordable_share(prepared.rest)):
                break
        errors, *prepared.rest = prepared.rest
        query = replace(query, errors=errors, allowance=0.0)
        if errors is None and prepared.network.head:  # Its error was part of the formula.
            query = Query.of(prepared.network, prepared.prop)
            bounds = formulation.bound(query.margins, query.input_set, deadline)
    prepared.query, prepared.bound = query, float(query.z(bounds.lower[-1]))
    return bounds


def _encode(query: Query, bounds: Bounds, options: Options, deadline: Deadline) -> Encoding:
    formulation = Formulation.named(options.formulation)
    return with_cutoff_raised(formulation.encode(query, bounds, options.minimise, deadline), query)


def decide(prepared: Prepared, options: Options, solve: Solve, seconds: float) -> Outcome:
    """Solve a prepared instance, charging the preparation to the time limit."""
    network, prop, clock = prepared.network, prepared.prop, Clock(seconds, prepared.seconds)
    evidence, first = Evidence(network, prop, asked(prop, options), clock), [prepared]

    def attempt(questions: Ladder) -> Outcome:
        ready = first.pop() if first else _prepare(network, prop, questions, options, clock)
        return _decide(ready, options, solve, evidence)

    return descend(evidence, [prepared.query.errors, *prepared.rest], attempt)


def _decide(prepared: Prepared, options: Options, solve: Solve, evidence: Evidence) -> Outcome:
    query, encoding = prepared.query, prepared.encoding
    evidence.ask(query)
    evidence.raise_bound(prepared.bound)
    evidence.allowance = prepared.allowance or evidence.allowance
    if prepared.stopped_in:
        evidence.clock.enter(prepared.stopped_in)
        return evidence.timed_out()
    if prepared.overflow:
        return evidence.unsettled(prepared.overflow, "bounds")
    if encoding is None:
        return evidence.proved("bounds")
    evidence.clock.enter("encoding")
    stop_at_violation = True
    while True:
        evidence.note_model(encoding)
        answer = solve_encoding(encoding, options, solve, evidence.clock, stop_at_violation)
        evidence.note_answer(answer)
        evidence.trace = answer.solution.trace
        evidence.raise_bound(min(answer.bound, encoding.omitted_bound))
        point = query.input_set.anchor if answer.parameters is None else answer.parameters
        decided = evidence.consider(point, 2 * encoding.cutoff) or answer.proved
        closer = refocused(query, encoding, answer, options.minimise)
        if closer and prepared.bounds and (options.minimise or not decided):
            with evidence.clock.phase("encoding"):
                query = closer
                encoding = _encode(query, prepared.bounds, options, evidence.clock)
        elif not decided and answer.solution.status == Status.TARGET and stop_at_violation:
            stop_at_violation = False  # The first violation did not replay, so find the deepest.
        else:
            break
    if evidence.witness:
        outcome = evidence.violated("solver")
        short = " Time ran out before the least z was found." * (
            answer.stopped and options.minimise
        )
        return replace(outcome, reason=outcome.reason + short)
    if answer.stopped:
        return evidence.timed_out()
    if answer.proved:
        return evidence.proved("solver")
    return evidence.unsettled(why_unsettled(encoding, answer))
