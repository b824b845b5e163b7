"""A classifier, samples and a deformation, read from the user's choices and checked together."""

import math
from dataclasses import dataclass
from pathlib import Path

from bench.robustness.classifier import Classifier, image_layout, parse_shape
from bench.robustness.features import read_features
from bench.robustness.samples import Reading, Samples, read_samples
from bench.running.progress import say
from networks.deformations import Deformation
from networks.errors import InputError

USUAL_RANGE = 0.0, 1.0
CURVE_POINTS = 5
SMALLEST_IMAGE_SIDE = 8


@dataclass(frozen=True)
class Task:
    classifier: Classifier
    samples: Samples
    deformation: Deformation

    @classmethod
    def read(
        cls,
        network: Path,
        data: str,
        kind: str = "linf",
        valid_range: tuple[float, float] = USUAL_RANGE,
        divide_by: float = 1.0,
        label_column: str | None = None,
        shape: str | None = None,
        corner: tuple[int, int] | None = None,
        described: Path | None = None,
    ) -> "Task":
        classifier = Classifier.read(network)
        features = read_features(described, classifier.network) if described else None
        if features:
            if valid_range != USUAL_RANGE:
                raise InputError("--features gives each input's range, so leave out --range")
            kind, valid_range = "features" if kind == "linf" else kind, (-math.inf, math.inf)
        reading = Reading(*valid_range, divide_by, label_column, features)
        samples = read_samples(data, classifier, reading)
        size = classifier.network.input_size
        pixels = image_layout(parse_shape(shape, size) if shape else samples.shape)
        side = math.isqrt(size)
        if (
            len(samples.shape) == 1
            and not (shape or features)
            and side**2 == size
            and side >= SMALLEST_IMAGE_SIDE
        ):
            say(f"Taking the {size} inputs as a {side} x {side} image; --shape changes that.")
            pixels = image_layout((side, side))
        if (clean := classifier.correct(samples.data).mean()) < 0.5:
            say(
                f"warning: only {clean:.0%} of the samples are classified correctly; "
                "check the labels, and that the values are scaled as in training",
                "yellow",
            )
        return cls(classifier, samples, Deformation(kind, *valid_range, pixels, corner, features))

    def radius(self, given: float | None) -> float:
        """The given radius, checked, or else a usual one for the deformation."""
        how = self.deformation
        span = how.high - how.low if math.isfinite(how.high - how.low) else 1.0
        usual = {"linf": 0.05 * span, "l1": span, "patch": 1, "pixels": 1, "features": 1}
        radius = usual.get(how.kind, 0.25) if given is None else given
        how.check_radius(radius, self.classifier.network.input_size)
        return float(radius)

    def curve(self, given: tuple[float, ...]) -> list[float]:
        """Several radii as they are given, or even steps up to a single one."""
        radii = sorted({self.radius(radius) for radius in given or [None]})
        if len(radii) > 1:
            return radii
        steps = (radii[0] * step / CURVE_POINTS for step in range(1, CURVE_POINTS))
        rounded = (math.ceil(r) if self.deformation.discrete else f"{r:.6g}" for r in steps)
        return sorted({*map(float, rounded), *radii})
