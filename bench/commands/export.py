"""`export`: write an instance's MILP for any solver to read."""

from pathlib import Path

import click

from bench.commands.options import FILE, formulation_option
from networks.files import refuse_overwriting


@click.command()
@click.argument("network", type=FILE)
@click.argument("prop", metavar="PROPERTY", type=FILE)
@click.option("--out", type=FILE, required=True, help="A .mps or .lp file.")
@formulation_option
@click.option("--arithmetic", default="model", help="real leaves out the model's rounding.")
@click.option("--minimise", is_flag=True, help="Keep the disjuncts that bounds already close.")
def command(
    network: Path, prop: Path, out: Path, formulation: str, minimise: bool, arithmetic: str
) -> None:
    """Write an instance's MILP as an MPS or LP file."""
    from encoders.files import write_milp
    from networks.onnx import read_onnx
    from networks.vnnlib import read_vnnlib
    from prover.single_model import encode

    refuse_overwriting([out], [network, prop])
    encoding = encode(read_onnx(network), read_vnnlib(prop), formulation, minimise, arithmetic)
    milp = encoding.milp
    write_milp(milp, out)
    click.echo(f"Wrote {out}: {milp.rows} rows, {milp.columns} columns, {milp.binaries} binaries.")
    if encoding.distrust:
        click.echo(f"Its minimum proves nothing: {encoding.distrust}.")
    else:
        click.echo(f"The property holds if the minimum is at least {encoding.cutoff:.3g}.")
