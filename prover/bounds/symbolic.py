"""Back-substitution with fixed slopes."""

from encoders.bounds import Bounds
from networks.deadline import Deadline
from networks.input_set import InputSet
from networks.network import Network
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation


def bounds(network: Network, box: InputSet, deadline: Deadline) -> Bounds:
    return Propagation(network, box.lower, box.upper, [BackSubstitution(0, deadline)]).bounds
