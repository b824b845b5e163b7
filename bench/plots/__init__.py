"""Figures, drawn from records alone. docs/analysis.md describes each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.analysis.frame import write_outputs
from bench.analysis.run import Run
from bench.plots import breakdowns, curves, models, overview, times, walls
from bench.plots.canvas import Picture, Plot, house_style, render

FORMATS = ("png", "svg")
# Each yields the plots that the records support, which may be none.
SOURCES = (
    overview.of_run,
    walls.headlines,
    walls.wall_maps,
    times.against_size,
    times.against_radius,
    curves.cactus,
    curves.performance_profile,
    breakdowns.outcomes,
    times.by_instance,
    breakdowns.phases,
    models.time_against_unstable,
    models.relaxation_against_depth,
    models.tightening,
    curves.bound_traces,
)


def draw_plots(folder: Path, out: Path | None = None) -> list[Path]:
    """Write a run's figures as PNG and SVG, beside its records or into `out`."""
    return write_outputs(folder, out, _files(draw(Run.read(folder), FORMATS)))


def draw_overview(tree: Path, out: Path | None = None) -> list[Path]:
    """Write the figure that the tree's `overview.toml` asks for, if it has one."""
    with house_style():
        files = _files([render(plot, FORMATS) for plot in overview.of_tree(tree)])
    return write_outputs(tree, out, files) if files else []


def _files(pictures: list[Picture]) -> dict[str, bytes]:
    return {f"{p.name}.{suffix}": content for p in pictures for suffix, content in p.files.items()}


def draw(run: Run, formats: Sequence[str]) -> list[Picture]:
    with house_style():
        return [render(plot, formats) for plot in plots(run)]


def plots(run: Run) -> Iterator[Plot]:
    if len(run.ran):
        for source in SOURCES:
            yield from source(run)
