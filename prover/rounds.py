"""What `auto` does once the first bounds have failed: searches and better bounds, by turns."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import NoReturn

import numpy as np

from encoders.bounds import Bounds
from networks.cases import Case
from networks.deadline import Deadline
from networks.formula import And, Atom, atoms, members
from networks.input_set import InputSet
from prover.attacker import Attacker
from prover.bounds import slopes
from prover.bounds.branched import Branching
from prover.open_cases import OpenCases
from prover.options import Options
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Tightener
from prover.relaxation.reduced import Reduced
from prover.scheduler import Scheduler, Unstarted
from prover.search.goal import Goal
from prover.search.inputs import InputSplitting
from prover.search.loop import cost_of_a_part
from prover.search.neurons import NeuronSplitting
from prover.search.proof import Proof, Splitting
from prover.solver import Solve
from prover.tasks import Model, Task, advance

# Rounds of branching on hidden neurons. Each gets GROWTH times the work of the last, or what fits
# in a share of the time left. A new search starts if a round closes LEAST_GAIN of the gap.
FIRST_WORK, GROWTH, LEAST_GROWTH, TIME_SHARE, LEAST_GAIN = 1e8, 3.0, 1.3, 0.6, 0.12
LEAST_SEARCH_WORK, HOPEFUL_GAP, LEAST_PATIENCE = 3e8, 1.5, 0.2
# Slopes that cost more than this get FEW_STEPS at first, after a search with a share of that work.
DEAR_WORK, FEW_STEPS, BRIEF_SHARE = 1e9, 4, 0.05
# A search comes first only below this share of z. More steps follow a gain of this factor.
BRIEF_GAP, STEEP_GAIN = 0.6, 3
SLOPES_A_NEURON = 2  # What optimising its slopes costs, in parts.
# Many ReLUs with few weights each, as after one small convolution, interact only locally. Splitting
# would multiply those local choices together, where a solver's cuts settle them one by one.
MANY_NEURONS, FEW_WEIGHTS = 200, 32


class Rounds:
    def __init__(
        self, cases: OpenCases, attacker: Attacker, options: Options, solve: Solve, jobs: int
    ) -> None:
        self.cases, self.attacker, self.query, self.clock = (
            cases,
            attacker,
            cases.query,
            cases.clock,
        )
        work_on = partial(advance, options=options, solve=solve)
        self.scheduler = Scheduler(work_on, jobs, attacker, self._model, self._reduced)

    def run(self) -> NoReturn:
        """Ends by raising `Concluded`."""
        cases, tighteners = self.cases, slopes.tighteners(self.clock)
        with closing(self.scheduler):
            if cases.few_inputs:
                pass  # Splitting the box tightens as it goes.
            elif self._slopes_work > DEAR_WORK:
                tighteners = self._spend_gradually(tighteners[-1])
            else:
                self.attacker.strike(cases.left)
                cases.bound(tighteners)
            self._start_afresh()
            # Only LPs can use an input set's rows.
            if not (cases.few_inputs or self.query.input_set.constraints):
                if all(map(self._is_sparse, cases.left)):
                    self._search(LEAST_SEARCH_WORK)
                    self._start_afresh(lambda case: replace(self._model(case), cuts=True))
                else:
                    self._alternate(tighteners)
            while True:
                self.scheduler.run()

    def _spend_gradually(self, full: Tightener) -> list[Tightener]:
        """Slopes for the margins, a brief search, and a few steps on each neuron's slopes.

        Returns the tighteners for later rounds.
        """
        cases = self.cases
        cases.tighten_margins(full)
        self.attacker.strike(cases.left)
        for steps in FEW_STEPS, 3 * FEW_STEPS:
            gap = cases.gap
            # Slopes gain most where fixed ones leave a gap as large as z itself.
            if gap < BRIEF_GAP * cases.evidence.best and all(map(self._can_search, cases.left)):
                self._start_afresh()
                self._search(BRIEF_SHARE * self._slopes_work)
            cases.bound([BackSubstitution(steps, self.clock)])
            cases.tighten_margins(full)
            self.scheduler.keep_only(cases.left)
            if gap < STEEP_GAIN * cases.gap:
                break
        return [BackSubstitution(2 * FEW_STEPS, self.clock)]

    def _alternate(self, tighteners: list[Tightener]) -> None:
        """Search, then spend more on the hidden neurons' bounds, for as long as that pays.

        Each round costs several times the last, so the searches thrown away are a bounded loss.
        """
        cases, slopes_work = self.cases, self._slopes_work
        layers = len(self._reduced(cases.left[0]).layers) - 1
        work, patience, seconds = FIRST_WORK, self._patience, self.clock.spent["bounds"]
        turn = max(LEAST_SEARCH_WORK, slopes_work)
        while True:
            self._search(patience * turn)
            growth = min(GROWTH, TIME_SHARE * self.clock.remaining / seconds)
            if growth < LEAST_GROWTH:
                return
            work *= growth
            gap, round_time = cases.gap, Deadline()
            cases.bound(tighteners, [Branching(work, self.clock)])
            self.scheduler.keep_only(cases.left)
            seconds, turn = round_time.elapsed, slopes_work + work * layers
            if cases.gap < (1 - LEAST_GAIN) * gap:
                self._start_afresh()
                patience = self._patience
            else:
                patience *= GROWTH

    def _search(self, work: float) -> None:
        self.scheduler.run(work)
        self.cases.keep_only(self.scheduler.open_cases, self.scheduler.rests_on)

    def _start_afresh(self, task: Callable[[Case], Task] | None = None) -> None:
        bounds = self.cases.bounds_on_z
        self.cases.left.sort(key=self.attacker.least.__getitem__)
        self.scheduler.restart(
            {
                case: Unstarted(bounds[case], partial(task or self._task, case))
                for case in self.cases.left
            }
        )

    @property
    def _patience(self) -> float:
        """A search is unlikely to close a gap that is many times the z of every point seen."""
        return min(
            1.0, max(LEAST_PATIENCE, HOPEFUL_GAP * self.cases.evidence.best / self.cases.gap)
        )

    @property
    def _slopes_work(self) -> float:
        network = self._reduced(self.cases.left[0])
        return SLOPES_A_NEURON * network.neurons * cost_of_a_part(network)

    def _reduced(self, case: Case) -> Reduced:
        return self.cases.bounded[case].reduced

    def _is_sparse(self, case: Case) -> bool:
        network = self._reduced(case)
        nonzeros = (network.weights != 0).sum()
        return network.neurons >= MANY_NEURONS and nonzeros <= FEW_WEIGHTS * network.neurons

    def _can_search(self, case: Case) -> bool:
        is_conjunction = all(isinstance(part, Atom) for part in members(And, case.formula))
        varies = self._reduced(case).inputs > 0
        return is_conjunction and varies and not self.query.input_set.constraints

    def _task(self, case: Case) -> Task:
        if not self._can_search(case):
            return self._model(case)
        margins = np.array([self.query.positions[atom] for atom in atoms(case.formula)])
        goal = Goal.of(
            self.cases.bounded[case], margins, self.query.clearance, self.cases.few_inputs
        )
        splitting: Splitting = (InputSplitting if self.cases.few_inputs else NeuronSplitting)(goal)
        # A search closes what is above zero, but this bound has not cleared the clearance.
        return Proof(splitting, min(self.cases.bounds_on_z[case], 0.0))

    def _model(self, case: Case) -> Model:
        query, bounded, bound = self.query, self.cases.bounded[case], self.cases.bounds_on_z[case]
        box = InputSet(case.lower, case.upper, query.input_set.constraints)
        bounds = self._bounds_with_rows if box.constraints else bounded.bounds
        return Model(replace(query, formula=case.formula, input_set=box), bounds, bound)

    @cached_property
    def _bounds_with_rows(self) -> Bounds:
        """Only LPs can use the rows of an input set, so this is where they pay."""
        from prover.bounds import lp  # Imports HiGHS.

        return lp.bounds(self.query.margins, self.query.input_set, self.clock)
