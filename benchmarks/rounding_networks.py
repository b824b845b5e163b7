"""Tiny networks that float32 treats badly, and whose real extremes are known by construction.

Over the reals, every stage here rises with its input, or adds something that is exactly zero. So
every output is least at one corner of the box and greatest at the opposite one. Those two corners
are the points of the graph.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.exact_graph import Graph, Tensor

T = TypeVar("T")
LARGEST = float(np.finfo(np.float32).max)
CURVES = {  # They all rise on positive numbers.
    "Sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    "Tanh": lambda a: 1 - 2 / (1 + np.exp(2 * a)),
    "Softplus": lambda a: np.frompyfunc(Decimal.ln, 1, 1)(1 + np.exp(a)),
    "Log": np.frompyfunc(Decimal.ln, 1, 1),
    "Exp": np.exp,
    "Sqrt": np.sqrt,
    "Mul": lambda a: a * a,
}


def pick(random: Generator, options: Sequence[T]) -> T:
    return options[random.integers(len(options))]


class Builder:
    """Each kind of network is a method that returns the outputs.

    With `in_range`, the same network is scaled to stay well within the range of float32.
    """

    corners: NDArray
    graph: Graph
    hint: NDArray | None = None  # A point at which rounding may do most harm.

    def __init__(self, seed: int, inputs: int, loose: bool, in_range: bool = False) -> None:
        self.random = random = np.random.default_rng(seed)
        self.inputs, self.loose, self.in_range = inputs, loose, in_range
        self.signs = random.choice([-1.0, 1.0], inputs)

    def plain(self) -> Tensor:
        return self._tail(self._body())

    def absorption(self) -> Tensor:
        return self._tail(self._absorbed(self._body(), self._power(3, 8.5)))

    def cancellation(self) -> Tensor:
        """Large terms that vary with the input. Hats are zero at the box's centre and corners."""
        v, x, size = self._plateau(self._body()), self.graph.input, self._power(3, 7)
        one = x.gather([self.random.integers(self.inputs)])
        large = self._either(
            lambda: (-abs(abs(one) - 0.5) + 0.5).relu(),
            lambda: (x.gather([0]) - x.gather([1])).relu(),
            lambda: x @ self.random.normal(size=(self.inputs, 1)),
        )
        eye, row = np.eye(v.width), np.full((1, v.width), size)
        return self._tail(
            self._either(
                lambda: v + large * size - large * size,
                lambda: large.concat(v, large) @ np.vstack([row, eye, -row]),
                lambda: (
                    (v.concat(abs(large)) @ np.vstack([eye, row]) + 1).relu() - abs(large) @ row
                ),
                lambda: (large @ row).sum_with(v, large @ -row),
            )
        )

    def absorbed_terms(self) -> Tensor:
        """A few large terms, or hundreds, come first in a sum and swallow the small ones."""
        v, count = self._body().gather([0]), int(2 ** self.random.uniform(5, 11))
        large = pick(self.random, [1, 1, 16, 256])
        each = large * 2.0**-24 * self.random.uniform(0.3, 3)
        terms = (v * 0 + 1).relu().gather([0] * large).concat((v * each).gather([0] * count))
        return self._tail((self._total(terms).relu() - large) / (each * count))

    def equal_terms(self) -> Tensor:
        """They all round the same way, so the error grows with their count and not its root."""
        v, count = self._plateau(self._body().gather([0])), int(2 ** self.random.uniform(9, 13.5))
        return self._tail(self._total((v + 1).gather([0] * count)).relu() / count - 1)

    def hidden_absorption(self) -> Tensor:
        """Large terms swallow small ones only on a thin slab, which no search comes upon."""
        v, count = self._body().gather([0]), int(2 ** self.random.uniform(8, 11))
        large, x = pick(self.random, [1, 64, 256]), self.graph.input
        self.hint = self.random.uniform(-0.9, 0.9, self.inputs)
        self.hint[1:] = self.corners[0, 1:]
        slab = (abs(x.gather([0]) - self.hint[0]) * -1000 + 1).relu()
        each = large * 2.0**-24 * self.random.uniform(0.5, 1)
        terms = (v * 0 + 1).relu().gather([0] * large).concat((slab * each).gather([0] * count))
        lost = (self._total(terms).relu() - large) / (each * count) - slab
        return v.maximum(0.6) + lost

    def constant_sum(self) -> Tensor:
        """The rounding is in a part of the graph that does not depend on the input."""
        v, size = self._wide_body(), self._power(2, 5)
        terms = self.random.normal(size=(1, 32)) * size
        terms = self.random.permutation(np.hstack([terms, -terms]), axis=1)
        return (v - 0.5 + self._total(self.graph.constant(terms))).relu()

    def not_a_number(self) -> Tensor:
        """An overflow meets a zero weight, and a later operator turns the NaN into a number."""
        v = self._wide_body()
        huge = self._scaled(v * 2, self._huge())
        huge = self._either(lambda: huge, huge.relu, lambda: -huge.relu())
        spoilt = self._either(
            lambda: v + huge * 0,
            lambda: v.concat(huge) @ np.eye(2 * v.width, v.width),
            lambda: v + (huge - huge),
        )
        return self._either(
            lambda: (spoilt + 3).relu(),
            lambda: spoilt.clip(-5, 5),
            lambda: spoilt.concat(v * 0 - 5).max_pool(v.width + 1),
            lambda: spoilt.gemm(np.eye(v.width), np.full(v.width, 3)).relu(),
        )

    def raw_features(self) -> Tensor:
        mean = np.float32(self._power(3, 6.5, self.inputs)).astype(float)
        deviation = mean / self._power(2.5, 5.5, self.inputs)
        x = self._start(np.float32(mean - deviation), np.float32(mean + deviation))
        gain = self.signs / deviation
        weights = gain[:, None] * self._weights(self.inputs, 3)
        scaled = self._either(
            lambda: x.batch_norm(self.signs, 0, mean, deviation**2),
            lambda: x * gain - mean * gain,
            lambda: x / (1 / gain) - mean * gain,
            lambda: x.gemm(weights, -mean @ weights),
            lambda: x @ weights - mean @ weights,
        )
        return self._tail(self._body(scaled))

    def no_float32(self) -> Tensor:
        """Some intervals lie between two float32 values, so the model sees the nearer of those."""
        nearest = np.float32(self._power(-3, 7, self.inputs))
        step = np.spacing(nearest).astype(float)
        offsets = np.sort(self.random.uniform(0.02, 0.48, (2, self.inputs)), axis=0)
        offsets[1] = pick(self.random, offsets)  # An interval, or one point.
        offsets = np.sort(offsets * -self.signs, axis=0)
        offsets[:, 1 + self.random.integers(self.inputs) :] = [[-2], [2]]
        x = self._start(*(nearest + offsets * step))
        return self._tail(self._body((x - nearest) / (step * self.signs)))

    def flipped_relu(self) -> Tensor:
        """A unit keeps to one of its pieces over the reals, and only rounding takes it off."""
        v, size = self._plateau(self._body()), self._power(3, 7)
        gap = size * 2.0**-24 * self._power(-2, -0.3)
        noise = self._absorbed(v, size) - v
        below, above = noise - gap, noise + gap
        zero = self._either(
            lambda: below.relu(),
            lambda: below.relu().relu() @ np.eye(v.width),
            lambda: above.relu() - above,
            lambda: above.leaky_relu(0.1) - above,
            lambda: abs(above) - above,
            lambda: below.clip(0, 6),
            lambda: (below + v).maximum(v) - v,
            lambda: below.concat(v * 0).max_pool(v.width + 1),
        )
        return self._tail(v + zero * (self._power(-2, 1) / gap))

    def underflow(self) -> Tensor:
        v, down = self._body(), self._power(-23.5, -20.5) * 1e10**self.in_range
        for factor in (down, down, 1 / down, 1 / down):
            v = self._scaled(v, factor)
        return self._tail(v)

    def overflow(self) -> Tensor:
        """Only away from the first corner. Some sums overflow on the way to a small total."""
        v = self._wide_body()
        up = self._huge()
        eye = np.eye(v.width)
        huge = self._either(
            lambda: self._scaled(v * 2, up),
            lambda: (v * up).sum_with(v * up, v * -up),
            lambda: (v * up).concat(v * up, v * up) @ np.vstack([eye, eye, -eye]),
            lambda: (v * 2).gemm(eye * up, np.zeros(v.width), alpha=0.25),
            lambda: (v * up).gather([0] * 4).average_pool(4),
        )
        small = self._scaled(self._scaled(huge, 1e-19), 1e-19 * 1e6**self.in_range)
        return self._either(lambda: small, lambda: small.clip(-100, 100))

    def magnified_curve(self) -> Tensor:
        """A short stretch of a smooth function, scaled up until the kernel's own error shows."""
        operator, function = pick(self.random, list(CURVES.items()))
        v, length = self._plateau(self._body()), self._power(-5, -2)
        a = v * length + self.random.uniform(0.1, 4)
        curved = a.then(operator, function(a.real), *[a] * (operator == "Mul"))
        low, high = curved.values
        return (curved - low) / np.maximum(high - low, length / 100)

    def saturation(self) -> Tensor:
        v, reach = self._body(), self.random.uniform(4, 25)
        return self._scaled(v - pick(self.random, [0, 1]), reach).sigmoid()

    def tie(self) -> Tensor:
        """Over the reals, the outputs fall strictly from first to last. Two of them can tie."""
        v, uniform = self._body().gather([0]), self.random.uniform
        gap, far, huge = self._power(-2, 0.5), uniform(85, 120), self._power(5, 9)
        head, slope, offsets = pick(
            self.random,
            [
                ("Sigmoid", 5, np.array([gap, 0, -25]) + uniform(10, 20)),
                ("Sigmoid", 5, np.array([25, gap, 0]) - uniform(16, 30)),
                ("Sigmoid", 1e-8, [gap * 1e-8, 0, -3]),
                ("Softmax", 5, [far, gap, 0]),
                ("Softmax", 1e-8, [gap * 1e-8, 0, -3]),
                ("LogSoftmax", 5, [huge, gap, 0]),
                ("LogSoftmax", 1e-8, [gap * 1e-8, 0, -3]),
            ],
        )
        logits = v.gemm(np.full((1, 3), slope), offsets)
        return logits.then(head, logits.real)  # Only the order of these real values is used.

    def _start(self, lower: NDArray, upper: NDArray) -> Tensor:
        self.corners = np.where(self.signs > 0, [lower, upper], [upper, lower]).astype(float)
        self.graph = Graph(self.corners)
        return self.graph.input

    def _body(self, rising: Tensor | None = None) -> Tensor:
        """Ordinary layers, whose outputs run from about 0 to 1."""
        if rising is None:
            rising = self._start(-np.ones(self.inputs), np.ones(self.inputs)) * self.signs
        v = self._layer(rising, 3)
        if self.random.integers(2):
            v = self._mixed(v)
        low, high = v.values
        v = (v - low) / np.maximum(high - low, 0.1) + self.random.uniform(-0.2, 0.2)
        return v + self._twins(rising) if self.loose else v

    def _wide_body(self) -> Tensor:
        """Small near the origin, so that the model works on the inputs that a reader tries."""
        x = self._start(*np.sort([0 * self.signs, 1000 * self.signs], axis=0))
        return self._body(x * self.signs / 500 - 1).relu()

    def _twins(self, v: Tensor) -> Tensor:
        """Zero, as the difference of two copies of a layer. Bounds alone cannot tell."""
        weights = self.random.normal(size=(v.width, 2)) / np.sqrt(v.width)
        bias = -v.values.mean(axis=0) @ weights
        return v.gemm(np.tile(weights, 2), np.tile(bias, 2)).relu() @ [[1], [1], [-1], [-1]]

    def _tail(self, v: Tensor) -> Tensor:
        return self._either(
            lambda: v,
            lambda: v @ self._weights(v.width, 2),
            lambda: self._layer(v, 2),
            lambda: self._mixed(v),
        )

    def _layer(self, v: Tensor, width: int) -> Tensor:
        """Its units are unstable, and about half of them fall, until their sign is put back."""
        signs = self.random.choice([-1.0, 1.0], width)
        weights = self._weights(v.width, width) * signs
        share = self.random.uniform(0.2, 0.8)
        bias = -np.array([share, 1 - share]) @ v.values @ weights
        v = self._either(lambda: v.gemm(weights, bias), lambda: v @ weights + bias)
        return self._either(v.relu, v.relu, lambda: v.leaky_relu(0.1), lambda: v.clip(0, 6)) * signs

    def _mixed(self, v: Tensor) -> Tensor:
        size, uniform = min(2, v.width), self.random.uniform
        return self._either(
            lambda: v.conv(uniform(0.2, 1, size), uniform(-1, 1)),
            lambda: v.average_pool(size),
            lambda: v.max_pool(size),
            lambda: v.batch_norm(*uniform(0.5, 2, (4, v.width))),
            lambda: v + self._layer(v, v.width),
        )

    def _plateau(self, v: Tensor) -> Tensor:
        """The greatest value is then reached far from the corner too."""
        return v.minimum(self.random.uniform(0.2, 0.6))

    def _absorbed(self, v: Tensor, size: float) -> Tensor:
        eye, large = np.eye(v.width), np.full(v.width, size)
        return self._either(
            lambda: v + size - size,
            lambda: -(-v + size) + size,
            lambda: (v + size).relu() - size,
            lambda: (v + size).clip(0, 2 * size) - size,
            lambda: v.gemm(eye, large).gemm(eye, -large),
            lambda: v.conv([1], size).relu().conv([1], -size),
            lambda: (v + size).average_pool(1) - size,
            lambda: (v + size).max_pool(1) - size,
            lambda: v.batch_norm(1, size, 0, 1).batch_norm(1, 0, size, 1 - 2e-5),
            lambda: v.batch_norm(1, np.float32(size), np.float32(size), 1 - 1e-5),
            lambda: (v / size + 1) * size - size,
        )

    def _total(self, terms: Tensor) -> Tensor:
        count = terms.width
        ways = [
            lambda: terms @ np.ones((count, 1)),
            lambda: (terms @ np.ones((count, 2))).gather([0]),
            lambda: terms.conv(np.ones(count), 0),
            lambda: terms.average_pool(count) * count,
            terms.reduce_sum,
        ]
        if count < 100:
            ways.append(lambda: Tensor.sum_with(*(terms.gather([k]) for k in range(count))))
        return self._either(*ways)

    def _scaled(self, v: Tensor, factor: float) -> Tensor:
        return self._either(
            lambda: v * factor,
            lambda: v / (1 / factor),
            lambda: v @ (np.eye(v.width) * factor),
            lambda: (v @ (np.eye(v.width) * factor)).leaky_relu(0.5),
            lambda: v.conv([factor], 0),
            lambda: v.batch_norm(factor, 0, 0, 1),
        )

    def _huge(self) -> float:
        return LARGEST / self.random.uniform(1.01, 1.9) / 1e6**self.in_range

    def _weights(self, inputs: int, outputs: int) -> NDArray:
        return self.random.uniform(0.1, 2, (inputs, outputs)) / inputs

    def _power(self, low: float, high: float, size: int | None = None) -> NDArray:
        return 10.0 ** self.random.uniform(low, high, size)

    def _either(self, *ways: Callable[[], Tensor]) -> Tensor:
        return pick(self.random, ways)()
