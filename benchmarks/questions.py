"""Time two questions on a trained regressor of 200 ReLUs: `python -m benchmarks.questions`.

The data are Friedman's first problem, whose target rises with features 3 and 4 and falls and then
rises with feature 2. The pruned copy lacks the smallest tenth of the weights that matter.
Exits with 1 unless every question is decided within 60 s.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.neural_network import MLPRegressor

import relubench as rb

TIMEOUT = 60.0
TOLERANCE = 0.03  # For the difference: a thousandth of the target's range.


def regressors(hidden: tuple[int, ...], inputs: int, seed: int, folder: Path) -> list[Path]:
    """A float32 model, and its pruned copy."""
    x, y = make_friedman1(4000, inputs, noise=0.5, random_state=seed)
    fitted = MLPRegressor(
        hidden_layer_sizes=hidden, learning_rate_init=0.01, early_stopping=True, random_state=seed
    )
    fitted.fit(x, y)
    sizes = abs(np.concatenate([weights.ravel() for weights in fitted.coefs_]))
    least = np.quantile(sizes[sizes > 1e-3], 0.1)  # Weight decay has left many others near zero.
    paths = [folder / "original.onnx", folder / "pruned.onnx"]
    for path, kept in zip(paths, (0, least), strict=True):
        weights = (w.T * (abs(w.T) >= kept) for w in fitted.coefs_)
        rb.write_onnx(
            rb.Network.from_layers([*zip(weights, fitted.intercepts_, strict=True)]), path
        )
    return paths


def timed(name: str, ask: Callable[[], tuple[bool, str]]) -> bool:
    start = time.perf_counter()
    is_decided, found = ask()
    print(f"{name:24}{time.perf_counter() - start:6.1f} s  {found}", flush=True)
    return is_decided


@click.command(help=__doc__)
@click.option("--hidden", type=int, multiple=True, default=(100, 100), show_default=True)
@click.option("--inputs", type=click.IntRange(5), default=5, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(hidden: tuple[int, ...], inputs: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, pruned = map(rb.read_onnx, regressors(hidden, inputs, seed, Path(folder)))
    features = [rb.Feature(low=0, high=1)] * inputs

    def rises(feature: int) -> tuple[bool, str]:
        answer = rb.monotone(model, features, feature, timeout=TIMEOUT)
        return answer.verdict in ("sat", "unsat"), f"{answer.verdict}, to within {answer.limit}"

    def differs() -> tuple[bool, str]:
        found = rb.largest_difference(model, pruned, features, None, TOLERANCE, timeout=TIMEOUT)
        is_close = found.proven - found.attained <= TOLERANCE
        return is_close, f"from {found.attained:.4g} to {found.proven:.4g}"

    decided = [timed(f"rises with feature {k}", lambda k=k: rises(k)) for k in (2, 3)]
    sys.exit(not (timed("difference from pruned", differs) and all(decided)))


if __name__ == "__main__":
    main()
