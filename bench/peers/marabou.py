"""Marabou, through its own command line and its own readers. Imports no numeric library."""

import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.peers.entry import Answer, run_peer
from bench.solvers.native_output import STDOUT, redirected

_VERDICT = re.compile(r"^(sat|unsat|timeout|unknown)\s*$", re.MULTILINE | re.IGNORECASE)
_NUMBER = r"-?[\d.]+(?:[eE][-+]?\d+)?"
_OUTPUT_ATOM = re.compile(rf"\(\s*([<>]=)\s+(Y_\d+|{_NUMBER})\s+(Y_\d+|{_NUMBER})\s*\)")
_BOUND = re.compile(rf"\(\s*[<>]=\s+X_(\d+)\s+({_NUMBER})\s*\)")
DEPTH = 1e-4
PRINTED_ERROR = 5.01e-7  # Marabou prints six decimals.


def decide(onnx: Path, vnnlib: Path, deadline: float) -> Answer:
    verdict, output = _solve(_run_here, onnx, vnnlib, deadline)
    if verdict != "sat":
        return verdict, None
    text = vnnlib.read_text(encoding="utf-8-sig")
    if is_tie(_printed("y", output), text):  # Rounding would decide whether it replays.
        with tempfile.NamedTemporaryFile("w", suffix=".vnnlib") as deeper:
            deeper.write(_OUTPUT_ATOM.sub(_deepened, text))
            deeper.flush()
            second_verdict, second_output = _solve(_run_apart, onnx, Path(deeper.name), deadline)
        if second_verdict == "sat":
            output = second_output
    return "sat", restore_bounds(_printed("x", output), text)


def _solve(
    run: Callable[[list[str]], str], onnx: Path, vnnlib: Path, deadline: float
) -> tuple[str, str]:
    seconds = max(1, math.ceil(min(deadline - time.monotonic(), 1e6)))
    options = ["--verbosity=0", "--num-workers=1", "--blas-threads=1", f"--timeout={seconds}"]
    output = run([str(onnx), str(vnnlib), *options])
    found = _VERDICT.search(output)
    if found is None:
        raise RuntimeError(f"Marabou gave no verdict: {output[-300:]}")
    return found[1].lower(), output


def _printed(letter: str, output: str) -> list[float]:
    return [float(value) for value in re.findall(rf"(?m)^\s*{letter}\d+ = (\S+)", output)]


def is_tie(outputs: list[float], vnnlib: str) -> bool:
    """Whether the two sides of some comparison of outputs are all but equal."""

    def value(term: str) -> float:
        return outputs[int(term[2:])] if term.startswith("Y_") else float(term)

    atoms = _OUTPUT_ATOM.findall(vnnlib)
    return any(abs(value(left) - value(right)) < DEPTH / 10 for _, left, right in atoms)


def _deepened(atom: re.Match[str]) -> str:
    relation, left, right = atom.groups()
    shift = DEPTH if relation == ">=" else -DEPTH
    if not left.startswith("Y_"):
        return f"({relation} {float(left) - shift:.12f} {right})"
    if not right.startswith("Y_"):
        return f"({relation} {left} {float(right) + shift:.12f})"
    return f"({relation} (- {left} {right}) {shift})"


def _run_here(arguments: list[str]) -> str:
    """What its `Marabou` script does, in this process, so that Python starts only once."""
    from maraboupy import MarabouCore

    with tempfile.TemporaryFile("w+") as log:
        with redirected(STDOUT, log):
            MarabouCore.maraboupyMain(["Marabou", *arguments])
        log.seek(0)
        return log.read()


def _run_apart(arguments: list[str]) -> str:
    """A second run needs a new process: Marabou keeps the first one's arguments."""
    command = [sys.executable, "-m", "maraboupy", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def restore_bounds(inputs: list[float], vnnlib: str) -> list[float]:
    """Put back the digits of inputs that lie on a bound, lest rounding take them outside it."""
    restored = list(inputs)
    for index, bound in _BOUND.findall(vnnlib):
        if abs(inputs[int(index)] - float(bound)) <= PRINTED_ERROR:
            restored[int(index)] = float(bound)
    return restored


if __name__ == "__main__":
    run_peer(decide)
