"""The test by which a sweep leaves out the images that bounds alone prove."""

from networks.deadline import NEVER
from networks.formula import FALSE
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.formulations import Formulation


def bounds_prove(formulation: str, network: Network, prop: Property) -> bool:
    """Whether the `milp` strategy would prove it over the reals with no solver."""
    query = Query.of(network, prop)
    bounds = Formulation.named(formulation).bound(query.margins, query.input_set, NEVER)
    return query.still_open(bounds.lower[-1]) == FALSE
