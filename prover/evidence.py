"""What one verification has learnt so far, and the verdict that follows from it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from encoders.bounds import Overflow, TooLarge
from networks.arrays import Array
from networks.deadline import OutOfTime
from networks.formula import TRUE
from networks.input_set import Constraints
from networks.network import Network
from networks.property import Property
from networks.query import Query
from networks.rounding import FAILURE_CHANCE
from prover.clock import Clock
from prover.outcome import CONTRADICTION, Contradiction, ModelSize, Outcome, Verdict
from prover.relaxation.probes import PROBE_CHANCE
from prover.witness import Replayer, Witness

if TYPE_CHECKING:
    from encoders.encode import Encoding
    from prover.solving import Answer

_PROOFS = {
    "bounds": "our own bounds prove it",
    "splitting": "our own bounds prove it on every part of a split",
    "solver": "the proof rests on the solver's floating-point search",
}


class Concluded(Exception):
    """Ends an attempt at a proof from wherever its outcome becomes known."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Evidence:
    """`best` is the least z seen, at `point`. `allowance` is about how far rounding can move z."""

    query: Query

    def __init__(self, network: Network, prop: Property, arithmetic: str, clock: Clock) -> None:
        self.network, self.prop, self.arithmetic, self.clock = network, prop, arithmetic, clock
        self.witness: Witness | None = None
        self.point, self.allowance = prop.input_set.anchor, 0.0
        self.bound, self.best, self.margin = -math.inf, math.inf, math.inf
        self.elsewhere = math.inf  # A bound on the property's pieces outside the query.
        self.model: ModelSize | None = None
        self.sampled = False  # Whether a bound rests on random probes.
        self.nodes = self.lp_iterations = self.replays = 0
        self.trace: tuple[tuple[float, float], ...] = ()

    def ask(self, query: Query) -> None:
        """Start on a query. What was known of another's z does not carry over."""
        self.query, self.margin = query, float(query.clearance.max())
        self.bound, self.best = -math.inf, math.inf

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, float(bound))
        if Clock.on_bound and math.isfinite(whole := min(self.bound, self.elsewhere)):
            Clock.on_bound(whole)

    def conclude(self, attempt: Callable[[], Outcome]) -> Outcome:
        """The outcome of an attempt, however it ends."""
        try:
            return attempt()
        except Concluded as concluded:
            return concluded.outcome
        except OutOfTime:
            if self.witness:  # It was found on the way to the least z.
                return self.violated(self.clock.current)
            return self.timed_out()
        except TooLarge as refusal:
            return self.unsettled(str(refusal), "bounds")
        except Overflow as overflow:
            self.allowance = math.inf
            return self.unsettled(str(overflow), "bounds")
        except Contradiction as contradiction:
            self.consider(self.query.input_set.anchor)
            return self._contradicted(str(contradiction))

    @cached_property
    def replayer(self) -> Replayer:
        return Replayer(self.network, self.prop)

    def consider(self, parameters: Array, tolerance: float = 0.0) -> bool:
        """Whether this point, or a repair of it, is a witness. `tolerance` widens what is tried."""
        box = self.query.input_set
        parameters = parameters.clip(box.lower, box.upper)
        value = float(self.query.z(self.query.margins(parameters)))
        if value < self.best and _is_about_inside(box.constraints, parameters):
            self.best, self.point = value, parameters
        if value <= max(tolerance, self.query.clearance.max()) + self.allowance:
            phase = self.clock.current
            with self.clock.phase("replay"):
                # A repair takes hundreds of runs, and near a tie it fails again and again.
                self.replays += 1
                if value < -self.margin or self.replays.bit_count() == 1:
                    self.witness = self.replayer.repair(self.query, parameters) or self.witness
                else:
                    self.witness = self.replayer.check(parameters) or self.witness
            self.clock.enter(phase)
        return self.witness is not None

    def note_model(self, encoding: "Encoding") -> None:
        """Keep the size of the largest model, and the widest margin."""
        milp = encoding.milp
        self.margin = max(self.margin, encoding.cutoff)
        if self.model is None or milp.binaries > self.model.binaries:
            sizes = milp.rows, milp.columns, milp.matrix.nnz, milp.binaries
            self.model = ModelSize(*sizes, encoding.unstable, encoding.big_m, milp.hash)

    def note_answer(self, answer: "Answer") -> None:
        self.nodes += answer.solution.nodes
        self.lp_iterations += answer.solution.lp_iterations

    def violated(self, phase: str) -> Outcome:
        return self._checked("sat", phase, "The property is violated: onnxruntime confirms it.")

    def proved(self, phase: str) -> Outcome:
        if self.prop.vacuous:
            return self._outcome(
                "unsat", phase, f"The property holds vacuously: {self.prop.vacuous}."
            )
        errors, how = self.query.errors, "over the real numbers"
        if errors:
            how = f"in {errors.dtype.__name__}, for any rounding"
        elif self.sampled:
            how += f" (random probes bound our own rounding, but for {PROBE_CHANCE:.0e} a neuron)"
        if errors and errors.probabilistic:
            which = "all rounding errors" if errors.pooled else "the errors within each long sum"
            how = (
                f"in {errors.dtype.__name__}, if {which} are independent "
                f"(then but for a chance of {FAILURE_CHANCE:.0e} a sum)"
            )
        return self._checked("unsat", phase, f"The property holds {how}: {_PROOFS[phase]}.")

    def timed_out(self) -> Outcome:
        phase = self.clock.current
        return self._checked("timeout", phase, f"Time ran out in the {phase} phase.")

    def unsettled(self, why: str, phase: str = "solver") -> Outcome:
        return self._checked("unknown", phase, f"Neither proved nor refuted: {why}.")

    def _checked(self, verdict: Verdict, phase: str, reason: str) -> Outcome:
        if self.best < self.bound - 2 * self.margin:
            return self._contradicted(
                f"z is {self.best:.6g} at a real input, below the proven bound of {self.bound:.6g}"
            )
        return self._outcome(verdict, phase, reason)

    def _contradicted(self, how: str) -> Outcome:
        self.bound = -math.inf
        reason = f"CONTRADICTION: {how}. That is a bug in relubench or in the solver; report it."
        return self._outcome("sat" if self.witness else "unknown", CONTRADICTION, reason)

    def _outcome(self, verdict: Verdict, phase: str, reason: str) -> Outcome:
        witness = self.witness
        if witness and self.prop.implied != TRUE:  # Its parameters are ours, not the caller's.
            witness = replace(witness, parameters=witness.inputs)
        errors = self.query.errors if verdict == "unsat" else None
        return Outcome(
            verdict,
            phase,
            reason,
            counterexample=witness.inputs if witness else None,
            outputs=witness.outputs if witness else None,
            parameters=witness.parameters if witness else None,
            bound=_finite(self.bound),
            best=_finite(self.best),
            margin=_finite(self.margin),
            arithmetic=self.arithmetic,
            rounding=errors.name if errors else None,
            allowance=None if witness else _finite(self.allowance) or None,
            seconds=dict(self.clock.spent),
            model=self.model,
            nodes=self.nodes,
            lp_iterations=self.lp_iterations,
            trace=self.trace,
        )


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _is_about_inside(rows: Constraints | None, point: Array) -> bool:
    """To within what solvers allow themselves."""
    if rows is None:
        return True
    totals, room = rows.matrix @ point, 1e-6 * (abs(rows.matrix) @ abs(point) + 1e-3)
    is_whole = (abs(point - point.round())[rows.integral] <= 1e-6).all()
    return bool(is_whole and ((rows.lower - room <= totals) & (totals <= rows.upper + room)).all())
