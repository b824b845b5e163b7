"""The kinds of bounds on neurons: a module each, imported only when it is used.

A kind offers `bounds(network, box, deadline) -> Bounds`, which must hold on the whole input set.
"""

BOUNDS = {
    "constant": "prover.bounds.interval",
    "interval": "prover.bounds.interval",
    "symbolic": "prover.bounds.symbolic",
    "slopes": "prover.bounds.slopes",
    "lp": "prover.bounds.lp",
    "branched": "prover.bounds.branched",
}
