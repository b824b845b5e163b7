"""How large a model may be. Sizes are checked before anything of that size is allocated."""

import math
from collections.abc import Iterable

from networks.errors import InputError
from networks.files import MEGABYTE

MAX_BYTES = 512 * MEGABYTE
MAX_OPERATORS = 20_000
MAX_NEURONS = 5_000_000
MAX_WEIGHTS = 100_000_000
MAX_WORK = 5 * MAX_WEIGHTS


def check_size(shape: Iterable[int], limit: int = MAX_WEIGHTS, what: str = "weights") -> None:
    count = math.prod(int(length) for length in shape)
    if count > limit:
        raise InputError(f"{count:,} {what} exceed the limit of {limit:,}")


def check_neurons(shape: Iterable[int]) -> None:
    check_size(shape, MAX_NEURONS, "values in one tensor")
