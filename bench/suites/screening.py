"""The test by which a sweep leaves out the images that bounds alone prove."""

import math

from networks.network import Network
from networks.property import Property
from prover.options import Options
from prover.single_model import prepare


def bounds_prove(formulation: str, network: Network, prop: Property) -> bool:
    """Whether the `milp` strategy would prove it over the reals with no solver."""
    options = Options(strategy="milp", formulation=formulation, arithmetic="real")
    prepared = prepare(network, prop, options, math.inf)
    return prepared.encoding is None and not prepared.overflow
