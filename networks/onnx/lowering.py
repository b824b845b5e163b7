"""The walk over an ONNX graph that turns it into a Network."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import zip_longest

import numpy as np
import onnx

from networks.errors import InputError
from networks.network import Network
from networks.onnx.builder import Builder
from networks.onnx.limits import MAX_WORK, check_neurons, check_size
from networks.onnx.model_file import opset
from networks.onnx.operators import lower_call
from networks.onnx.operators.call import Call, describe, operator_name
from networks.onnx.operators.constants import to_array
from networks.onnx.operators.heads import AFTER_HEAD, NotLast
from networks.onnx.operators.linear import FLOAT_TYPES
from networks.onnx.operators.smooth import NEEDING_SIGNS, with_plain_softplus
from networks.onnx.simplify import simplify
from networks.onnx.values import Headed, Linear, Value, entries, positions

# What NumPy and SciPy raise when a node's attributes, inputs and shapes do not fit together.
MALFORMED = (ValueError, LookupError, TypeError, ArithmeticError, AttributeError)


def lower(model: onnx.ModelProto, fold: bool = True, head: bool = True) -> Network:
    """Without `fold` every operator keeps its own nodes and plain matrices, as training needs.

    With `head`, a final sigmoid or softmax is named and left out of the nodes, if it can be.
    """
    if head:
        with suppress(NotLast):
            return _lower(model, fold, True)
    return _lower(model, fold, False)


def _lower(model: onnx.ModelProto, fold: bool, head: bool) -> Network:
    graph = model.graph
    values = _initializers(graph)
    build = _add_inputs(graph, values)
    build.structured = fold
    outputs = score_names(graph)
    nodes = _needed_nodes(graph, outputs, values)
    reads = Counter([*outputs, *(name for node in nodes for name in node.input)])
    forks = reads - Counter(node.input[0] for node in nodes if node.op_type == "Shape")
    inner = _reaching(nodes, lambda operator: operator not in AFTER_HEAD)
    signed = _reaching(nodes, NEEDING_SIGNS.__contains__)
    work = 0
    for node in nodes:
        try:
            inputs = [values[name] if name else None for name in node.input]
            with np.errstate(all="ignore"):
                last = head and inner.isdisjoint(node.output)
                sign_matters = not signed.isdisjoint(node.output)
                results = lower_call(Call(node, inputs, opset(model), build, last, sign_matters))
            for name, result in zip_longest(node.output, results[: len(node.output)]):
                if result is None:
                    if name and reads[name]:
                        raise InputError(f"its output {name!r} is not supported")
                    continue
                work += _cost(result, inputs)
                check_size([work], MAX_WORK, "weights computed while reading")
                if isinstance(result, Linear) and (forks[name] > 1 or not fold):
                    result = build.share(result) if fold else build.settle(result)
                values[name] = result
        except MALFORMED as error:
            kind = NotLast if isinstance(error, NotLast) else InputError
            raise kind(f"{describe(node)}: {error}") from error
        for name in node.input:
            reads[name] -= 1
            if not reads[name]:
                values.pop(name, None)
    return _finish(build, [values[name] for name in outputs])


def _reaching(nodes: list[onnx.NodeProto], matters: Callable[[str], bool]) -> set[str]:
    """The tensors that an operator which matters depends on."""
    tensors: set[str] = set()
    for node in reversed(nodes):
        if matters(operator_name(node)) or not tensors.isdisjoint(node.output):
            tensors.update(filter(None, node.input))
    return tensors


def _cost(result: Value, inputs: list) -> int:
    if isinstance(result, Headed):
        return result.logits.size
    if isinstance(result, np.ndarray):
        return result.size
    inherited = {id(w) for x in inputs if isinstance(x, Linear) for w in x.terms.values()}
    made = (entries(w) for w in result.terms.values() if id(w) not in inherited)
    return result.size + sum(weights.size for weights in made)


def _initializers(graph: onnx.GraphProto) -> dict[str, Value]:
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    sparse = {tensor.values.name: tensor for tensor in graph.sparse_initializer}
    values: dict[str, Value] = {}
    for name, tensor in (tensors | sparse).items():
        try:
            values[name] = to_array(tensor)
        except MALFORMED as error:
            raise InputError(f"the weights {name!r} cannot be read: {error}") from error
    return values


def _add_inputs(graph: onnx.GraphProto, values: dict[str, Value]) -> Builder:
    """Give each input its share of tensor 0, and start a network on that tensor."""
    inputs = [tensor for tensor in graph.input if tensor.name not in values]
    if not inputs:
        raise InputError("the model has no input")
    types = {tensor.type.tensor_type.elem_type for tensor in inputs}
    if len(types) > 1 or not types.issubset(FLOAT_TYPES):
        known = {number: name for name, number in onnx.TensorProto.DataType.items()}
        names = " and ".join(known.get(number, "unknown") for number in sorted(types))
        raise InputError(f"inputs must be all FLOAT or all DOUBLE, not {names}")
    shapes = [_input_shape(tensor) for tensor in inputs]
    starts = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes)]).tolist()
    build, whole = Builder(starts[-1], _float_types(graph, types)), Linear.of(0, (starts[-1],))
    for tensor, shape, start in zip(inputs, shapes, starts, strict=False):
        values[tensor.name] = build.select(whole, start + positions(shape))
    return build


def _float_types(graph: onnx.GraphProto, of_inputs: set[int]) -> set[type[np.floating]]:
    """Every type that the model may compute in."""
    types = set(of_inputs)
    for node in graph.node:
        if node.op_type == "Cast":
            types.update(entry.i for entry in node.attribute if entry.name == "to")
        elif node.op_type == "CastLike":
            types.update(tensor.data_type for tensor in graph.initializer)
        elif node.domain == "ai.onnx.ml":
            types.add(onnx.TensorProto.FLOAT)
    return {FLOAT_TYPES[number] for number in types if number in FLOAT_TYPES}


def _input_shape(tensor: onnx.ValueInfoProto) -> tuple[int, ...]:
    declared = tensor.type.tensor_type
    lengths = [dim.dim_value for dim in declared.shape.dim]
    if not declared.HasField("shape") or sum(length < 1 for length in lengths) > 1:
        raise InputError(
            f"input {tensor.name!r} has no fixed shape; only the batch size may be dynamic"
        )
    shape = tuple(max(length, 1) for length in lengths)
    check_neurons(shape)
    return shape


def score_names(graph: onnx.GraphProto) -> list[str]:
    """The outputs, without the class label that some classifiers give beside their scores."""
    scores = [
        tensor.name
        for tensor in graph.output
        if tensor.type.tensor_type.elem_type in (*FLOAT_TYPES, onnx.TensorProto.UNDEFINED)
    ]
    return scores or [tensor.name for tensor in graph.output]


def _needed_nodes(
    graph: onnx.GraphProto, outputs: list[str], given: dict[str, Value]
) -> list[onnx.NodeProto]:
    """The nodes that the outputs depend on, each after those that feed it."""
    nodes = with_plain_softplus(list(graph.node), given)
    for node in nodes:
        if any(attribute.HasField("g") or attribute.graphs for attribute in node.attribute):
            raise InputError(f"{describe(node)}: control flow is not supported")
    producers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    feeds: dict[int, list[int]] = {}
    pending = list(outputs)
    while pending:
        name = pending.pop()
        if name not in producers and name not in given:
            raise InputError(f"nothing in the model produces the tensor {name!r}")
        if name in producers and producers[name] not in feeds:
            inputs = [source for source in nodes[producers[name]].input if source]
            feeds[producers[name]] = [producers[source] for source in inputs if source in producers]
            pending += inputs
    try:
        order = TopologicalSorter(dict(sorted(feeds.items()))).static_order()
        return [nodes[index] for index in order]
    except CycleError as error:
        raise InputError("the model's graph has a cycle") from error


def _finish(build: Builder, outputs: list[Value]) -> Network:
    heads = [value.head if isinstance(value, Headed) else None for value in outputs]
    if len(heads) > 1 and set(heads) not in ({None}, {"sigmoid"}):
        origin = next(value.origin for value in outputs if isinstance(value, Headed))
        raise NotLast(f"{origin}: it must give the model's only output")
    result = build.concatenate([x.logits if isinstance(x, Headed) else x for x in outputs])
    if not result.size or not np.isfinite(result.bias).all():
        raise InputError("the model's output is empty, NaN or infinite")
    [last] = build.settle(result).terms
    if last == 0:
        [last] = build.affine_node(result).terms
    return simplify(
        Network(build.input_size, tuple(build.nodes[:last]), heads[0], dtype=build.dtype)
    )
