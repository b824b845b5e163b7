"""The entry to verification."""

from bench.solvers import get_solver
from bench.verify.options import Options
from bench.verify.outcome import Outcome
from bench.verify.single_model import decide, prepare
from networks.network import Network
from networks.property import Property


def verify(network: Network, prop: Property, options: Options) -> Outcome:
    """Prove the property, or find a counterexample that onnxruntime confirms."""
    return decide(prepare(network, prop, options), options)
