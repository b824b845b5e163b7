"""The `milp` strategy: one model an instance, decided by the solver unless bounds already have."""

from dataclasses import dataclass

from encoders.bounds import Overflow
from encoders.encode import Encoding
from encoders.milp import Milp
from networks.deadline import NEVER, OutOfTime
from networks.formula import FALSE
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.clock import Clock
from prover.evidence import Evidence, why_unsettled
from prover.formulations import DEFAULT_FORMULATION, Formulation
from prover.options import Options
from prover.outcome import Outcome
from prover.solver import Solve, Status
from prover.solving import solve_encoding


@dataclass(frozen=True, eq=False)
class Prepared:
    """What solvers share. With no encoding, bounds decided or overflowed, or time ran out."""

    network: Network
    prop: Property
    query: Query
    bound: float
    encoding: Encoding | None
    stopped_in: str | None
    seconds: dict[str, float]
    overflow: str | None = None

    @property
    def milp(self) -> Milp | None:
        return self.encoding.milp if self.encoding else None


def encode(
    network: Network, prop: Property, formulation: str = DEFAULT_FORMULATION, minimise: bool = False
) -> Encoding:
    """The model that the `milp` strategy solves. With `minimise`, no disjunct is left out."""
    query = Query.of(network, prop)
    chosen = Formulation.named(formulation)
    bounds = chosen.bound(query.margins, query.input_set, NEVER)
    return chosen.encode(query, bounds, minimise, NEVER)


def prepare(network: Network, prop: Property, options: Options, seconds: float) -> Prepared:
    """Bound and encode. Depends only on the formulation, `minimise` and the timeout."""
    clock, formulation = Clock(seconds), Formulation.named(options.formulation)
    bound, encoding, stopped_in, overflow = -float("inf"), None, None, None
    try:
        with clock.phase("bounds"):
            query = Query.of(network, prop)
            bounds = formulation.bound(query.margins, prop.input_set, clock)
            bound = float(query.z(bounds.lower[-1]))
        needs_solver = options.minimise or formulation.is_literal
        if needs_solver or query.still_open(bounds.lower[-1]) != FALSE:
            with clock.phase("encoding"):
                encoding = formulation.encode(query, bounds, options.minimise, clock)
    except OutOfTime:
        stopped_in = clock.current
    except Overflow as error:
        overflow = str(error)
    return Prepared(network, prop, query, bound, encoding, stopped_in, clock.spent, overflow)


def decide(prepared: Prepared, options: Options, solve: Solve, seconds: float) -> Outcome:
    """Solve a prepared instance, charging the preparation to the time limit."""
    clock = Clock(seconds, prepared.seconds)
    evidence = Evidence(prepared.network, prepared.prop, prepared.query, clock)
    evidence.bound = prepared.bound
    if prepared.stopped_in:
        clock.enter(prepared.stopped_in)
        return evidence.timed_out()
    if prepared.overflow:
        return evidence.unsettled(prepared.overflow, "bounds")
    if prepared.encoding is None:
        return evidence.proved("bounds")
    evidence.note_model(prepared.encoding)
    clock.enter("encoding")
    try:
        return _solve(prepared, prepared.encoding, options, solve, evidence)
    except OutOfTime:
        return evidence.timed_out()


def _solve(
    prepared: Prepared, encoding: Encoding, options: Options, solve: Solve, evidence: Evidence
) -> Outcome:
    query = prepared.query
    # If the first violation fails to replay, search on for the deepest.
    for stop_at_violation in (True, False):
        answer = solve_encoding(encoding, options, solve, evidence.clock, stop_at_violation)
        evidence.note_answer(answer)
        evidence.trace = answer.solution.trace
        evidence.bound = max(evidence.bound, min(answer.bound, encoding.omitted_bound))
        point = query.input_set.anchor if answer.parameters is None else answer.parameters
        violated = evidence.consider(point, 2 * encoding.cutoff)
        if answer.stopped and (options.minimise or not violated):
            evidence.witness = None
            return evidence.timed_out()
        if violated:
            return evidence.violated("solver")
        if answer.proved:
            return evidence.proved("solver")
        if answer.solution.status != Status.TARGET:
            break
    return evidence.unsettled(why_unsettled(encoding, answer))
