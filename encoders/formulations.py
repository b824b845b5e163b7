"""What each formulation's bounds are made of."""

from collections.abc import Callable

from encoders.bounds.interval import Bounds, interval_bounds
from encoders.bounds.propagation import Propagation, Tightener
from encoders.bounds.slopes import BackSubstitution
from networks.errors import InputError
from networks.input_set import InputSet
from networks.network import Network

SLOPE_STEPS = 20


def bounds_for(
    formulation: str, network: Network, box: InputSet, check_time: Callable[[], None]
) -> Bounds:
    if formulation in ("constant", "interval"):
        return interval_bounds(network, box.lower, box.upper)
    tighteners: list[Tightener] = [BackSubstitution(0, check_time)]
    if formulation in ("lp", "partition", "ideal"):
        from encoders.bounds.linear_programs import LinearPrograms  # Imports HiGHS.

        tighteners += [BackSubstitution(SLOPE_STEPS, check_time), LinearPrograms(box, check_time)]
    elif formulation != "symbolic":
        raise InputError(f"unknown formulation {formulation!r}")
    return Propagation(network, box.lower, box.upper, tighteners).bounds
