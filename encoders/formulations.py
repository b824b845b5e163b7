"""What each formulation's bounds are made of."""

from collections.abc import Callable

from encoders import FORMULATIONS
from encoders.bounds.branching import Branching
from encoders.bounds.interval import Bounds, interval_bounds
from encoders.bounds.propagation import Propagation, Tightener
from encoders.bounds.slopes import BackSubstitution
from networks.errors import InputError
from networks.input_set import InputSet
from networks.network import Network

SLOPE_STEPS = 20
BRANCHING_WORK = 3e8


def bounds_for(
    formulation: str, network: Network, box: InputSet, check_time: Callable[[], None]
) -> Bounds:
    if formulation not in FORMULATIONS:
        raise InputError(f"unknown formulation {formulation!r}")
    if formulation in ("constant", "interval"):
        return interval_bounds(network, box.lower, box.upper)
    tighteners: list[Tightener] = [BackSubstitution(0, check_time)]
    if formulation != "symbolic":
        tighteners.append(BackSubstitution(SLOPE_STEPS, check_time))
    # After branching, LPs add nothing, unless the input set has rows, which only they can use.
    if formulation in ("lp", "partition", "ideal") or (
        formulation == "branched" and box.constraints
    ):
        from encoders.bounds.linear_programs import LinearPrograms  # Imports HiGHS.

        tighteners.append(LinearPrograms(box, check_time))
    for_hidden = [Branching(BRANCHING_WORK, check_time)] if formulation == "branched" else []
    return Propagation(network, box.lower, box.upper, tighteners, None, for_hidden).bounds
