"""From a spec to cached files. What makes them is imported only when the cache lacks them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from networks.families.cache import cached
from networks.families.spec import Spec

if TYPE_CHECKING:
    from networks.families.build import Builder
    from networks.families.family import Proves


@dataclass(frozen=True)
class Generated:
    """`expected` is the verdict where it is known. `accuracy` is on the held-out samples."""

    name: str
    network_path: Path
    property_path: Path
    expected: str | None
    needs_proof: bool
    radius: float | None
    accuracy: float | None
    nonzero_parameters: int


def generate(spec: Spec, proves: "Proves | None" = None) -> Generated:
    """The instance's ONNX and VNN-LIB files, from the cache where they were made before.

    `proves` is needed only by a spec with `unproved_by`.
    """

    def write_network(path: Path) -> None:
        from networks.families.build import write_model

        write_model(spec, path)

    network_path = cached(f"{spec.network_name}.onnx", write_network)

    @cache
    def builder() -> "Builder":
        from networks.families.build import Builder

        return Builder(spec, network_path, proves)

    property_path = cached(f"{spec.name}.vnnlib", lambda path: builder().write_property(path))
    facts_path = cached(f"{spec.name}.json", lambda path: builder().write_facts(path))
    facts = json.loads(facts_path.read_text())
    return Generated(
        spec.name, network_path, property_path, needs_proof=facts["expected"] != "sat", **facts
    )
