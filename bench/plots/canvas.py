"""What all figures share: size, axes, legends, and files that repeat byte for byte."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from PIL import Image

from bench.analysis.labels import printable

WIDTH_INCHES = 8.0
TITLE_CHARACTERS = 84
LEGEND_CHARACTERS = 108
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
STYLE = {
    "figure.dpi": 150,
    "figure.titlesize": 11,
    "figure.titleweight": "bold",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 9,
    # A fixed height spares matplotlib a slow search for it.
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "relubench",
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Picture:
    """A rendered plot. `files` maps a format to its bytes."""

    name: str
    caption: str
    files: dict[str, bytes]


@contextmanager
def house_style() -> Iterator[None]:
    """Our style alone, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A name in a script that the font lacks is still right in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def render(plot: Plot, formats: Sequence[str]) -> Picture:
    canvas = FigureCanvasAgg(plot.figure)
    # Laid out once here; left on, the layout would run again for every format.
    if engine := plot.figure.get_layout_engine():
        engine.execute(plot.figure)
    plot.figure.set_layout_engine(None)
    files = {}
    for suffix in formats:
        content = io.BytesIO()
        if suffix == "png":
            canvas.draw()
            pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            # A palette makes the file a third of the size.
            pixels.quantize(64, Image.Quantize.MAXCOVERAGE).save(content, "png")
        else:
            plot.figure.savefig(content, format=suffix, metadata={"Date": None, "Creator": None})
        files[suffix] = content.getvalue()
    return Picture(plot.name, plot.caption, files)


def panels(
    title: str, rows: int, columns: int, height: float, sharex: bool = True, sharey: bool = True
) -> tuple[Figure, np.ndarray]:
    """A titled figure and its rows x columns of axes. `height` is a row's, in inches."""
    figure = Figure(figsize=(WIDTH_INCHES, 1.2 + rows * height), layout="constrained")
    figure.suptitle(textwrap.fill(printable(title), TITLE_CHARACTERS, max_lines=2))
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey)


def wrapped_panels(
    title: str, number: int, xlabel: str, ylabel: str
) -> tuple[Figure, Sequence[Axes]]:
    """Any number of panels on shared axes, in as many rows as they need."""
    rows = -(-number // 4)
    columns = -(-number // rows)
    figure, grid = panels(title, rows, columns, 3.4 if number == 1 else 2.4)
    flat = list(grid.flat)
    for spare in flat[number:]:
        spare.remove()
    for axes in flat[number - columns : number]:
        axes.set_xlabel(xlabel)
        axes.tick_params(labelbottom=True)
    for axes in grid[:, 0]:
        axes.set_ylabel(ylabel)
    return figure, flat[:number]


def add_legend(figure: Figure, entries: dict[str, Artist]) -> None:
    labels = [shorten(label, 44) for label in entries]
    columns = len(labels)
    if sum(len(label) + 8 for label in labels) > LEGEND_CHARACTERS:
        columns = LEGEND_CHARACTERS // (max(map(len, labels)) + 8)
    figure.legend(list(entries.values()), labels, loc="outside lower center", ncols=columns)


def log_axis(axes: Axes, which: str, most_ticks: int = 6) -> None:
    """Call it once the data or the limits are set. The axis spans two powers of ten at least."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    low, high = getattr(axes, f"get_{which}lim")()
    if np.floor(np.log10(high)) <= np.ceil(np.log10(low)):
        ends = 10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high))
        axes.set(**{f"{which}lim": (ends[0] / 1.1, ends[1] * 1.1)})
    axis.set_major_locator(LogLocator(numticks=most_ticks))
    plain_ticks(axis)


def sweep_axis(axes: Axes, values: np.ndarray, most_ticks: int) -> None:
    """A logarithmic x axis with ticks at some of the values that were run."""
    axes.set_xscale("log")
    gap = np.log(values[-1] / values[0]) / most_ticks
    ticks = [values[0]]
    for value in values[1:]:
        if np.log(value / ticks[-1]) >= gap:
            ticks.append(value)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def plain_ticks(axis: Axis) -> None:
    """Labels for powers of ten that need no mathtext."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: power_of_ten(value)))
    axis.set_minor_locator(NullLocator())


def power_of_ten(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) <= 1e3:
        return f"{value:g}"
    exponent = str(round(np.log10(abs(value))))
    return f"{'-' if value < 0 else ''}10{exponent.translate(SUPERSCRIPTS)}"


def shorten(name: str, length: int = 30) -> str:
    """Cut the middle, since names often differ only at one end."""
    name = printable(name)
    half = length // 2
    return name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}"


def spread(length: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indices below `length`, the ends included."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(int)


def family_name(stem: str, family: str, families: int) -> str:
    """A file's name, which says the family only if the run has several."""
    return stem if families == 1 else f"{stem}-{re.sub(r'[^A-Za-z0-9]+', '_', family)}"
