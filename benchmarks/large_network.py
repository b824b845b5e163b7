"""Load, bound and encode a dense network of 10^7 parameters, and prove a small radius.

python -m benchmarks.large_network
"""

import resource
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

import relubench

SIZES = (784, 2048, 2048, 2048, 10)
SECONDS, GIGABYTES = 30, 4


def main() -> bool:
    random = np.random.default_rng(0)
    layers = [
        (random.normal(0, (2 / inputs) ** 0.5, (outputs, inputs)), np.zeros(outputs))
        for inputs, outputs in pairwise(SIZES)
    ]
    image = random.random(SIZES[0])
    with tempfile.TemporaryDirectory() as folder:
        relubench.write_onnx(
            relubench.Network.from_layers(layers), path := Path(folder, "large.onnx")
        )
        start = time.monotonic()
        network = relubench.read_onnx(path)
    loading = time.monotonic() - start
    print(f"{network.parameter_count:,} parameters loaded in {loading:.1f} s")
    label, met = int(network(image).argmax()), True
    for radius in (0.001, 0.01):
        prop = relubench.Property.robustness(image, radius, label, SIZES[-1], (0, 1))
        for formulation in ("constant", "interval", "symbolic", "branched"):
            start = time.monotonic()
            milp = relubench.encode(network, prop, formulation).milp
            seconds = time.monotonic() - start
            met &= loading + seconds < SECONDS
            print(f"radius {radius}, {formulation}: {seconds:.1f} s, {milp.binaries} binaries")
    start = time.monotonic()
    prop = relubench.Property.robustness(image, 0.001, label, SIZES[-1], (0, 1))
    verdict = relubench.verify(network, prop, timeout=SECONDS).verdict
    print(f"radius 0.001: {verdict} in {time.monotonic() - start:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"peak memory {peak:.1f} GB")
    return met and verdict == "unsat" and peak < GIGABYTES


if __name__ == "__main__":
    sys.exit(0 if main() else "a target was missed")
