"""The entry to verification."""

from networks.network import Network
from networks.property import Property
from prover.auto import verify_auto
from prover.options import Options
from prover.outcome import Outcome
from prover.single_model import decide, prepare
from prover.solver import Solve


def verify(
    network: Network, prop: Property, options: Options, solve: Solve, seconds: float, jobs: int = 1
) -> Outcome:
    """Prove the property, or find a counterexample that onnxruntime confirms."""
    if options.strategy == "auto" and not options.minimise:
        return verify_auto(network, prop, options, solve, seconds, jobs)
    return decide(prepare(network, prop, options, seconds), options, solve, seconds)
