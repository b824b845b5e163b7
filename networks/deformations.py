"""The ways in which a sample may be changed, each as an exact linear or mixed-integer set.

Every set holds the sample itself and grows with its radius. docs/robustness.md defines them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from networks.arrays import Array, Matrix
from networks.errors import InputError
from networks.features import Features
from networks.input_set import Constraints, InputSet
from networks.network import Affine, Network, Relu

LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601


@dataclass(frozen=True, eq=False)
class Deformation:
    """`pixels[row, column, channel]` is an index into the flat input; None if it is no image.

    `corner` fixes the top left of a patch, which may otherwise lie anywhere. `features` give each
    input its own range, type and radius.
    """

    kind: str = "linf"
    low: float = 0.0
    high: float = 1.0
    pixels: Array | None = None
    corner: tuple[int, int] | None = None
    features: Features | None = None

    def __post_init__(self) -> None:
        if self.kind not in SETS:
            raise InputError(f"unknown deformation {self.kind!r}; choose from {', '.join(SETS)}")
        if (self.kind == "features") != bool(self.features):
            raise InputError(f"features have their own radii, so they do not go with {self.kind}")
        if self.kind not in ("linf", "l1", "blur", "features") and not math.isfinite(
            self.high - self.low
        ):
            raise InputError(f"{self.kind} needs a finite range of valid values")
        if self.kind == "saturation" and self.image.shape[2] != 3:
            raise InputError(f"saturation needs 3 colour channels, not {self.image.shape[2]}")
        if self.kind in ("blur", "patch"):
            height, width, _ = self.image.shape
            row, column = self.corner or (0, 0)
            if not (0 <= row < height and 0 <= column < width):
                raise InputError(f"row {row}, column {column} is outside {height} x {width} pixels")
        if self.corner and self.kind != "patch":
            raise InputError(f"only a patch has a position; {self.kind} has none")

    @property
    def image(self) -> Array:
        if self.pixels is None:
            raise InputError(f"{self.kind} needs images, but the inputs are flat; give their shape")
        return self.pixels

    @property
    def discrete(self) -> bool:
        """Whether the radius counts pixels."""
        return self.kind in ("patch", "pixels")

    def largest_radius(self, size: int) -> float:
        """For inputs of that size. Past it the set stops growing, or stops making sense."""
        match self.kind:
            case "linf" | "features":
                return self.high - self.low
            case "l1":
                return (self.high - self.low) * size
            case "patch":
                return max(self.image.shape[:2])
            case "pixels":
                return len(_channels_by_pixel(self, size))
        return 1.0

    def check_radius(self, radius: float, size: int) -> None:
        largest = self.largest_radius(size)
        if not 0 <= radius <= largest or math.isinf(radius):
            raise InputError(
                f"the {self.kind} radius must be from 0 to {largest:g}, not {radius:g}"
            )
        if self.discrete and radius % 1:
            raise InputError(f"the {self.kind} radius counts pixels, so it cannot be {radius:g}")

    def around(self, sample: Array, radius: float) -> InputSet:
        self.check_radius(radius, sample.size)
        return SETS[self.kind](self, sample, radius) if radius else InputSet(sample, sample)


def _affine(sample: Array, directions: Matrix) -> Network:
    return Network(directions.shape[1], (Affine({0: directions}, sample),))


def _at_most(matrix: Matrix, limits: Array, integral: Array) -> Constraints:
    unbounded = np.full(len(limits), -np.inf)
    return Constraints(sparse.csr_array(matrix), unbounded, limits, integral, 0.0 * integral)


def _shared_budget(sample: Array, directions: Matrix, caps: Array, radius: float) -> InputSet:
    """Steps forward along each direction, whose lengths add up to at most the radius."""
    count = len(caps)
    budget = _at_most(np.ones((1, count)), np.array([radius], float), np.zeros(count, bool))
    return InputSet(np.zeros(count), np.minimum(caps, radius), budget, _affine(sample, directions))


def _clipped(how: Deformation, sample: Array, directions: list[Array], radius: float) -> InputSet:
    """Steps of up to the radius either way along each direction, then a clip to the range."""
    steps = np.column_stack(directions)
    identity = sparse.eye_array(sample.size, format="csr")
    # clip(v) = low + relu(v - low) - relu(v - high)
    nodes = (
        Affine({0: steps}, sample - how.low),
        Relu(1),
        Affine({0: steps}, sample - how.high),
        Relu(3),
        Affine({2: identity, 4: -identity}, np.full(sample.size, float(how.low))),
    )
    reach = np.full(len(directions), radius)
    return InputSet(-reach, reach, deformation=Network(len(directions), nodes))


def _chosen_regions(how: Deformation, sample: Array, regions: Array, count: float) -> InputSet:
    """Any values within up to `count` of the regions, each a row of input indices.

    The parameters are each input's change, then a binary for each region.
    """
    size, choices = sample.size, len(regions)
    owners = np.repeat(np.arange(choices), regions.shape[1])
    covers = sparse.csr_array((np.ones(regions.size), (regions.ravel(), owners)), (size, choices))
    fall, rise = how.low - sample, how.high - sample
    identity = sparse.eye_array(size)
    rows = sparse.block_array(
        [
            [identity, sparse.diags_array(-rise) @ covers],
            [-identity, sparse.diags_array(fall) @ covers],
            [None, np.ones((1, choices))],
        ]
    )
    return InputSet(
        np.append(fall, np.zeros(choices)),
        np.append(rise, np.ones(choices)),
        _at_most(rows, np.append(np.zeros(2 * size), count), np.arange(size + choices) >= size),
        _affine(sample, sparse.eye_array(size, size + choices, format="csr")),
    )


def _channels_by_pixel(how: Deformation, size: int) -> Array:
    if how.pixels is None:
        return np.arange(size)[:, None]
    return how.pixels.reshape(-1, how.pixels.shape[2])


def _linf(how: Deformation, sample: Array, radius: float) -> InputSet:
    return InputSet(np.maximum(sample - radius, how.low), np.minimum(sample + radius, how.high))


def _features(how: Deformation, sample: Array, radius: float) -> InputSet:
    assert how.features
    return how.features.around(sample, radius)


def _l1(how: Deformation, sample: Array, radius: float) -> InputSet:
    identity = sparse.eye_array(sample.size)
    up_and_down = sparse.hstack([identity, -identity], format="csr")
    room = np.append(how.high - sample, sample - how.low)
    return _shared_budget(sample, up_and_down, room, radius)


def _brightness(how: Deformation, sample: Array, radius: float) -> InputSet:
    return _clipped(how, sample, [np.full(sample.size, how.high - how.low)], radius)


def _contrast(how: Deformation, sample: Array, radius: float) -> InputSet:
    return _clipped(how, sample, [sample - sample.mean()], radius)


def _brightness_and_contrast(how: Deformation, sample: Array, radius: float) -> InputSet:
    directions = [np.full(sample.size, how.high - how.low), sample - sample.mean()]
    return _clipped(how, sample, directions, radius)


def _saturation(how: Deformation, sample: Array, radius: float) -> InputSet:
    grey = np.empty(sample.size)
    grey[how.image] = (sample[how.image] @ LUMA)[..., None]
    return _clipped(how, sample, [sample - grey], radius)


def _blur(how: Deformation, sample: Array, radius: float) -> InputSet:
    padded = np.pad(sample[how.image], ((1, 1), (1, 1), (0, 0)), "edge")
    neighbours = sliding_window_view(padded, (3, 3), axis=(0, 1)).reshape(*how.image.shape, 9)
    opposite_pairs = np.empty((sample.size, 4))
    opposite_pairs[how.image] = (neighbours[..., :4] + neighbours[..., :4:-1]) / 2
    return _shared_budget(sample, opposite_pairs - sample[:, None], np.ones(4), radius)


def _patch(how: Deformation, sample: Array, radius: float) -> InputSet:
    side = int(radius)
    if how.corner:
        row, column = how.corner
        inside = np.isin(np.arange(sample.size), how.image[row:, column:][:side, :side])
        return InputSet(np.where(inside, how.low, sample), np.where(inside, how.high, sample))
    height, width, channels = how.image.shape
    places = sliding_window_view(how.image, (min(side, height), min(side, width), channels))
    return _chosen_regions(how, sample, places.reshape(math.prod(places.shape[:3]), -1), 1)


def _pixels(how: Deformation, sample: Array, radius: float) -> InputSet:
    return _chosen_regions(how, sample, _channels_by_pixel(how, sample.size), radius)


SETS: dict[str, Callable[[Deformation, Array, float], InputSet]] = {
    "linf": _linf,
    "features": _features,
    "l1": _l1,
    "brightness": _brightness,
    "contrast": _contrast,
    "brightness-contrast": _brightness_and_contrast,
    "blur": _blur,
    "saturation": _saturation,
    "patch": _patch,
    "pixels": _pixels,
}
