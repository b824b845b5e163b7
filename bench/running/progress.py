"""What a run tells its user on standard error while it works."""

import time
from collections import Counter
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from bench.records import Record

LOG_SECONDS = 30


def say(message: str, style: str | None = None) -> None:
    Console(stderr=True).print(
        message, style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


class Display:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, name: str, total: int, quiet: bool) -> None:
        console = Console(stderr=True, quiet=quiet)
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[tally]}"),
            console=console,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task(name, total=total, tally="")
        self.total, self.quiet = total, quiet
        self.verdicts: Counter[str] = Counter()
        self.reused, self.logged = 0, time.monotonic()

    def __enter__(self) -> "Display":
        self.bar.start()
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        if not self.bar.disable:
            self.bar.update(self.task, completed=self.verdicts.total(), tally=self._tally())
            self.bar.stop()
        self._log()
        if kind and not self.quiet:
            say("Stopped early. The same command resumes from here.")

    def add(self, record: Record, is_new: bool) -> None:
        self.verdicts[record.verdict] += 1
        self.reused += not is_new
        if not is_new:
            return
        self.bar.update(self.task, completed=self.verdicts.total(), tally=self._tally())
        if record.verdict in ("error", "memout") and not self.quiet:
            say(
                f"{record.verdict}: {record.solver} on {record.instance}: {record.reason}", "yellow"
            )
        if self.bar.disable and time.monotonic() > self.logged + LOG_SECONDS:
            self._log()

    def drop(self, count: int) -> None:
        self.total -= count
        self.bar.update(self.task, total=self.total)

    def _tally(self) -> str:
        return ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.most_common())

    def _log(self) -> None:
        self.logged = time.monotonic()
        if self.verdicts and not self.quiet:
            reused = f" ({self.reused} from earlier runs)" if self.reused else ""
            say(f"{self.verdicts.total()} of {self.total} jobs{reused}: {self._tally()}")
