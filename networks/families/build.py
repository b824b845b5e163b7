"""Making a family's files, when the cache lacks them."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from onnx import numpy_helper
from threadpoolctl import threadpool_limits

from networks.arrays import unrolled
from networks.errors import InputError
from networks.families.family import Asking, Family, Proves, Question
from networks.families.spec import FAMILIES, Spec
from networks.network import Affine, Network
from networks.onnx import read_onnx
from networks.onnx.values import entries
from networks.vnnlib import write_vnnlib


def _family(spec: Spec) -> Family:
    if not isinstance(family := FAMILIES.load(spec.family), Family):
        raise InputError(f"the family {spec.family} is not a networks.families.family.Family")
    return family


def write_model(spec: Spec, path: Path) -> None:
    family = _family(spec)
    with threadpool_limits(1):  # Sums, and so the weights, depend on the number of threads.
        model = family.model(spec, np.random.default_rng(spec.entropy))
    for entry in model.graph.initializer:
        if len(entry.dims) > 1:
            weights = numpy_helper.to_array(entry)
            kept = np.where(np.abs(weights) < spec.zero_below, 0, weights)
            entry.CopyFrom(numpy_helper.from_array(kept, entry.name))
    path.write_bytes(model.SerializeToString())


@lru_cache(maxsize=1)
def _read(path: Path) -> Network:
    return read_onnx(path)


class Builder:
    """One instance's question, and the files that state it."""

    def __init__(self, spec: Spec, network_path: Path, proves: Proves | None) -> None:
        self.network = _read(network_path)
        rng = np.random.default_rng([*spec.entropy, spec.index])
        with threadpool_limits(1):
            self.question: Question = _family(spec).question(
                Asking(spec, self.network, rng, proves)
            )

    def write_property(self, path: Path) -> None:
        write_vnnlib(self.question.property, path)

    def write_facts(self, path: Path) -> None:
        facts = {name: getattr(self.question, name) for name in ("expected", "radius", "accuracy")}
        layers = (node for node in self.network.nodes if isinstance(node, Affine))
        arrays = (
            a for n in layers for a in (n.bias, *map(entries, map(unrolled, n.terms.values())))
        )
        facts["nonzero_parameters"] = int(sum(map(np.count_nonzero, arrays)))
        path.write_text(json.dumps(facts))
