"""The entry to verification."""

from bench.choices import OPEN_SOLVERS
from bench.solvers import get_solver
from bench.verify.auto import verify_auto
from bench.verify.options import Options
from bench.verify.outcome import Outcome
from bench.verify.single_model import decide, prepare
from networks.network import Network
from networks.property import Property


def verify(network: Network, prop: Property, options: Options) -> Outcome:
    """Prove the property, or find a counterexample that onnxruntime confirms."""
    if options.solver not in OPEN_SOLVERS:
        get_solver(options.solver)  # Refuse an unavailable one even if no solver is needed.
    if options.strategy == "auto" and not options.minimise:
        return verify_auto(network, prop, options)
    return decide(prepare(network, prop, options), options)
