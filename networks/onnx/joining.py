"""Several models as one, so that a question about them all is one about a single network."""

from collections.abc import Sequence

import onnx
from onnx import compose, helper

from networks.errors import InputError
from networks.network import Network
from networks.onnx.export import model_of
from networks.onnx.lowering import score_names
from networks.onnx.model_file import opset, upgraded
from networks.onnx.reader import from_model


def side_by_side(networks: Sequence[Network], hidden: Sequence[Sequence[str]] = ()) -> Network:
    """One network with the inputs of each in turn, and likewise their outputs.

    `hidden[k]` names tensors of network k that become outputs, before its own.
    """
    models = [model_of(network) for network in networks]
    newest = max(map(opset, models))
    graph, versions = onnx.GraphProto(name="side by side"), {"": newest}
    for index, model in enumerate(models):
        model = upgraded(model, newest) if opset(model) < newest else model
        _choose_outputs(model.graph, hidden[index] if hidden else ())
        graph.MergeFrom(compose.add_prefix_graph(model.graph, f"{index}/", inplace=True))
        for entry in model.opset_import:
            versions[entry.domain] = max(entry.version, versions.get(entry.domain, 0))
    joined = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid(*entry) for entry in versions.items()],
        ir_version=max(model.ir_version for model in models),
    )
    return from_model(joined, joined.SerializeToString())


def _choose_outputs(graph: onnx.GraphProto, hidden: Sequence[str]) -> None:
    tensors = {node.name: node.output[0] for node in graph.node if node.output}
    tensors |= {name: name for node in graph.node for name in node.output}
    outputs = []
    for position, name in enumerate(hidden):
        if not name or name not in tensors:
            raise InputError(f"no node of the model gives a tensor called {name!r}")
        copy = f"{name} (hidden {position})"
        graph.node.append(helper.make_node("Identity", [tensors[name]], [copy]))
        outputs.append(helper.make_empty_tensor_value_info(copy))
    scores = score_names(graph)
    outputs += [tensor for tensor in graph.output if tensor.name in scores]
    del graph.output[:]
    graph.output.extend(outputs)
