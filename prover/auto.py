"""The `auto` strategy: attack, bounds, splitting and the solver, cheapest first."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import NoReturn

import numpy as np

from encoders.bounds import Bounds, Overflow
from networks.cases import Case, cases
from networks.deadline import Deadline
from networks.formula import And, Atom, atoms, members
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.arithmetic import Ladder, affordable_share
from prover.attacker import Attacker
from prover.bounds import slopes
from prover.bounds.branched import Branching
from prover.evidence import Concluded, Evidence
from prover.options import Options
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation, Tightener
from prover.relaxation.reduced import Reduced
from prover.scheduler import Scheduler, Unstarted
from prover.search.goal import Goal
from prover.search.inputs import InputSplitting
from prover.search.loop import cost_of_a_part
from prover.search.neurons import NeuronSplitting
from prover.search.proof import Proof, Splitting
from prover.solver import Solve
from prover.tasks import Model, Progress, Task, advance

# Up to this many varying inputs, splitting the box beats splitting ReLUs.
FEW_INPUTS = 12
MOST_HALVINGS = 8  # Of a box whose loose bounds reach a pole.
# Rounds of branching on hidden neurons. Each gets GROWTH times the work of the last, or what fits
# in a share of the time left. A new search starts if a round closes LEAST_GAIN of the gap.
FIRST_WORK, GROWTH, LEAST_GROWTH, TIME_SHARE, LEAST_GAIN = 1e8, 3.0, 1.3, 0.6, 0.12
LEAST_SEARCH_WORK, HOPEFUL_GAP, LEAST_PATIENCE = 3e8, 1.5, 0.2
# Slopes that cost more than this get FEW_STEPS at first, after a search with a share of that work.
DEAR_WORK, FEW_STEPS, BRIEF_SHARE = 1e9, 4, 0.05
SLOPES_A_NEURON = 2  # What optimising its slopes costs, in parts.
# Many ReLUs with few weights each, as after one small convolution, interact only locally. Splitting
# would multiply those local choices together, where a solver's cuts settle them one by one.
MANY_NEURONS, FEW_WEIGHTS = 200, 32


class TooWide(Exception):
    """Bounds reach a pole, perhaps only because they are loose. Each half of the box may not."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A property on part of the input set, with a `bound` on its z, after some `halvings`."""

    prop: Property
    bound: float = -math.inf
    halvings: int = 0

    def halves(self) -> list["Piece"]:
        box = self.prop.input_set
        free = np.flatnonzero(box.upper > box.lower)
        is_side = np.arange(len(box.lower)) == free[self.halvings % len(free)]
        middle = (box.lower + box.upper) / 2
        boxes = (
            replace(box, upper=np.where(is_side, middle, box.upper)),
            replace(box, lower=np.where(is_side, middle, box.lower)),
        )
        return [
            Piece(replace(self.prop, input_set=b), self.bound, self.halvings + 1) for b in boxes
        ]


def attempt(
    evidence: Evidence,
    piece: Piece,
    options: Options,
    solve: Solve,
    jobs: int,
    questions: Ladder,
) -> NoReturn:
    """Ask the first of the questions. Ends by raising `Concluded`."""
    evidence.clock.check()
    with evidence.clock.phase("attack"):
        evidence.ask(Query.of(evidence.network, piece.prop, questions[0]))
    auto = _Auto(Attacker(evidence, options.seed, affordable_share(questions[1:])))
    try:
        auto.run(partial(advance, options=options, solve=solve), jobs)
    except Overflow:
        box = piece.prop.input_set
        can_halve = auto.few_inputs and not box.constraints and (box.upper > box.lower).any()
        if can_halve and evidence.network.is_curved and piece.halvings < MOST_HALVINGS:
            raise TooWide from None
        raise


