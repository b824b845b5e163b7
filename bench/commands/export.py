"""`export`: write an instance's MILP, or all of a suite's, for any solver to read."""

from pathlib import Path
from typing import Any

import click

from bench.commands.options import (
    FILE,
    bounds_option,
    formulation_option,
    jobs_option,
    rows_option,
)
from bench.configuration import Configuration, plural
from networks.errors import InputError
from networks.files import refuse_overwriting


@click.command()
@click.argument("network", type=FILE, required=False)
@click.argument("prop", metavar="[PROPERTY]", type=FILE, required=False)
@click.option("--suite", "source", metavar="NAME|FILE", help="Write every MILP of this suite.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="A .mps or .lp file, or a folder for a suite.",
)
@formulation_option
@bounds_option
@rows_option
@click.option("--arithmetic", default="model", help="real leaves out the model's rounding.")
@click.option("--minimise", is_flag=True, help="Keep the disjuncts that bounds already close.")
@click.option(
    "--embed", is_flag=True, help="The network alone, with exact outputs and no objective."
)
@jobs_option
def command(
    network: Path | None,
    prop: Path | None,
    source: str | None,
    out: Path,
    embed: bool,
    jobs: int | None,
    **axes: Any,
) -> None:
    """Write an instance's MILP, or all of a suite's, as files."""
    if embed and (source or axes["minimise"]):
        raise click.UsageError("--embed goes with neither --suite nor --minimise")
    if source and not network:
        _export_suite(source, out, jobs, axes)
    elif network and prop and not source:
        _export_instance(network, prop, out, Configuration(**axes), embed)
    else:
        raise click.UsageError("give NETWORK and PROPERTY, or else --suite")


def _export_suite(source: str, out: Path, jobs: int | None, axes: dict[str, Any]) -> None:
    from bench.running.exporting import export_suite
    from bench.suites import Overrides, load_suite

    origin = click.get_current_context().get_parameter_source
    given: dict[str, Any] = {
        plural(name): [value]
        for name, value in axes.items()
        if origin(name) is not click.core.ParameterSource.DEFAULT
    }
    suite = load_suite(source, Overrides(**given))
    written, failures = export_suite(suite, out, jobs)
    click.echo(f"Wrote {len(written)} MILPs to {out}, with {suite.name}.test and .solu.")
    if failures:
        raise InputError(f"{failures[0]} (MILPs not written: {len(failures)})")


def _export_instance(
    network: Path, prop: Path, out: Path, chosen: Configuration, embed: bool
) -> None:
    from encoders.files import write_milp
    from networks.onnx import read_onnx
    from networks.vnnlib import read_vnnlib
    from prover.formulations import Formulation
    from prover.single_model import encode

    refuse_overwriting([out], [network, prop])
    model, asked = read_onnx(network), read_vnnlib(prop)
    if embed:
        encoding = Formulation.named(chosen.formulation).embed(model, asked.input_set)
    else:
        encoding = encode(model, asked, chosen.formulation, chosen.minimise, chosen.arithmetic)
    milp = encoding.milp
    write_milp(milp, out)
    click.echo(f"Wrote {out}: {milp.rows} rows, {milp.columns} columns, {milp.binaries} binaries.")
    if encoding.distrust:
        click.echo(f"Its minimum proves nothing: {encoding.distrust}.")
    if embed:
        first, last = model.input_size, model.input_size + model.output_size - 1
        click.echo(
            f"Columns x0 to x{first - 1} are the inputs, and x{first} to x{last} the outputs."
        )
    elif not encoding.distrust:
        click.echo(f"The property holds if the minimum is at least {encoding.cutoff:.3g}.")
