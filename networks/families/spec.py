"""The name of one generated instance."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields
from importlib.util import find_spec

from networks.datasets.source import DIGITS, Source
from networks.errors import InputError
from networks.registry import Registry

FAMILIES = Registry(
    "family",
    "relubench.families",
    {
        "digits": "networks.families.classifiers:DIGITS",
        "conv": "networks.families.classifiers:CONV",
        "dense": "networks.families.dense:DENSE",
        "surrogate": "networks.families.surrogate:SURROGATE",
        "twin": "networks.families.synthetic:TWIN",
        "planted": "networks.families.synthetic:PLANTED",
    },
)
TRAININGS = ("ordinary", "l1", "adversarial", "certified")
MAX_DEPTH = 64
MAX_WEIGHTS = 10**8
# Which of our families take the settings that not all do. A plug-in is given every setting.
ONLY_FOR = {
    **dict.fromkeys(("source", "training", "training_radius", "steps"), ("dense",)),
    **dict.fromkeys(("radius", "unproved_by"), ("digits", "conv", "dense")),
}


@dataclass(frozen=True)
class Spec:
    """`depth` counts hidden layers. Specs that differ in `index` or radius share a network.

    Networks with a `number` are independent of all others, in their weights and their images.
    docs/robustness.md describes the other settings.
    """

    family: str
    width: int
    depth: int
    index: int = 0
    seed: int = 0
    radius_fraction: float = 0.9
    zero_below: float = 0.0
    _: KW_ONLY
    number: int = 0
    source: Source = DIGITS
    training: str = "ordinary"
    training_radius: float = 8 / 255
    steps: int = 1500
    radius: float | None = None
    unproved_by: str | None = None

    def __post_init__(self) -> None:
        FAMILIES.locate(self.family)
        for name in ("width", "depth", "steps", "index", "seed", "number"):
            value, least = getattr(self, name), int(name in ("width", "depth", "steps"))
            if value < least or value % 1:
                raise InputError(f"{name} must be a whole number from {least} up, not {value}")
        for name in ("radius_fraction", "training_radius", "radius"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be above zero, not {value}")
        if not 0 <= self.zero_below < math.inf:
            raise InputError(f"zero_below must be zero or more, not {self.zero_below}")
        if self.training not in TRAININGS:
            raise InputError(
                f"unknown training {self.training!r}; choose from {', '.join(TRAININGS)}"
            )
        if self.unproved_by and not self.radius:
            raise InputError("unproved_by needs a fixed radius")
        for name, families in ONLY_FOR.items():
            if self.family in FAMILIES and self.family not in families and self._changes(name):
                setting = "data" if name == "source" else name
                raise InputError(f"only the family {' or '.join(families)} can set {setting}")
        # A convolution is verified unrolled: 49 taps of a 3 x 3 image for each pair of channels.
        taps = 49 if self.family == "conv" else 1
        weights = taps * self.width * (self.width * (self.depth - 1) + self.source.inputs)
        if self.depth > MAX_DEPTH or weights > MAX_WEIGHTS:
            raise InputError(
                f"{self.network_name} is too large: the limits are {MAX_DEPTH} hidden layers "
                f"and {MAX_WEIGHTS:,} weights"
            )

    def _changes(self, name: str) -> bool:
        return getattr(self, name) != next(f.default for f in fields(self) if f.name == name)

    @property
    def entropy(self) -> list[int]:
        """The seed of the network's random numbers."""
        own = [self.width, self.depth, self.number] if self.number else []
        return [self.seed, *own]

    @property
    def network_name(self) -> str:
        """It changes with the data's content, and with a plug-in's code."""
        words = [self.family, FAMILIES.fingerprint(self.family), self.source.tag]
        words += [self.training] if self._changes("training") else []
        words += [f"{self.width}x{self.depth}", f"s{self.seed}"]
        for name, letter, kind in (
            ("number", "n", int),
            ("steps", "t", int),
            ("training_radius", "tr", float),
            ("zero_below", "z", float),
        ):
            words += [f"{letter}{kind(getattr(self, name))}"] if self._changes(name) else []
        return "-".join(filter(None, words))

    @property
    def name(self) -> str:
        radius = f"e{float(self.radius)}" if self.radius else f"r{float(self.radius_fraction)}"
        words = self.network_name, f"i{self.index}", radius, self.unproved_by
        return "-".join(filter(None, words))

    @property
    def facts(self) -> dict[str, object]:
        """What its records say of it, even if it is never generated."""
        learns = self.family in ONLY_FOR["radius"] or self._changes("source")
        return {
            **{name: getattr(self, name) for name in ("family", "width", "depth", "radius")},
            "radius_fraction": None if self.radius else self.radius_fraction,
            "network": self.network_name,
            "data": self.source.name if learns else None,
            "training": self.training if learns else None,
        }


def default_family(data: str, trainings: Iterable[str]) -> str:
    return "digits" if data == "digits" and set(trainings) == {"ordinary"} else "dense"


def check_installed(family: str) -> None:
    if family == "dense" and not find_spec("torch"):
        raise InputError("the family dense trains with PyTorch: pip install torch")
