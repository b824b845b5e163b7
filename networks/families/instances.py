"""From a spec to cached files. What makes them is imported only when the cache lacks them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from networks.families.cache import cached
from networks.families.spec import Spec

if TYPE_CHECKING:
    from networks.families.build import Question


@dataclass(frozen=True)
class Generated:
    """`expected` is the verdict where it is known. `accuracy` is on the held-out digits."""

    name: str
    network_path: Path
    property_path: Path
    expected: str | None
    needs_proof: bool
    radius: float
    accuracy: float | None


def generate(spec: Spec) -> Generated:
    """The instance's ONNX and VNN-LIB files, from the cache where they were made before."""

    def write_network(path: Path) -> None:
        from networks.families.build import build_model

        path.write_bytes(build_model(spec).SerializeToString())

    network_path = cached(f"{spec.network_name}.onnx", write_network)

    @cache
    def question() -> "Question":
        from networks.families.build import build_question

        return build_question(spec, network_path)

    property_path = cached(f"{spec.name}.vnnlib", lambda path: question().write_property(path))
    facts_path = cached(f"{spec.name}.json", lambda path: question().write_facts(path))
    facts = json.loads(facts_path.read_text())
    return Generated(
        spec.name, network_path, property_path, needs_proof=facts["expected"] != "sat", **facts
    )
