"""The kinds of bounds on neurons: a module each, imported only when it is used.

A kind offers `bounds(network, box, deadline) -> Bounds`, which must hold on the whole input set.
"""

from networks.registry import Registry

BOUNDS = Registry(
    "kind of bounds",
    "relubench.bounds",
    {
        "constant": "prover.bounds.constant",
        "interval": "prover.bounds.interval",
        "symbolic": "prover.bounds.symbolic",
        "slopes": "prover.bounds.slopes",
        "lp": "prover.bounds.lp",
        "branched": "prover.bounds.branched",
    },
)
