"""`robustness`: a classifier's certified accuracy on labelled samples."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bench.commands.classifier_options import RADIUS_DEFAULTS, protect_inputs, shared_arguments
from bench.commands.options import FOLDER, LOCAL_RESULTS
from bench.configuration import Configuration
from networks.errors import InputError

WRITTEN = ("accuracy.*", "samples.csv", "records.*", "counterexamples/*", "witnesses/*")


@click.command(context_settings={"show_default": True})
@click.option("--radius", "radii", type=float, multiple=True,
              help="Where the curve ends; repeat it to choose every point.  "
                   f"[default: {RADIUS_DEFAULTS}]")  # fmt: skip
@click.option("--smallest", is_flag=True, help="Also find each sample's smallest deformation.")
@click.option("--tolerance", type=click.FloatRange(1e-6, 1), default=0.01,
              help="The relative gap at which --smallest stops.")  # fmt: skip
@click.option("--out", type=FOLDER,
              help="The run's folder, resumed if it exists.  "
                   "[default: results/local/robustness-NETWORK-DEFORMATION]")  # fmt: skip
@click.option("--plots/--no-plots", default=True, help="Draw the curve and the counterexamples.")
@click.option("--at-least", type=click.FloatRange(0, 1), metavar="SHARE",
              help="Exit with 1 if fewer are certified at the largest radius.")  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@shared_arguments
def command(
    radii: tuple[float, ...],
    smallest: bool,
    tolerance: float,
    out: Path | None,
    plots: bool,
    at_least: float | None,
    as_json: bool,
    options: Configuration,
    count: int | None,
    **reading: Any,
) -> None:
    """Measure a classifier's certified accuracy on labelled samples.

    NETWORK is an ONNX file. DATA is `digits`, `fashion-mnist`, or .npz, CSV or IDX files.
    """
    from bench.robustness import tables
    from bench.robustness.survey import Survey
    from bench.robustness.task import Task

    task = Task.read(**reading)
    curve, how = task.curve(radii), task.deformation
    if smallest and not curve[-1]:
        raise InputError("--smallest starts its search at the radius, which must be above zero")
    folder = out or LOCAL_RESULTS / f"robustness-{task.classifier.path.stem}-{how.kind}"
    protect_inputs(folder, WRITTEN, reading)
    survey = Survey(task.classifier, task.samples.data[:count], how, options, folder)
    if smallest:
        survey.narrow(curve[-1], tolerance)
    points = survey.settle(curve)
    tables.write_tables(survey, points)
    lines = [f"Accuracy on {len(survey.data)} samples under {how.kind}:"]
    lines += tables.accuracy_lines(points)
    if smallest:
        lines += tables.smallest_lines(survey.brackets)
    lines.append(f"Each sample: {folder / 'samples.csv'}")
    summary: dict[str, Any] = {
        "deformation": how.kind,
        "accuracy": [*map(asdict, points)],
        "folder": str(folder),
    }
    summary["samples"] = tables.sample_rows(survey)
    click.echo(json.dumps(summary) if as_json else "\n".join(lines))
    if plots:
        from bench.robustness import figures

        click.echo(f"Curve: {figures.draw_curve(survey, points)}", err=as_json)
        if pictures := figures.draw_counterexamples(survey):
            click.echo(f"Counterexamples ({len(pictures)}): {pictures[0].parent}", err=as_json)
    last = points[-1]
    if at_least and last.certified / last.samples < at_least:
        found = f"{last.certified} of {last.samples} samples are certified"
        click.echo(f"{found} at radius {last.radius:g}, fewer than {at_least:g} of them", err=True)
        raise SystemExit(1)
