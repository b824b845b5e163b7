"""What one verification has learnt so far, and the verdict that follows from it."""

import math
from functools import cached_property

from encoders.encode import Encoding
from networks.arrays import Array
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.clock import Clock
from prover.outcome import ModelSize, Outcome, Verdict
from prover.solving import Answer
from prover.witness import Replayer, Witness

_PROOFS = {
    "bounds": "our own bounds prove it",
    "splitting": "our own bounds prove it on every part of a split",
    "solver": "the proof rests on the solver's floating-point search",
}


class Evidence:
    def __init__(self, network: Network, prop: Property, query: Query, clock: Clock) -> None:
        self.network, self.prop, self.query, self.clock = network, prop, query, clock
        self.witness: Witness | None = None
        self.bound, self.best = -math.inf, math.inf
        self.margin = float(query.clearance.max())
        self.model: ModelSize | None = None
        self.nodes = self.lp_iterations = 0
        self.trace: tuple[tuple[float, float], ...] = ()

    @cached_property
    def _replayer(self) -> Replayer:
        return Replayer(self.network, self.prop)

    def consider(self, parameters: Array, tolerance: float = 0.0) -> bool:
        """Whether this point, or a repair of it, is a witness. `tolerance` widens what is tried."""
        box = self.query.input_set
        parameters = parameters.clip(box.lower, box.upper)
        value = float(self.query.z(self.query.margins(parameters)))
        self.best = min(self.best, value)
        if value <= max(tolerance, self.query.clearance.max()):
            phase = self.clock.current
            with self.clock.phase("replay"):
                self.witness = self._replayer.repair(self.query, parameters) or self.witness
            self.clock.enter(phase)
        return self.witness is not None

    def note_model(self, encoding: Encoding) -> None:
        """Keep the size of the largest model, and the widest margin."""
        milp = encoding.milp
        self.margin = max(self.margin, encoding.cutoff)
        if self.model is None or milp.binaries > self.model.binaries:
            sizes = milp.rows, milp.columns, milp.matrix.nnz, milp.binaries
            self.model = ModelSize(*sizes, encoding.unstable, encoding.big_m, milp.hash)

    def note_answer(self, answer: Answer) -> None:
        self.nodes += answer.solution.nodes
        self.lp_iterations += answer.solution.lp_iterations

    def violated(self, phase: str) -> Outcome:
        return self._outcome("sat", phase, "The property is violated: onnxruntime confirms it.")

    def proved(self, phase: str) -> Outcome:
        return self._outcome("unsat", phase, f"The property holds: {_PROOFS[phase]}.")

    def timed_out(self) -> Outcome:
        phase = self.clock.current
        return self._outcome("timeout", phase, f"Time ran out in the {phase} phase.")

    def unsettled(self, why: str, phase: str = "solver") -> Outcome:
        return self._outcome("unknown", phase, f"Neither proved nor refuted: {why}.")

    def _outcome(self, verdict: Verdict, phase: str, reason: str) -> Outcome:
        witness = self.witness
        return Outcome(
            verdict,
            phase,
            reason,
            counterexample=witness.inputs if witness else None,
            outputs=witness.outputs if witness else None,
            parameters=witness.parameters if witness else None,
            bound=min(self.bound, self.best) if math.isfinite(self.bound) else None,
            best=self.best if math.isfinite(self.best) else None,
            margin=self.margin if math.isfinite(self.margin) else None,
            seconds=dict(self.clock.spent),
            model=self.model,
            nodes=self.nodes,
            lp_iterations=self.lp_iterations,
            trace=self.trace,
        )


def why_unsettled(encoding: Encoding, answer: Answer) -> str:
    """The reason that a solver's finished search is no verdict."""
    if encoding.distrust:
        return encoding.distrust
    if answer.parameters is None:
        return f"the solver failed ({answer.solution.message or answer.solution.status})"
    if answer.bound < -encoding.cutoff:
        return "the solver's violation does not replay in onnxruntime"
    return f"the least z is within the proof margin, {encoding.cutoff:.3g}, of zero"
