"""Questions that need no VNN-LIB; see docs/questions.md."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from numpy.typing import ArrayLike

from bench.configuration import Configuration, verify
from bench.questions import answers
from bench.questions.answers import Comparison, Range
from bench.questions.extremes import Extreme
from bench.robustness.classifier import Classifier
from bench.robustness.features import read_features
from networks.errors import InputError
from networks.features import Feature, Features
from networks.input_set import numbers
from networks.network import Network
from networks.onnx import read_onnx
from prover.outcome import Outcome

Model: TypeAlias = Network | str | PathLike[str]
Described: TypeAlias = Sequence[Feature] | str | PathLike[str]


class Options(TypedDict, total=False):
    """As for `verify`. The timeout is for the whole question."""

    solver: str
    arithmetic: str
    timeout: float
    jobs: int
    seed: int


def output_range(
    network: Model,
    features: Described,
    output: int | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> list[Range]:
    """Proven bounds on one output or on each, and inputs that come within the tolerance of them."""
    return answers.ranges(*_read(network, features), output, tolerance, Configuration(**options))


def monotone(
    network: Model,
    features: Described,
    feature: str | int,
    output: int | None = None,
    decreasing: bool = False,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Whether raising one feature never moves the output the wrong way by over the tolerance."""
    question = *_read(network, features), feature, output, decreasing
    return answers.monotonicity(*question, tolerance, Configuration(**options))


def largest_difference(
    network: Model,
    other: Model,
    features: Described,
    output: int | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Extreme:
    """The most by which two models differ at one input, in one output or in any."""
    first, domain = _read(network, features)
    question = first, _network(other), domain, output
    return answers.largest_difference(*question, tolerance, Configuration(**options))


def difference_within(
    network: Model,
    other: Model,
    features: Described,
    limit: float,
    output: int | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Whether two models never differ by more than the limit."""
    first, domain = _read(network, features)
    question = first, _network(other), domain, output
    return answers.difference_within(*question, limit, Configuration(**options))


def keeps_class(
    network: Model,
    features: Described,
    sample: ArrayLike,
    label: int,
    radius: float = 1.0,
    **options: Unpack[Options],
) -> Outcome:
    """Whether class `label` wins while each feature moves by up to `radius` of its own radii."""
    model, domain = _read(network, features)
    classifier = Classifier(Path(), model, [str(k) for k in range(max(2, model.output_size))])
    if label not in range(classifier.classes):
        raise InputError(f"label {label} is not one of the classes 0 to {classifier.classes - 1}")
    scale = Feature("radius", radius=radius).radius
    prop = classifier.keeps_class(domain.around(numbers(sample, "the sample"), scale), label)
    return verify(model, prop, Configuration(**options))


def _network(model: object) -> Network:
    if not isinstance(model, Network | str | PathLike):
        raise InputError(f"expected a Network or its path, not {type(model).__name__}")
    return model if isinstance(model, Network) else read_onnx(Path(model))


def _read(model: Model, features: Described) -> tuple[Network, Features]:
    network = _network(model)
    if isinstance(features, str | PathLike):
        return network, read_features(Path(features), network)
    return network, Features(features, network.input_size)
