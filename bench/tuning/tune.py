"""A whole tuning: from a suite and a budget to a suite with the best settings found."""

import statistics
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.configuration import Configuration
from bench.running.checks import checked_setup
from bench.running.pools import LocalPool
from bench.running.progress import say
from bench.running.schedule import Dispatcher
from bench.solvers import SOLVERS
from bench.suites.suite import Suite
from bench.tuning.search import Gain, Search
from bench.tuning.spaces import usable_space
from bench.tuning.stopwatch import Stopwatch
from bench.tuning.suite_file import tuned_suite
from networks.deadline import Deadline
from networks.errors import InputError
from networks.files import blaming, refuse_overwriting, write_bytes

LONGEST_JOB = 0.05  # Of the budget.
SHIFT = 0.01  # Of the usual limit.


def tune(
    suite: Suite, budget: float, out: Path, jobs: int | None = None, seed: int = 0
) -> tuple[list[str], bool]:
    """Write `out`. Returns the findings, and whether the defaults' own answers were right."""
    deadline, bases = Deadline(budget), _bases(suite)
    if out.suffix != ".toml":
        raise InputError(f"{out}: a suite's name must end in .toml")
    refuse_overwriting([out], suite.files)
    with blaming(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    setup = checked_setup(replace(suite, configurations=bases), jobs, is_local=True)
    adapter = SOLVERS.load(bases[0].solver)
    space = usable_space(bases[0], adapter)
    with closing(LocalPool(setup.jobs)) as pool:
        stopwatch = Stopwatch(suite, bases, Dispatcher(pool, setup))
        limits = {name: min(s, LONGEST_JOB * budget) for name, s in stopwatch.limits.items()}
        shift = SHIFT * statistics.median(limits.values())
        search = Search(stopwatch, limits, shift, deadline, setup.jobs, seed, say)
        gain = search.run(space, list(getattr(adapter, "PROFILES", {}).values()))
    findings = _findings(search, gain)
    notes = [f"Written by `relubench tune` from the suite {suite.name}.", *findings]
    notes.append(f"Tuned on, so no fair test: {', '.join(search.times)}")
    write_bytes(out, tuned_suite(suite, bases, search.best, notes, out).encode())
    return findings, all(settings for settings, _ in search.thrown_out)


def _bases(suite: Suite) -> list[Configuration]:
    """The suite's first configuration for each kind of instance, with the solver's defaults."""
    plain: dict[str, Any] = {"profile": "default", "match": "", "name": None, "reference": False}
    ours = [replace(each, **plain) for each in suite.configurations if not each.entrant]
    if not ours:
        raise InputError("an entrant cannot be tuned")
    firsts = {
        kind: next((each for each in ours if each.only in (None, kind)), None)
        for kind in ("networks", "models")
    }
    if firsts["networks"] is firsts["models"]:
        return ours[:1]
    return [replace(each, only=kind) for kind, each in firsts.items() if each]


def _findings(search: Search, gain: Gain | None) -> list[str]:
    lines = [
        f"Tried {len(search.scores) - 1} settings on {len(search.times)} instances, in CPU time "
        f"with a limit of {max(search.limits.values()):.3g} s and a shift of {search.shift:.2g} s."
    ]
    for settings, why in search.thrown_out:
        lines.append(f"Thrown out: {settings}: {why}" if settings else f"WRONG BY DEFAULT: {why}")
    if gain is None:
        return [*lines, "No setting beat the defaults."]
    lines += [f"Best: {search.best}", f"{gain}."]
    return lines if gain.low > 1 else [*lines, "That does not show a gain over the defaults."]
