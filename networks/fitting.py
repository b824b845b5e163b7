"""Bringing networks and a property into the form that a query takes: one network, no names."""

from collections.abc import Mapping
from dataclasses import replace

from networks.errors import InputError
from networks.formula import Or, atoms
from networks.heads import gives_index, without_head
from networks.network import Network
from networks.onnx.export import model_of
from networks.onnx.reader import from_model
from networks.property import Property
from networks.twins import as_differences


def fit(network: Network, prop: Property) -> tuple[Network, Property]:
    """The same question, with the same inputs and outputs, in the form that proves most."""
    if len(prop.networks) > 1 or any(tensor.role == "hidden" for tensor in prop.tensors):
        network, prop = bind({next(iter(prop.networks)): network}, prop)
    prop.check_fits(network)
    return as_differences(
        network if _survives_head(network, prop) else _head_as_nodes(network), prop
    )


def _survives_head(network: Network, prop: Property) -> bool:
    if network.head and not gives_index(network.head):
        try:
            without_head(Or(tuple(set(atoms(prop.violation)))), network.head)
        except InputError:
            return False
    return True


def _head_as_nodes(network: Network) -> Network:
    model = model_of(network)
    return from_model(model, model.SerializeToString(), head=False)


def bind(given: Mapping[str, Network], prop: Property) -> tuple[Network, Property]:
    """One network for all that a query declares, and the query as one about that network."""
    if unknown := sorted(given.keys() - prop.networks.keys()):
        declared = ", ".join(prop.networks) or "none, as it is not VNN-LIB 2.0"
        raise InputError(f"the query declares no network {unknown[0]!r}; it declares {declared}")
    networks = []
    for name, original in prop.networks.items():
        if original not in given:
            raise InputError(f"the query needs a model for {name}: give --network {original}=FILE")
        if name in given and given[name].onnx != given[original].onnx:
            raise InputError(f"{name} is declared equal to {original}, but their files differ")
        networks.append(given[original])
    hidden = [
        [tensor.node for tensor in prop.tensors if tensor.network == name and tensor.node]
        for name in prop.networks
    ]
    if len(networks) == 1 and not hidden[0]:
        return networks[0], prop
    from networks.onnx.joining import side_by_side

    tensors = tuple(
        replace(each, role="output") if each.role == "hidden" else each for each in prop.tensors
    )
    return side_by_side(networks, hidden), replace(prop, tensors=tensors, networks={})
