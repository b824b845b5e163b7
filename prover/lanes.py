"""Processes that share a proof. A search stays in its process from one turn to the next."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from networks.cases import Case
from prover.options import ONE_THREAD
from prover.search.proof import Proof
from prover.tasks import Progress, Task


@dataclass(frozen=True)
class Resident:
    """Stands for the search that a lane holds under this number."""

    lane: int
    number: int
    bound: float


Entry: TypeAlias = tuple[Case, Task | Resident]
_residents: dict[int, Proof] = {}  # In a lane's process.


class Lanes:
    """`running` holds the tasks whose results are still wanted."""

    def __init__(self, size: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.processes = [ProcessPoolExecutor(1, env=ONE_THREAD) for _ in range(size)]
        self.busy: dict[int, Future] = {}
        self.running: dict[Future, Entry] = {}
        self.numbers = count()

    def close(self) -> None:
        for process in self.processes:
            process.shutdown(kill_workers=True)

    def next_progress(
        self, waiting: deque[Entry], advance: Callable[[Task], Progress]
    ) -> tuple[Entry, Progress, Resident | None]:
        """Start what can be started, and wait for the first result."""
        while True:
            self._fill(waiting, advance)
            done = wait(self.busy.values(), return_when=FIRST_COMPLETED).done.pop()
            self.busy = {lane: future for lane, future in self.busy.items() if future is not done}
            if done in self.running:
                progress, resident = done.result()
                return self.running.pop(done), progress, resident

    def _fill(self, waiting: deque[Entry], advance: Callable[[Task], Progress]) -> None:
        for lane, process in enumerate(self.processes):
            own = (e for e in waiting if not isinstance(e[1], Resident) or e[1].lane == lane)
            if lane in self.busy or (entry := next(own, None)) is None:
                continue
            wanted = {task.number for _, task in waiting if isinstance(task, Resident)}
            waiting.remove(entry)
            others = (task for _, task in (*waiting, *self.running.values()))
            taken = {lane, *self.busy, *(t.lane for t in others if isinstance(t, Resident))}
            share = len(taken) < len(self.processes) and all(
                isinstance(task, Resident) for _, task in waiting
            )
            place = lane, next(self.numbers)
            self.busy[lane] = process.submit(_take_turn, advance, entry[1], place, wanted, share)
            self.running[self.busy[lane]] = entry


def _take_turn(
    advance: Callable[[Task], Progress],
    task: Task | Resident,
    place: tuple[int, int],
    wanted: set[int],
    share: bool,
) -> tuple[Progress, Resident | None]:
    """With `share`, a lane is idle, and gets half of the search."""
    for number in _residents.keys() - wanted:
        del _residents[number]
    task = _residents.pop(task.number) if isinstance(task, Resident) else task
    progress = advance(task)
    if not isinstance(task, Proof) or task not in progress.remaining:
        return progress, None
    progress.remaining.remove(task)
    if share:
        progress.remaining.append(task.shed_half())
    _residents[place[1]] = task
    return progress, Resident(*place, task.bound)
