"""The name of one generated instance."""

import math
from dataclasses import dataclass

from networks.errors import InputError

FAMILIES = ("digits", "conv", "twin", "planted")
MAX_DEPTH = 64
MAX_WEIGHTS = 10**8


@dataclass(frozen=True)
class Spec:
    """`depth` counts hidden layers. Specs that differ in `index` or radius share a network."""

    family: str
    width: int
    depth: int
    index: int = 0
    seed: int = 0
    radius_fraction: float = 0.9
    zero_below: float = 0.0

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise InputError(f"unknown family {self.family!r}; choose from {', '.join(FAMILIES)}")
        for name, least in (("width", 1), ("depth", 1), ("index", 0), ("seed", 0)):
            value = getattr(self, name)
            if value < least or value % 1:
                raise InputError(f"{name} must be a whole number from {least} up, not {value}")
        if not 0 < self.radius_fraction < math.inf:
            raise InputError(f"radius_fraction must be above zero, not {self.radius_fraction}")
        if not 0 <= self.zero_below < math.inf:
            raise InputError(f"zero_below must be zero or more, not {self.zero_below}")
        # A convolution is verified unrolled: 49 taps of a 3 x 3 image for each pair of channels.
        taps = 49 if self.family == "conv" else 1
        weights = taps * self.width * (self.width * (self.depth - 1) + 64)
        if self.depth > MAX_DEPTH or weights > MAX_WEIGHTS:
            raise InputError(
                f"{self.network_name} is too large: the limits are {MAX_DEPTH} hidden layers "
                f"and {MAX_WEIGHTS:,} weights"
            )

    @property
    def network_name(self) -> str:
        zeroed = f"-z{float(self.zero_below)}" if self.zero_below else ""
        return f"{self.family}-{self.width}x{self.depth}-s{self.seed}{zeroed}"

    @property
    def name(self) -> str:
        return f"{self.network_name}-i{self.index}-r{float(self.radius_fraction)}"
