"""The command line that every peer shares. Imports no numeric library."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

from bench.peers import STARTED
from bench.result_file import write_result

# A verdict, and the inputs of a witness.
Answer: TypeAlias = tuple[str, Iterable[float] | None]


def run_peer(decide: Callable[[Path, Path, float], Answer]) -> None:
    """Call `decide(onnx, vnnlib, deadline)`, with a deadline by `time.monotonic`."""
    parser = argparse.ArgumentParser()
    for name in ("onnx", "vnnlib", "result_file"):
        parser.add_argument(name, type=Path)
    parser.add_argument("timeout", type=float)
    given = parser.parse_args()
    try:
        verdict, inputs = decide(given.onnx, given.vnnlib, STARTED + given.timeout)
    except Exception as error:  # Whatever a peer raises is its result, not our failure.
        write_result(given.result_file, "error")
        parser.exit(2, f"error: {type(error).__name__}: {' '.join(str(error).split())}\n")
    write_result(given.result_file, verdict, inputs)
