"""Works through the open cases in turn, on one process or several, until there is a verdict."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Self

from networks.cases import Case
from prover.attacker import Attacker
from prover.evidence import Evidence
from prover.options import ONE_THREAD, Options
from prover.outcome import Outcome
from prover.search.goal import Leaf
from prover.search.search import Search
from prover.solver import Solve
from prover.tasks import Model, Progress, Task, work

ATTACK_SHARE = 0.08
# Starting processes takes about this long, so quicker proofs do without them.
SECONDS_ALONE = 0.5
# After this many parts that cannot be settled, stop hoping for a witness in another.
MOST_UNSETTLED = 40
# A search that hands the solver this many leaves is not closing them, so the solver takes the
# whole case, provided that it has few enough unstable ReLUs to stand a chance.
MOST_LEAVES, SOLVABLE_NEURONS = 24, 80


class Scheduler:
    def __init__(
        self,
        options: Options,
        solve: Solve,
        jobs: int,
        evidence: Evidence,
        attacker: Attacker,
        whole_model: Callable[[Case], Model],
    ) -> None:
        self.solve, self.jobs, self.whole_model = solve, jobs, whole_model
        self.leaves_solved: Counter[Case] = Counter()
        self.options, self.evidence, self.attacker = options, evidence, attacker
        self.clock = evidence.clock
        self.waiting: deque[tuple[Case, Task]] = deque()
        self.running: dict[Future[Progress], tuple[Case, Task]] = {}
        self.unsettled: list[tuple[Case, str]] = []
        self.pool: Any = None
        self.start = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.pool:
            self.pool.shutdown(kill_workers=True)

    @property
    def open_cases(self) -> list[Case]:
        tasks = (*self.waiting, *self.running.values(), *self.unsettled)
        return list(dict.fromkeys(case for case, _ in tasks))

    def restart(self, tasks: dict[Case, Task]) -> None:
        """Replace all that is open."""
        self.waiting, self.running, self.unsettled = deque(tasks.items()), {}, []
        self.leaves_solved.clear()

    def finish(self) -> Outcome:
        outcome = self.advance(math.inf)
        assert outcome is not None
        return outcome

    def advance(self, seconds: float) -> Outcome | None:
        """The outcome, if it comes within about this long."""
        evidence, clock = self.evidence, self.clock
        pause = time.monotonic() + seconds
        while (self.waiting or self.running) and len(self.unsettled) < MOST_UNSETTLED:
            if time.monotonic() > pause:
                return None
            self._note_bound()
            clock.check()
            case, task, progress = self._next_progress()
            if self._absorb(case, task, progress):
                return evidence.violated(progress.phase)
            if clock.spent["attack"] < ATTACK_SHARE * (time.monotonic() - self.start):
                if clock.remaining > 0 and self.attacker.strike(self.open_cases):
                    return evidence.violated("attack")
                clock.enter(progress.phase)
        if self.unsettled:
            tie = abs(evidence.best) <= evidence.query.clearance.max()
            why = "the least z found is within the proof margin of zero"
            return evidence.unsettled(why if tie else self.unsettled[0][1])
        self._note_bound()
        return evidence.proved("solver" if evidence.model else "splitting")

    def _note_bound(self) -> None:
        if not self.unsettled:
            bounds = [task.bound for _, task in (*self.waiting, *self.running.values())]
            bound = min([*bounds, self.evidence.query.clearance.min()])
            self.evidence.bound = max(self.evidence.bound, float(bound))

    def _next_progress(self) -> tuple[Case, Task, Progress]:
        early = self.pool is None and time.monotonic() - self.start < SECONDS_ALONE
        alone = early and isinstance(self.waiting[0][1], Search)
        if self.jobs == 1 or alone:
            case, task = self.waiting.popleft()
            progress = work(task, self.options, self.solve, self.clock.remaining)
            for phase, seconds in progress.seconds.items():
                self.clock.charge(phase, seconds)
            return case, task, progress
        start = time.monotonic()
        self._fill_pool()
        future = wait(self.running, return_when=FIRST_COMPLETED).done.pop()
        self.clock.charge(future.result().phase, time.monotonic() - start)
        return *self.running.pop(future), future.result()

    def _fill_pool(self) -> None:
        if self.pool is None:
            from joblib.externals.loky import ProcessPoolExecutor

            self.pool = ProcessPoolExecutor(self.jobs, timeout=10, env=ONE_THREAD)
        while self.waiting and len(self.running) < self.jobs:
            case, task = self.waiting.popleft()
            if isinstance(task, Search) and len(self.waiting) + len(self.running) < self.jobs:
                task, *other = task.halved()
                self.waiting.extend((case, half) for half in other)
            future = self.pool.submit(work, task, self.options, self.solve, self.clock.remaining)
            self.running[future] = (case, task)

    def _absorb(self, case: Case, task: Task, progress: Progress) -> bool:
        """Whether the progress holds a witness."""
        evidence, tolerance = self.evidence, 0.0
        self.clock.enter(progress.phase)
        evidence.nodes += progress.visited
        if progress.solved:
            encoding, answer = progress.solved
            evidence.note_model(encoding)
            evidence.note_answer(answer)
            tolerance = 2 * encoding.cutoff
        if progress.unsettled:
            self.unsettled.append((case, progress.unsettled))
        for rest in progress.remaining:
            enqueue = self.waiting.appendleft if isinstance(rest, Leaf) else self.waiting.append
            enqueue((case, rest))
        if isinstance(task, Leaf) and task.goal.network.neurons <= SOLVABLE_NEURONS:
            self.leaves_solved[case] += 1
            if self.leaves_solved[case] == MOST_LEAVES:
                self._hand_over(case)
        return any(evidence.consider(point, tolerance) for point in progress.suspects)

    def _hand_over(self, case: Case) -> None:
        """Replace all work on a case with one model."""
        self.waiting = deque(entry for entry in self.waiting if entry[0] is not case)
        self.running = {key: entry for key, entry in self.running.items() if entry[0] is not case}
        self.unsettled = [entry for entry in self.unsettled if entry[0] is not case]
        self.waiting.append((case, self.whole_model(case)))
