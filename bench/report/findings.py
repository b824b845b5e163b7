"""What a run shows, in sentences computed from its records."""

from collections.abc import Iterator

import numpy as np

from bench.analysis import comparison
from bench.analysis.frame import PHASES
from bench.analysis.labels import count, counted, number, percent
from bench.analysis.run import NOTHING_MEASURED, Run, limit_text
from bench.analysis.walls import ORDINARY_PARAMETERS, Wall, furthest


def findings(run: Run) -> list[str]:
    if run.ran.empty:
        return [NOTHING_MEASURED]
    sources = (_leader, _runner_up, _walls, _growth, _deciders, _time, _noise, _failures)
    return [sentence for source in sources for sentence in source(run)]


def _leader(run: Run) -> Iterator[str]:
    standings, name = comparison.standings(run), comparison.leader(run)
    decided = standings.decided[name]
    sentence = (
        f"{name} decided {decided:,} of the {counted(standings.tried[name], 'instance')} "
        f"it tried, within {limit_text(run.ran)}."
    )
    if len(standings) > 1:
        together = standings.decided[comparison.VIRTUAL_BEST]
        sentence += f" No configuration decided more; all together decided {together:,}."
    yield sentence


def _runner_up(run: Run) -> Iterator[str]:
    leader = comparison.leader(run)
    ratios = comparison.ratios(run, leader).dropna()
    if len(ratios):
        name = ratios.ratio.idxmin()
        row = ratios.loc[name]
        doubt = ": no clear difference" if row.low <= 1 <= row.high else ""
        yield (
            f"The quickest of the others, {name}, took {number(row.ratio)} times the time of "
            f"{leader} (95% interval {number(row.low)} to {number(row.high)}){doubt}."
        )


def _walls(run: Run) -> Iterator[str]:
    for family, sweep in run.main_sweeps.items():
        cleared = [wall for wall in run.walls_of(sweep) if _parameters(wall) > 0]
        if not cleared:
            continue
        best = furthest(cleared)
        ties = len({w.configuration for w in cleared if _parameters(w) == _parameters(best)}) - 1
        others = f" and {counted(ties, 'other')}" if ties else ""
        yield (
            f"On {run.sweep_name(family)}, the furthest wall is at "
            f"{best.text('network_parameters')} parameters "
            f"(width {count(best.size('width'))}, depth {best.depth}), by {best.configuration}"
            f"{others}. An ordinary network has "
            f"{number(ORDINARY_PARAMETERS / _parameters(best))} times as many."
        )


def _parameters(wall: Wall) -> float:
    return wall.size("network_parameters")


def _growth(run: Run) -> Iterator[str]:
    if exponents := [fit.exponent for fit in run.growth]:
        yield (
            f"At the widest networks measured, time grows as the parameter count to the power "
            f"{np.median(exponents):.1f} (the median of {counted(len(exponents), 'fit')})."
        )


def _deciders(run: Run) -> Iterator[str]:
    ours = run.ran[run.ran.strategy != "external"]
    shares = ours.phase[ours.decided].value_counts(normalize=True)
    if len(shares):
        parts = ", ".join(f"{phase} {percent(share)}" for phase, share in shares.items())
        yield f"Decided jobs, by what decided them: {parts}."


def _time(run: Run) -> Iterator[str]:
    totals = [run.ran[f"{phase}_seconds"].sum() for phase in PHASES]
    if max(totals) > 0:
        share = percent(max(totals) / max(run.ran.seconds.sum(), sum(totals)))
        yield f"The {PHASES[np.argmax(totals)]} phase took the most time: {share} of the total."


def _noise(run: Run) -> Iterator[str]:
    noise = comparison.seed_noise(run)
    if len(noise):
        typical = noise.median()
        yield (
            f"Repeats differ by a factor of {number(typical.repeats)}, and solvers by "
            f"{number(typical.solvers)}; noise accounts for {percent(typical.noise_share)} of the "
            "variance between solvers (medians over methods)."
        )


def _failures(run: Run) -> Iterator[str]:
    if errors := (run.jobs.verdict == "error").sum():
        yield f"No statistic counts the {counted(errors, 'error')}; the job table gives reasons."
    if memouts := (run.jobs.verdict == "memout").sum():
        yield f"{counted(memouts, 'job')} ran out of memory."
