"""Accuracy against the radius and by round, and pictures of counterexamples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from bench.plots.canvas import Plot, house_style, panels, render
from bench.robustness.survey import Accuracy, Survey
from networks.arrays import Array
from networks.deformations import Deformation

LINES: dict[str, dict[str, Any]] = {
    "clean": {"color": "#555555", "linestyle": "--"},
    "attacked": {"color": "#e69f00", "marker": "s", "markersize": 7, "markerfacecolor": "white"},
    "certified": {"color": "#0072b2", "marker": "o"},
}


def _accuracy_lines(axes: Axes, xs: Sequence[float], points: Sequence[Accuracy]) -> None:
    heights = {name: [point.percent(name) for point in points] for name in LINES}
    for name, style in LINES.items():
        axes.plot(xs, heights[name], label=name, **style)
    undecided = heights["certified"], heights["attacked"]
    axes.fill_between(xs, *undecided, color="#e69f00", alpha=0.25, linewidth=0, label="undecided")
    axes.set_ylim(-2, 102)


def _save(figure: Figure, stem: Path) -> Path:
    figure.axes[0].set_ylabel("accuracy (%)")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    for suffix, content in render(Plot(stem.name, "", figure), ("png", "svg")).files.items():
        stem.with_suffix(f".{suffix}").write_bytes(content)
    return stem.with_suffix(".png")


def draw_curve(survey: Survey, points: Sequence[Accuracy]) -> Path:
    how = survey.deformation
    points = [Accuracy.of(survey.brackets, 0), *points]
    with house_style():
        title = f"{survey.classifier.path.name} under {how.kind}, {len(survey.data)} samples"
        figure, [[axes]] = panels(title, 1, 1, 3.2)
        _accuracy_lines(axes, [point.radius for point in points], points)
        axes.set_xlabel(f"{how.kind} radius{' (pixels)' if how.discrete else ''}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=how.discrete, steps=[1, 2, 5, 10]))
        return _save(figure, survey.folder / "accuracy")


def draw_rounds(title: str, series: dict[str, list[Accuracy]], folder: Path) -> Path:
    with house_style():
        figure, [row] = panels(title, 1, len(series), 3.2)
        for axes, (name, points) in zip(row, series.items(), strict=True):
            _accuracy_lines(axes, range(len(points)), points)
            axes.set(title=f"{points[0].samples} {name} samples", xlabel="round")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return _save(figure, folder / "rounds")


def draw_counterexamples(survey: Survey) -> list[Path]:
    """One picture a broken sample, in place of any from an earlier run."""
    folder = survey.folder / "counterexamples"
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("sample-*.png"):
        stale.unlink()
    paths = []
    with house_style():
        triptych = _Triptych(survey.deformation, survey.data.inputs)
        for row, bracket in enumerate(survey.brackets):
            if (result := bracket.counterexample) is None:
                continue
            original, label = survey.data.inputs[row], survey.data.labels[row]
            titles = (
                f"original: class {survey.classifier.names[label]}",
                f"difference, at most {np.abs(result - original).max():.3g}",
                f"result: class {survey.classifier.rival(result, label)}",
            )
            heading = f"Sample {row}, {survey.deformation.kind} radius {bracket.broken:.4g}"
            paths.append(folder / f"sample-{row}.png")
            triptych.draw(heading, titles, original, result).save(paths[-1], compress_level=1)
    return paths


class _Triptych:
    """One figure that is filled again for each counterexample, which is far quicker than many."""

    def __init__(self, how: Deformation, inputs: Array) -> None:
        self.pixels = how.pixels
        self.low = how.low if np.isfinite(how.low) else inputs.min()
        self.span = ((how.high if np.isfinite(how.high) else inputs.max()) - self.low) or 1.0
        self.figure = Figure(figsize=(7.2, 3), dpi=100)
        self.canvas = FigureCanvasAgg(self.figure)
        margins = {"left": 0.07, "right": 0.97, "top": 0.8, "bottom": 0.14, "wspace": 0.32}
        self.row = self.figure.subplots(1, 3, gridspec_kw=margins)
        for axes in self.row:
            if self.pixels is None:
                axes.set_xlabel("input")
                axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            else:
                axes.set_axis_off()

    def draw(
        self, heading: str, titles: Sequence[str], original: Array, result: Array
    ) -> Image.Image:
        self.figure.suptitle(heading)
        panes = (original, result - original, result)
        drawn = []
        for position, (axes, title, values) in enumerate(zip(self.row, titles, panes, strict=True)):
            axes.set_title(title)
            show = self._bars if self.pixels is None else self._image
            drawn.append(show(axes, values, is_difference=position == 1))
        self.canvas.draw()
        for artist in drawn:
            artist.remove()
        return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")

    def _bars(self, axes: Axes, values: Array, is_difference: bool) -> Any:
        reach = 1.1 * np.abs(values).max() or 1.0
        whole = min(self.low, values.min()), max(self.low + self.span, values.max())
        axes.set_ylim((-reach, reach) if is_difference else whole)
        return axes.stairs(values, np.arange(len(values) + 1) - 0.5, fill=True, color="#0072b2")

    def _image(self, axes: Axes, values: Array, is_difference: bool) -> Any:
        if is_difference:  # Stretched, with no change in the middle of the scale.
            shades = 0.5 + values / (2 * np.abs(values).max() or 1.0)
        else:
            shades = (values - self.low) / self.span
        image = shades[self.pixels].clip(0, 1)
        if image.shape[2] != 3:  # Channels that are not colours go side by side.
            image = np.hstack(list(image.transpose(2, 0, 1)))
        colours = "coolwarm" if is_difference else "gray"
        return axes.imshow(image, cmap=colours, vmin=0, vmax=1, interpolation="nearest")
