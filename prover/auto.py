"""The `auto` strategy: attack, bounds, splitting and the solver, cheapest first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from encoders.bounds import Bounds, Overflow
from networks.cases import Case, cases
from networks.deadline import OutOfTime
from networks.formula import FALSE, And, Atom, members
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.attacker import Attacker
from prover.bounds import slopes
from prover.bounds.branched import Branching
from prover.clock import Clock
from prover.evidence import Evidence
from prover.options import Options
from prover.outcome import Outcome
from prover.relaxation.propagation import Propagation, Tightener
from prover.scheduler import Scheduler
from prover.search.goal import Goal
from prover.search.inputs import InputSearch
from prover.search.neurons import NeuronSearch
from prover.solver import Solve
from prover.tasks import Model, Task

# Up to this many varying inputs, splitting the box beats splitting ReLUs.
FEW_INPUTS = 12
# Rounds of branching on hidden neurons. Each gets GROWTH times the work of the last, or what fits
# in a share of the time left. A new search starts if a round closes LEAST_GAIN of the gap.
FIRST_WORK, GROWTH, LEAST_GROWTH, TIME_SHARE, LEAST_GAIN = 1e8, 3.0, 1.3, 0.6, 0.12
LEAST_SEARCH_SECONDS = 0.3
# Many ReLUs with few weights each, as after one small convolution, interact only locally. Splitting
# would multiply those local choices together, where a solver's cuts settle them one by one.
MANY_NEURONS, FEW_WEIGHTS = 200, 32


def verify_auto(
    network: Network, prop: Property, options: Options, solve: Solve, seconds: float, jobs: int
) -> Outcome:
    clock = Clock(seconds)
    with clock.phase("attack"):
        query = Query.of(network, prop)
    evidence = Evidence(network, prop, query, clock)
    try:
        return _Auto(query, options, evidence).run(solve, jobs)
    except OutOfTime:
        return evidence.timed_out()
    except Overflow as overflow:
        return evidence.unsettled(str(overflow), "bounds")


class _Auto:
    def __init__(self, query: Query, options: Options, evidence: Evidence) -> None:
        self.query, self.options, self.evidence = query, options, evidence
        self.clock = evidence.clock
        self.attacker = Attacker(evidence, options.seed)
        self.open_cases = cases(query, query.formula)
        self.bounds_on_z: dict[Case, float] = dict.fromkeys(self.open_cases, -np.inf)
        box = query.input_set
        self.few_inputs = np.count_nonzero(box.upper > box.lower) <= FEW_INPUTS
        self.bounded: dict[Case, Propagation] = {}

    def run(self, solve: Solve, jobs: int) -> Outcome:
        fixed, optimised = slopes.tighteners(self.clock)
        for tighteners in [[fixed]] if self.few_inputs else [[fixed], [fixed, optimised]]:
            if self.attacker.strike(self.open_cases):
                return self.evidence.violated("attack")
            self._bound(tighteners)
            if not self.open_cases:
                return self.evidence.proved("bounds")
        with Scheduler(
            self.options, solve, jobs, self.evidence, self.attacker, self._model
        ) as scheduler:
            self._start_afresh(scheduler)
            # Splitting the box tightens as it goes, and only LPs can use an input set's rows.
            if self.few_inputs or self.query.input_set.constraints:
                return scheduler.finish()
            if all(self._is_sparse(case) for case in self.open_cases):
                outcome = scheduler.advance(LEAST_SEARCH_SECONDS)
                return self._solve_with_cuts(scheduler) if outcome is None else outcome
            outcome = self._alternate(scheduler, [fixed, optimised])
            return scheduler.finish() if outcome is None else outcome

    def _is_sparse(self, case: Case) -> bool:
        network = self.bounded[case].reduced
        nonzeros = (network.weights != 0).sum()
        return network.neurons >= MANY_NEURONS and nonzeros <= FEW_WEIGHTS * network.neurons

    def _solve_with_cuts(self, scheduler: Scheduler) -> Outcome:
        remaining = sorted(scheduler.open_cases, key=self.attacker.least.__getitem__)
        scheduler.restart({case: replace(self._model(case), cuts=True) for case in remaining})
        return scheduler.finish()

    def _alternate(self, scheduler: Scheduler, tighteners: list[Tightener]) -> Outcome | None:
        """Search, then spend more on the hidden neurons' bounds, for as long as that pays.

        Each round costs several times the last, so the searches thrown away are a bounded loss.
        """
        work, patience = FIRST_WORK, 1.0
        seconds = max(LEAST_SEARCH_SECONDS, self.clock.spent["bounds"])
        while (outcome := scheduler.advance(patience * seconds)) is None:
            growth = min(GROWTH, TIME_SHARE * self.clock.remaining / seconds)
            if growth < LEAST_GROWTH:
                break
            work *= growth
            self.open_cases = scheduler.open_cases
            gap, remaining = self._gap(), self.clock.remaining
            self._bound(tighteners, [Branching(work, self.clock)])
            if not self.open_cases:
                return self.evidence.proved("bounds")
            seconds = remaining - self.clock.remaining
            if self._gap() < (1 - LEAST_GAIN) * gap:
                self._start_afresh(scheduler)
                patience = 1.0
            else:
                patience *= GROWTH
        return outcome

    def _gap(self) -> float:
        return -min(self.bounds_on_z[case] for case in self.open_cases)

    def _start_afresh(self, scheduler: Scheduler) -> None:
        self.open_cases.sort(key=self.attacker.least.__getitem__)
        with self.clock.phase("bounds"):
            scheduler.restart({case: self._task(case) for case in self.open_cases})

    def _bound(self, tighteners: Sequence[Tightener], for_hidden: Sequence[Tightener] = ()) -> None:
        """Bound each distinct box once, and drop the cases that this closes."""
        by_box = defaultdict(list)
        for case in self.open_cases:
            by_box[case.lower.tobytes(), case.upper.tobytes()].append(case)
        self.open_cases = []
        for group in by_box.values():
            with self.clock.phase("bounds"):
                self.clock.check()
                first = group[0]
                earlier = self.bounded[first].bounds if first in self.bounded else None
                bounded = Propagation(
                    self.query.margins, first.lower, first.upper, tighteners, earlier, for_hidden
                )
                lower = bounded.bounds.lower[-1]
                values = self.query.max_layers([case.formula for case in group])(lower)
                for case, value in zip(group, values.tolist(), strict=True):
                    self.bounds_on_z[case] = max(self.bounds_on_z[case], value)
                    if self.query.still_open(lower, case.formula) != FALSE:
                        self.open_cases.append(case)
                        self.bounded[case] = bounded
            self.evidence.bound = max(self.evidence.bound, min(self.bounds_on_z.values()))

    def _task(self, case: Case) -> Task:
        query, bounded, bound = self.query, self.bounded[case], self.bounds_on_z[case]
        parts = members(And, case.formula)
        atoms = [query.positions[part] for part in parts if isinstance(part, Atom)]
        if len(atoms) == len(parts) and bounded.reduced.inputs and not query.input_set.constraints:
            goal = Goal.of(bounded, np.array(atoms), query.clearance)
            # A search closes what is above zero, but this bound has not cleared the clearance.
            return (InputSearch if self.few_inputs else NeuronSearch)(goal, min(bound, 0.0))
        return self._model(case)

    def _model(self, case: Case) -> Model:
        query, bounded, bound = self.query, self.bounded[case], self.bounds_on_z[case]
        box = InputSet(case.lower, case.upper, query.input_set.constraints)
        bounds = self._bounds_with_rows if box.constraints else bounded.bounds
        return Model(replace(query, formula=case.formula, input_set=box), bounds, bound)

    @cached_property
    def _bounds_with_rows(self) -> Bounds:
        """Only LPs can use the rows of an input set, so this is where they pay."""
        from prover.bounds import lp  # Imports HiGHS.

        return lp.bounds(self.query.margins, self.query.input_set, self.clock)
