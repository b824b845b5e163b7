"""Walls against each other: paired ratios, and each axis's effect with the others held fixed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bench.analysis.run import Run
from bench.analysis.statistics import Estimate
from bench.analysis.walls import Wall


class Effect(NamedTuple):
    """The factor by which going from `before` to `after` moves the wall, over `pairs` of walls."""

    sweep: str
    axis: str
    before: str
    after: str
    pairs: int
    ratio: Estimate


def wall_ratio(wall: Wall, other: Wall) -> Estimate | None:
    return wall.estimate / other.estimate if wall.estimate and other.estimate else None


def ladders(run: Run) -> list[dict[str, Wall]]:
    """Each ladder's walls, by configuration."""
    found: dict[tuple, dict[str, Wall]] = defaultdict(dict)
    for wall in run.walls:
        found[wall.sweep, wall.depth][wall.configuration] = wall
    return list(found.values())


def wall_ratios(run: Run) -> Iterator[tuple[Wall, Wall, Estimate]]:
    """Before, after and their ratio, for the run's pairs of configurations on each ladder."""
    for walls in ladders(run):
        for before, after in run.pairs:
            if {before, after} <= walls.keys() and (r := wall_ratio(walls[after], walls[before])):
                yield walls[before], walls[after], r


def axis_effects(run: Run) -> list[Effect]:
    """Geometric means over the depths and over the values of the other axes."""
    ratios = defaultdict(list)
    for before, after, ratio in wall_ratios(run):
        if change := run.pairs[before.configuration, after.configuration]:
            ratios[before.sweep, *change].append(ratio)
    ordered = sorted(ratios.items(), key=lambda item: item[0][:2])
    return [Effect(*key, len(each), Estimate.geometric_mean(each)) for key, each in ordered]


def training_ratios(run: Run) -> Iterator[tuple[Wall, Wall, Estimate | None]]:
    """Walls that differ in training alone, against ordinary training where the run has it."""
    sweeps = run.proofs.drop_duplicates("sweep").set_index("sweep")
    others = sweeps[["family", "data", "radius_fraction"]].assign(
        radius=sweeps.radius.where(sweeps.radius_fraction.isna())
    )
    groups = defaultdict(list)
    for wall in run.walls:
        groups[str(list(others.loc[wall.sweep])), wall.depth, wall.configuration].append(wall)
    for walls in groups.values():
        walls.sort(key=lambda wall: sweeps.training[wall.sweep] != "ordinary")
        for wall in walls[1:]:
            yield walls[0], wall, wall_ratio(wall, walls[0])


def leaders(walls: list[Wall]) -> list[Wall]:
    """The widest of one ladder's walls, then all that are not clearly behind it."""
    best, *others = sorted(walls, key=lambda wall: -wall.width)

    def is_behind(wall: Wall) -> bool:
        ratio = wall_ratio(best, wall)
        return ratio.excludes_one if ratio else wall.high < best.low

    return [best, *(wall for wall in others if not is_behind(wall))]
