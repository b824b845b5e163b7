"""Back-substitution with slopes optimised for each bound."""

from encoders.bounds import Bounds
from networks.deadline import Deadline
from networks.input_set import InputSet
from networks.network import Network
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation, Tightener

SLOPE_STEPS = 20


def bounds(network: Network, box: InputSet, deadline: Deadline) -> Bounds:
    return Propagation(network, box.lower, box.upper, tighteners(deadline)).bounds


def tighteners(deadline: Deadline) -> list[Tightener]:
    """Fixed slopes come first, since they settle most neurons for far less."""
    return [BackSubstitution(steps, deadline) for steps in (0, SLOPE_STEPS)]
