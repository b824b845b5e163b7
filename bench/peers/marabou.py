"""Marabou, through its own command line and its own readers. Imports no numeric library."""

import math
import re
import tempfile
import time
from pathlib import Path

from bench.peers.entry import Answer, run_peer
from bench.solvers.native_output import STDOUT, redirected

_VERDICT = re.compile(r"^(sat|unsat|timeout|unknown)\s*$", re.MULTILINE | re.IGNORECASE)
_INPUT = re.compile(r"^\s*x\d+ = (\S+)", re.MULTILINE)
_BOUND = re.compile(r"\(\s*[<>]=\s+X_(\d+)\s+(-?[\d.]+(?:[eE][-+]?\d+)?)\s*\)")
PRINTED_ERROR = 5.01e-7  # Marabou prints six decimals.


def decide(onnx: Path, vnnlib: Path, deadline: float) -> Answer:
    seconds = max(1, math.ceil(min(deadline - time.monotonic(), 1e6)))
    options = ["--verbosity=0", "--num-workers=1", "--blas-threads=1", f"--timeout={seconds}"]
    output = _run([str(onnx), str(vnnlib), *options])
    found = _VERDICT.search(output)
    if found is None:
        raise RuntimeError(f"Marabou gave no verdict: {output[-300:]}")
    if found[1] != "sat":
        return found[1].lower(), None
    inputs = [float(value) for value in _INPUT.findall(output)]
    return "sat", restore_bounds(inputs, vnnlib.read_text(encoding="utf-8-sig"))


def _run(arguments: list[str]) -> str:
    """What its `Marabou` script does, in this process, so that Python starts only once."""
    from maraboupy import MarabouCore

    with tempfile.TemporaryFile("w+") as log:
        with redirected(STDOUT, log):
            MarabouCore.maraboupyMain(["Marabou", *arguments])
        log.seek(0)
        return log.read()


def restore_bounds(inputs: list[float], vnnlib: str) -> list[float]:
    """Put back the digits of inputs that lie on a bound, lest rounding take them outside it."""
    restored = list(inputs)
    for index, bound in _BOUND.findall(vnnlib):
        if abs(inputs[int(index)] - float(bound)) <= PRINTED_ERROR:
            restored[int(index)] = float(bound)
    return restored


if __name__ == "__main__":
    run_peer(decide)
