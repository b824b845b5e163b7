"""Stored tensors, and operators whose result does not depend on the input's values."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import onnx
from onnx import helper, numpy_helper

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.limits import check_size
from networks.onnx.operators.call import Call
from networks.onnx.runtime import open_session

RANDOM = ("Random", "Bernoulli", "Multinomial")
MAX_SHAPE_ARGUMENT = 64
IR_VERSION = 10


def to_array(tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
    check_size(tensor.dims)
    if isinstance(tensor, onnx.TensorProto):
        return numpy_helper.to_array(tensor)
    values, indices = to_array(tensor.values), to_array(tensor.indices)
    array = np.zeros(tuple(tensor.dims), values.dtype)
    array[np.unravel_index(indices, array.shape) if indices.ndim == 1 else tuple(indices.T)] = (
        values
    )
    return array


def _constant(call: Call) -> Array:
    [(kind, value)] = call.attributes.items()
    if kind in ("value", "sparse_value"):
        return to_array(value)
    return np.array(value, np.float32 if "float" in kind else None)


def _shape(call: Call) -> Array:
    return np.array(call.inputs[0].shape[call.get("start", 0) : call.get("end")], np.int64)


def cast_target(call: Call) -> int:
    if call.operator == "Cast":
        return call.get("to")
    like = call.inputs[1]
    dtype = like.dtype if isinstance(like, np.ndarray) else np.dtype(call.build.dtype)
    return helper.np_dtype_to_tensor_dtype(dtype)


def evaluate(call: Call) -> list[Array]:
    """Any standard operator on constants, to the bit as the model computes it."""
    if call.operator in ("Cast", "CastLike"):
        return [call.inputs[0].astype(helper.tensor_dtype_to_np_dtype(cast_target(call)))]
    if call.operator.startswith(RANDOM):
        raise InputError("its result is random")
    return runner(call, {})()


def runner(call: Call, fed: dict[int, np.dtype]) -> Callable[..., list[Array]]:
    """The node in onnxruntime, as a function of the inputs `fed`, which have these types."""
    node = onnx.NodeProto()
    node.CopyFrom(call.node)
    node.input[:] = [name and f"input {slot}" for slot, name in enumerate(node.input)]
    given = {
        name: np.zeros(value.shape, fed[slot]) if slot in fed else value
        for slot, (name, value) in enumerate(zip(node.input, call.inputs, strict=True))
        if name
    }
    names = [node.input[slot] for slot in fed]
    graph = helper.make_graph(
        [node],
        "one node",
        [helper.make_value_info(name, _type(given[name])) for name in names],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        [numpy_helper.from_array(x, name) for name, x in given.items() if name not in names],
    )
    opsets = [helper.make_opsetid("", call.opset), helper.make_opsetid("ai.onnx.ml", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def run(*values: Array) -> list[Array]:
        with _explained():
            return session.run(None, dict(zip(names, map(np.array, values), strict=True)))

    with _explained():
        _check_result_sizes(node, call.opset, given)
        session = open_session(model.SerializeToString())
    return run


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # onnx's and onnxruntime's errors share no narrower base
        raise InputError(f"it cannot be evaluated on its constant inputs: {error}") from error


def _type(array: Array) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


def _check_result_sizes(node: onnx.NodeProto, opset: int, feed: dict[str, Array]) -> None:
    types = {name: _type(array) for name, array in feed.items()}
    small = {
        name: numpy_helper.from_array(array)
        for name, array in feed.items()
        if array.size <= MAX_SHAPE_ARGUMENT
    }
    schema = onnx.defs.get_schema(node.op_type, opset, node.domain.removesuffix("ai.onnx"))
    for result in onnx.shape_inference.infer_node_outputs(schema, node, types, small).values():
        check_size(dim.dim_value or 1 for dim in result.tensor_type.shape.dim)


OPERATORS: dict[str, Callable[[Call], Array]] = {
    "Constant": _constant,
    "Shape": _shape,
    "Size": lambda call: np.array(np.prod(call.inputs[0].shape), np.int64),
}
