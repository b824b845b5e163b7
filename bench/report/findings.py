"""What a run shows, in sentences computed from its records."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from bench.analysis import comparison, effects
from bench.analysis.frame import PHASES
from bench.analysis.labels import counted, number, percent
from bench.analysis.run import NOTHING_MEASURED, Run, limit_text
from bench.analysis.wall_tables import UNREPLICATED

MOST_NAMED = 5


def findings(run: Run) -> list[str]:
    if run.ran.empty:
        return [NOTHING_MEASURED]
    climbed = any(len(wall.cells) > 1 for wall in run.walls)
    leading = (_walls, _effects, _doubts) if climbed else (_decided, _times)
    sources = (*leading, _deciders, _time, _noise, _failures)
    return [sentence for source in sources for sentence in source(run)]


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _decided(run: Run) -> Iterator[str]:
    standings, name = comparison.standings(run), comparison.reference(run)
    sentence = (
        f"{name} decided {standings.decided[name]:,} of the "
        f"{counted(standings.tried[name], 'instance')} it tried, within {limit_text(run.ran)}."
    )
    if comparison.VIRTUAL_BEST in standings.index:
        sentence += f" All together decided {standings.decided[comparison.VIRTUAL_BEST]:,}."
    yield sentence


def _times(run: Run) -> Iterator[str]:
    groups = defaultdict(list)
    for each in comparison.against_reference(run):
        words = each.ratio.ranked("slower", "quicker")
        groups[words, each.other].append(f"{each.name} at {each.ratio}")
    for (words, other), names in groups.items():
        yield f"Time relative to {other}, with 95% intervals; {words}: {_listed(names)}."


def _walls(run: Run) -> Iterator[str]:
    main = set(map(run.sweep_name, run.main_sweeps))
    for walls in effects.ladders(run):
        best, *level = effects.leaders(list(walls.values()))
        if best.sweep not in main:
            continue
        accuracy = best.mean("accuracy")
        sentence = (
            f"On {best.sweep} at depth {best.depth}, the wall of {best.configuration} is at width "
            f"{best.text_with_interval()}: {best.text('network_parameters')} parameters"
            f"{f', {percent(accuracy)} accurate' if accuracy >= 0 else ''}."
        )
        if level:
            names = _listed([wall.configuration for wall in level])
            sentence += f" The run cannot tell it from {names}."
        if behind := len(walls) - 1 - len(level):
            sentence += f" It is clearly further than {counted(behind, 'other')}."
        yield sentence


def _effects(run: Run) -> Iterator[str]:
    groups = defaultdict(list)
    for effect in effects.axis_effects(run):
        groups[effect.sweep, effect.axis].append(effect)
    for (sweep, axis), found in groups.items():
        clear = sorted((e for e in found if e.ratio.excludes_one), key=lambda e: -abs(e.ratio.log))
        changes = _listed([f"{e.before} to {e.after} by {e.ratio}" for e in clear])
        moved = f"moves the wall's width: {changes}" if clear else "makes no clear difference"
        yield f"On {sweep}, on average over all else, a change of {axis} {moved}."


def _doubts(run: Run) -> Iterator[str]:
    statuses = Counter[str](wall.status for wall in run.walls)
    doubts = {"poor": "a poor fit", "extrapolated": "an extrapolated fit", "no fit": "no fit"}
    if parts := [f"{statuses[s]:,} with {words}" for s, words in doubts.items() if statuses[s]]:
        yield f"Of {counted(len(run.walls), 'wall')}: {', '.join(parts)}."
    if not all(wall.replicated for wall in run.walls):
        yield UNREPLICATED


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
