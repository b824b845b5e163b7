"""`supports`: what we can verify, as VNN-LIB 2.0 asks a verifier to report it."""

from collections.abc import Callable, Iterable

import click


def _operators() -> list[str]:
    from networks.onnx.operators import ON_VARIABLES, constants

    return sorted(name.split(".")[-1] for name in [*ON_VARIABLES, *constants.OPERATORS])


def _opsets() -> tuple[int, int]:
    from networks.onnx.model_file import OLDEST_RUNNABLE_OPSET
    from networks.onnx.runtime import newest_opset

    return OLDEST_RUNNABLE_OPSET, newest_opset()


ANSWERS: dict[str, Callable[[], Iterable[object]]] = {
    "onnx-opset-versions": _opsets,
    "onnx-element-types": "real float32 float64".split,
    "onnx-operators": _operators,
    "vnnlib-versions": "1.0 2.0".split,
    "hidden-node-theories": "NH H".split,
    "multiple-input-output-theories": "SIO MIO".split,
    "multiple-network-theories": "SNET MENET MINET MNET".split,
    "multiple-node-comparison-theories": "SNC MNC".split,
    "arithmetic-complexity-theories": "BND OUTC LIN".split,
    "optimised-disjunctive-reasoning": "true".split,
    "serialise-assignments": "false".split,
}


@click.command(params=[click.Option([f"--{name}"], is_flag=True) for name in ANSWERS])
def command(**flags: bool) -> None:
    """Report one capability, as VNN-LIB 2.0 defines them."""
    asked = [name.replace("_", "-") for name, given in flags.items() if given]
    if len(asked) != 1:
        raise click.UsageError(f"give one of --{', --'.join(ANSWERS)}")
    click.echo("\n".join(map(str, ANSWERS[asked[0]]())))
