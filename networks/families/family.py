"""What a family is: a kind of network, and the question that is asked of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx

from networks.families.spec import Spec
from networks.network import Network
from networks.property import Property

# Whether the bounds of that name prove a property. The prover lies above this package.
Proves = Callable[[str, Network, Property], bool]


@dataclass(frozen=True)
class Question:
    """`expected` is the verdict where it is known, and `accuracy` a share of held-out samples."""

    property: Property
    expected: str | None = None
    radius: float | None = None
    accuracy: float | None = None


@dataclass(frozen=True)
class Asking:
    """All that a question may depend on. `rng` is seeded by the network and the index."""

    spec: Spec
    network: Network
    rng: np.random.Generator
    proves: Proves | None = None


@dataclass(frozen=True)
class Family:
    """Both must give the same result for the same spec, since their results are cached."""

    model: Callable[[Spec, np.random.Generator], onnx.ModelProto]
    question: Callable[[Asking], Question]