class _Auto:
    def __init__(self, attacker: Attacker) -> None:
        self.attacker, self.evidence = attacker, attacker.evidence
        self.query, self.clock = self.evidence.query, self.evidence.clock
        self.open_cases = cases(self.query, self.query.formula)
        self.bounds_on_z: dict[Case, float] = dict.fromkeys(self.open_cases, -np.inf)
        box = self.query.input_set
        self.few_inputs = int(np.count_nonzero(box.upper > box.lower)) <= FEW_INPUTS
        self.bounded: dict[Case, Propagation] = {}
        self.rests_on = "bounds"

    def run(self, advance: Callable[..., Progress], jobs: int) -> NoReturn:
        tighteners = slopes.tighteners(self.clock)
        self.attacker.strike(self.open_cases)
        self._bound(tighteners[:1])
        scheduler = Scheduler(advance, jobs, self.attacker, self._model, self._reduced)
        with closing(scheduler):
            if self.few_inputs:
                pass  # Splitting the box tightens as it goes.
            elif self._slopes_work > DEAR_WORK:
                tighteners = self._spend_gradually(scheduler, tighteners[-1])
            else:
                self.attacker.strike(self.open_cases)
                self._bound(tighteners)
            self._start_afresh(scheduler)
            # Only LPs can use an input set's rows.
            if not (self.few_inputs or self.query.input_set.constraints):
                if all(self._is_sparse(case) for case in self.open_cases):
                    self._search_then_cut(scheduler)
                else:
                    self._alternate(scheduler, tighteners)
            while True:
                scheduler.run()

    @property
    def _network(self) -> Reduced:
        return self._reduced(self.open_cases[0])

    @property
    def _slopes_work(self) -> float:
        return SLOPES_A_NEURON * self._network.neurons * cost_of_a_part(self._network)

    def _spend_gradually(self, scheduler: Scheduler, full: Tightener) -> list[Tightener]:
        """Slopes for the margins, a brief search, and a few steps on each neuron's slopes.

        Returns the tighteners for later rounds.
        """
        self._tighten_margins(full)
        self.attacker.strike(self.open_cases)
        if all(map(self._can_search, self.open_cases)):
            self._start_afresh(scheduler)
            self._search(scheduler, BRIEF_SHARE * self._slopes_work)
        self._bound([BackSubstitution(FEW_STEPS, self.clock)])
        self._tighten_margins(full)
        scheduler.keep_only(self.open_cases)
        return [BackSubstitution(2 * FEW_STEPS, self.clock)]

    def _search(self, scheduler: Scheduler, work: float) -> None:
        scheduler.run(work)
        for case in set(self.open_cases) - set(scheduler.open_cases):
            self.bounds_on_z[case] = max(self.bounds_on_z[case], self.query.clearance.min())
            self.rests_on = scheduler.rests_on
        self.open_cases = scheduler.open_cases

    def _reduced(self, case: Case) -> Reduced:
        return self.bounded[case].reduced

    def _is_sparse(self, case: Case) -> bool:
        network = self.bounded[case].reduced
        nonzeros = (network.weights != 0).sum()
        return network.neurons >= MANY_NEURONS and nonzeros <= FEW_WEIGHTS * network.neurons

    def _search_then_cut(self, scheduler: Scheduler) -> None:
        self._search(scheduler, LEAST_SEARCH_WORK)
        self._start_afresh(scheduler, lambda case: replace(self._model(case), cuts=True))

    def _alternate(self, scheduler: Scheduler, tighteners: list[Tightener]) -> None:
        """Search, then spend more on the hidden neurons' bounds, for as long as that pays.

        Each round costs several times the last, so the searches thrown away are a bounded loss.
        """
        network, slopes_work = self._network, self._slopes_work
        work, patience, seconds = FIRST_WORK, self._patience(), self.clock.spent["bounds"]
        turn = max(LEAST_SEARCH_WORK, slopes_work)
        while True:
            self._search(scheduler, patience * turn)
            growth = min(GROWTH, TIME_SHARE * self.clock.remaining / seconds)
            if growth < LEAST_GROWTH:
                return
            work *= growth
            gap, round_time = self._gap(), Deadline()
            self._bound(tighteners, [Branching(work, self.clock)])
            scheduler.keep_only(self.open_cases)
            seconds, turn = round_time.elapsed, slopes_work + work * (len(network.layers) - 1)
            if self._gap() < (1 - LEAST_GAIN) * gap:
                self._start_afresh(scheduler)
                patience = self._patience()
            else:
                patience *= GROWTH

    def _patience(self) -> float:
        """A search is unlikely to close a gap that is many times the z of every point seen."""
        return min(1.0, max(LEAST_PATIENCE, HOPEFUL_GAP * self.evidence.best / self._gap()))

    def _gap(self) -> float:
        return max(1e-300, -min(self.bounds_on_z[case] for case in self.open_cases))

    def _start_afresh(
        self, scheduler: Scheduler, task: Callable[[Case], Task] | None = None
    ) -> None:
        self.open_cases.sort(key=self.attacker.least.__getitem__)
        scheduler.restart(
            {
                case: Unstarted(self.bounds_on_z[case], partial(task or self._task, case))
                for case in self.open_cases
            }
        )

    def _bound(self, tighteners: Sequence[Tightener], for_hidden: Sequence[Tightener] = ()) -> None:
        query = self.query

        def propagate(group: list[Case], z: Network) -> Propagation:
            first = group[0]
            if first in self.bounded:
                earlier = self.bounded[first].bounds
            else:  # Intervals cost little, and leave even an early time-out with a bound.
                earlier = Bounds([first.lower], [first.upper]).extended(query.margins, query.errors)
                self._note(group, z, earlier)
            box = first.lower, first.upper
            return Propagation(
                query.margins,
                *box,
                tighteners,
                earlier,
                for_hidden,
                query.errors,
                self.clock,
                sample=True,
            )

        self._improve(propagate)

    def _tighten_margins(self, tightener: Tightener) -> None:
        def tighten(group: list[Case], _: Network) -> Propagation:
            wanted = np.zeros(len(self.query.positions), bool)
            wanted[[self.query.positions[a] for case in group for a in atoms(case.formula)]] = True
            self.bounded[group[0]].tighten_outputs(tightener, wanted)
            return self.bounded[group[0]]

        self._improve(tighten)

    def _improve(self, bound: Callable[[list[Case], Network], Propagation]) -> None:
        """Bound each distinct box once, and drop the cases that this closes."""
        query, by_box = self.query, defaultdict(list)
        for case in self.open_cases:
            by_box[case.box_key].append(case)
        self.open_cases = []
        for group in by_box.values():
            with self.clock.phase("bounds"):
                self.clock.check()
                z = query.max_layers([case.formula for case in group])
                bounded = bound(group, z)
                self.evidence.sampled |= bounded.drift.sampled
                self._note(group, z, bounded.bounds)
                is_open = z(np.where(bounded.bounds.lower[-1] > query.clearance, 1.0, -1.0)) < 0
                self.open_cases += compress(group, is_open)
                self.bounded |= dict.fromkeys(group, bounded)
        self.bounded = {case: self.bounded[case] for case in self.open_cases}
        if not self.open_cases:
            raise Concluded(self.evidence.proved(self.rests_on))

    def _note(self, group: list[Case], z: Network, bounds: Bounds) -> None:
        with np.errstate(invalid="ignore"):  # An infinite bound gives NaN, which `max` passes over.
            values = z(bounds.lower[-1])
        for case, value in zip(group, values.tolist(), strict=True):
            self.bounds_on_z[case] = max(self.bounds_on_z[case], value)
        least = min(self._ceiling, *self.bounds_on_z.values())
        self.evidence.bound = max(self.evidence.bound, least)

    @cached_property
    def _ceiling(self) -> float:
        """Just outside a case's own box, z is only just above zero."""
        has_own_boxes = any(atom.inputs for atom in self.query.positions)
        return float(self.query.clearance.min()) if has_own_boxes else np.inf

    def _can_search(self, case: Case) -> bool:
        is_conjunction = all(isinstance(part, Atom) for part in members(And, case.formula))
        varies = self.bounded[case].reduced.inputs > 0
        return is_conjunction and varies and not self.query.input_set.constraints

    def _task(self, case: Case) -> Task:
        if not self._can_search(case):
            return self._model(case)
        margins = np.array([self.query.positions[atom] for atom in atoms(case.formula)])
        goal = Goal.of(self.bounded[case], margins, self.query.clearance, self.few_inputs)
        splitting: Splitting = (InputSplitting if self.few_inputs else NeuronSplitting)(goal)
        # A search closes what is above zero, but this bound has not cleared the clearance.
        return Proof(splitting, min(self.bounds_on_z[case], 0.0))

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
