"""Clean-ups on the lowered nodes."""

from collections import Counter
from dataclasses import replace

from networks.network import Max, Network, Relu, renumbered, sources


def simplify(network: Network) -> Network:
    return _pool_before_relu(_without_dead_nodes(network))


def _without_dead_nodes(network: Network) -> Network:
    live = {0, len(network.nodes)}
    for tensor in range(len(network.nodes), 0, -1):
        if tensor in live:
            live.update(sources(network.nodes[tensor - 1]))
    renamed = {old: new for new, old in enumerate(sorted(live))}
    nodes = [
        renumbered(node, renamed.__getitem__)
        for tensor, node in enumerate(network.nodes, 1)
        if tensor in live
    ]
    return replace(network, nodes=tuple(nodes))


def _pool_before_relu(network: Network) -> Network:
    """max(relu(x)) equals relu(max(x)), which has a ReLU for each group and not each member."""
    nodes, sizes = list(network.nodes), list(network.sizes)
    uses = Counter(source for node in nodes for source in sources(node))
    for index, pool in enumerate(network.nodes):
        if not isinstance(pool, Max) or not pool.source or uses[pool.source] > 1:
            continue
        relu = nodes[pool.source - 1]
        if isinstance(relu, Relu) and len(pool.groups) <= sizes[pool.source]:
            nodes[pool.source - 1], nodes[index] = Max(relu.source, pool.groups), Relu(pool.source)
    return replace(network, nodes=tuple(nodes))
