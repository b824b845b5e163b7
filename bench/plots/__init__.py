"""Figures, drawn from records alone. docs/analysis.md describes each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.analysis.run import Run
from bench.plots import breakdowns, curves, models, times, walls
from bench.plots.canvas import Picture, Plot, house_style, render

# Each yields the plots that the records support, which may be none.
SOURCES = (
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
    run = Run.read(folder)
    out = out or folder
    out.mkdir(parents=True, exist_ok=True)
    paths = []
    for picture in draw(run, ("png", "svg")):
        for suffix, content in picture.files.items():
            paths.append(out / f"{picture.name}.{suffix}")
            paths[-1].write_bytes(content)
    return paths


def draw(run: Run, formats: Sequence[str]) -> list[Picture]:
    with house_style():
        return [render(plot, formats) for plot in plots(run)]


def plots(run: Run) -> Iterator[Plot]:
    if len(run.ran):
        for source in SOURCES:
            yield from source(run)
