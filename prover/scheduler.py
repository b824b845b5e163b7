"""Works through the open cases in turn, on one process or several, until there is a verdict."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from networks.cases import Case
from networks.deadline import Deadline
from prover.attacker import Attacker
from prover.evidence import Concluded
from prover.lanes import Entry, Lanes, Resident
from prover.relaxation.reduced import Reduced
from prover.search.leaf import Leaf
from prover.search.proof import Proof
from prover.tasks import Model, Progress, Task

ATTACK_SHARE = 0.08
# Starting processes takes about this long, so quicker proofs do without them.
SECONDS_ALONE = 0.5
# After this many parts that cannot be settled, stop hoping for a witness in another.
MOST_UNSETTLED = 40
# With few unstable ReLUs, a solver's proof of a whole case can be far shorter than ours. So the two
# take turns, each GROWTH times as long as the last. The solver's share falls as ReLUs pass FEW.
FIRST_TURN, GROWTH, SOLVER_SHARE, FEW, SOLVABLE = 1e8, 3, 8, 40, 150
MOST_WEIGHTS = 3e7  # In the cases that are under way, since each search copies its network.
ROOT_WORK = 4e4  # What the solver's first node costs for each weight. No turn is shorter.


class Unstarted(NamedTuple):
    bound: float
    start: Callable[[], Task]


class Scheduler:
    """Raises `Concluded` once there is an outcome."""

    def __init__(
        self,
        advance: Callable[..., Progress],
        jobs: int,
        attacker: Attacker,
        whole_model: Callable[[Case], Model],
        network: Callable[[Case], Reduced],
    ) -> None:
        self.advance, self.jobs, self.whole_model = advance, jobs, whole_model
        self.network = network
        self.attacker, self.evidence = attacker, attacker.evidence
        self.clock, self.since_start = self.evidence.clock, Deadline()
        self.searched: dict[Case, float] = defaultdict(float)
        self.next_turn: dict[Case, float] = defaultdict(lambda: FIRST_TURN)
        self.waiting: deque[Entry] = deque()
        self.unstarted: dict[Case, Unstarted] = {}
        self.unsettled: list[tuple[Case, str]] = []
        self.lanes: Lanes | None = None
        self.used_solver = False

    def close(self) -> None:
        if self.lanes:
            self.lanes.close()

    @property
    def _entries(self) -> list[Entry]:
        return [*self.waiting, *(self.lanes.running.values() if self.lanes else ())]

    @property
    def open_cases(self) -> list[Case]:
        entries = *self._entries, *self.unstarted.items(), *self.unsettled
        return list(dict.fromkeys(case for case, _ in entries))

    @property
    def rests_on(self) -> str:
        return "solver" if self.used_solver else "splitting"

    def restart(self, tasks: Mapping[Case, Unstarted]) -> None:
        """Replace all work on these cases. They start in this order."""
        self._drop(tasks)
        self.unstarted |= tasks

    def _start_what_fits(self) -> None:
        under_way = {case for case, _ in self._entries} if self.unstarted else set()
        weights = sum(self.network(case).weights.size for case in under_way)
        for case in list(self.unstarted):
            weights += self.network(case).weights.size
            if weights > MOST_WEIGHTS and under_way:
                return
            with self.clock.phase("bounds"):
                self.clock.check()
                self.waiting.append((case, self.unstarted[case].start()))
            under_way.add(case)
            del self.unstarted[case]

    def _drop(self, cases: Container[Case]) -> None:
        self.unstarted = {case: each for case, each in self.unstarted.items() if case not in cases}
        self.waiting = deque(entry for entry in self.waiting if entry[0] not in cases)
        self.unsettled = [entry for entry in self.unsettled if entry[0] not in cases]
        if self.lanes:
            running = self.lanes.running.items()
            self.lanes.running = {key: entry for key, entry in running if entry[0] not in cases}

    def keep_only(self, cases: Container[Case]) -> None:
        self._drop({case for case in self.open_cases if case not in cases})

    def run(self, work: float = math.inf) -> None:
        """Returns only if that much work brings no outcome."""
        evidence, clock = self.evidence, self.clock
        while (self._entries or self.unstarted) and len(self.unsettled) < MOST_UNSETTLED:
            if work <= 0:
                return
            self._note_bound()
            self._start_what_fits()
            clock.check()
            case, task, progress = self._next_progress()
            work -= progress.work / (self.jobs if self.lanes else 1)
            self._absorb(case, task, progress)
            if clock.spent["attack"] < ATTACK_SHARE * self.since_start.elapsed and clock.remaining:
                self.attacker.strike(self.open_cases)
                clock.enter(progress.phase)
        if self.unsettled:
            tie = abs(evidence.best) <= evidence.query.clearance.max()
            why = "the least z found is within the proof margin of zero"
            raise Concluded(evidence.unsettled(why if tie else self.unsettled[0][1]))
        self._note_bound()
        raise Concluded(evidence.proved(self.rests_on))

    def _note_bound(self) -> None:
        if not self.unsettled:
            bounds = [task.bound for _, task in (*self._entries, *self.unstarted.items())]
            bound = min([*bounds, self.evidence.query.clearance.min()])
            self.evidence.raise_bound(bound)

    def _next_progress(self) -> tuple[Case, Task | Resident, Progress]:
        advance = partial(self.advance, seconds=self.clock.remaining)
        if not self.lanes:
            case, task = self.waiting[0]
            is_quick = self.since_start.elapsed < SECONDS_ALONE and isinstance(task, Proof)
            if self.jobs == 1 or is_quick:
                progress = advance(self.waiting.popleft()[1])
                for phase, seconds in progress.seconds.items():
                    self.clock.charge(phase, seconds)
                return case, task, progress
            self.lanes = Lanes(self.jobs)
        wait = Deadline()
        (case, task), progress, resident = self.lanes.next_progress(self.waiting, advance)
        self.clock.charge(progress.phase, wait.elapsed)
        if resident:
            self.waiting.append((case, resident))
        return case, task, progress

    def _absorb(self, case: Case, task: Task | Resident, progress: Progress) -> None:
        evidence, tolerance = self.evidence, 0.0
        self.clock.enter(progress.phase)
        evidence.nodes += progress.visited
        if progress.solved:
            encoding, answer = progress.solved
            evidence.note_model(encoding)
            evidence.note_answer(answer)
            self.used_solver = True
            tolerance = 2 * encoding.cutoff * (task.goal.unit if isinstance(task, Leaf) else 1)
        if isinstance(task, Model) and not (progress.remaining or progress.gave_up):
            self._drop([case])  # Any search of the case has been overtaken.
        if progress.unsettled:
            self.unsettled.append((case, progress.unsettled))
        for rest in progress.remaining:
            enqueue = self.waiting.appendleft if isinstance(rest, Leaf) else self.waiting.append
            enqueue((case, rest))
        if not isinstance(task, Model):
            self._offer_a_turn(case, progress.work)
        for point in progress.suspects:
            self.attacker.judge(point, progress.phase, tolerance)

    def _offer_a_turn(self, case: Case, work: float) -> None:
        self.searched[case] += work
        turn, network = self.next_turn[case], self.network(case)
        if self.searched[case] >= turn and network.neurons <= SOLVABLE and case in self.open_cases:
            self.next_turn[case] = self.searched[case] + GROWTH * turn
            work = turn * SOLVER_SHARE * min(1, FEW / max(network.neurons, 1)) ** 2
            if work >= ROOT_WORK * network.weights.size:
                self.waiting.appendleft((case, replace(self.whole_model(case), work=work)))
