"""Stored tensors, and operators whose result does not depend on the input's values."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.limits import check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.values import Value

RANDOM = ("Random", "Bernoulli", "Multinomial")
MAX_SHAPE_ARGUMENT = 64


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


def evaluate(call: Call) -> list[Value]:
    """Any standard operator on constants."""
    if call.operator == "Cast":  # in most computed shapes, and not worth the slow import below
        return [call.inputs[0].astype(helper.tensor_dtype_to_np_dtype(call.get("to")))]
    if call.operator.startswith(RANDOM):
        raise InputError("its result is random")
    from onnx.reference import ReferenceEvaluator

    feed = {name: value for name, value in zip(call.node.input, call.inputs, strict=True) if name}
    try:
        _check_result_sizes(call, feed)
        evaluator = ReferenceEvaluator(call.node, opsets={"": call.opset})
        return [np.asarray(result) for result in evaluator.run(None, feed)]
    except InputError:
        raise
    except Exception as error:  # onnx's errors share no narrower base
        raise InputError(f"it cannot be evaluated on its constant inputs: {error}") from error


def _check_result_sizes(call: Call, feed: dict[str, Array]) -> None:
    types = {
        name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feed.items()
    }
    small = {
        name: numpy_helper.from_array(array)
        for name, array in feed.items()
        if array.size <= MAX_SHAPE_ARGUMENT
    }
    schema = onnx.defs.get_schema(call.node.op_type, call.opset)
    for result in onnx.shape_inference.infer_node_outputs(schema, call.node, types, small).values():
        check_size(dim.dim_value or 1 for dim in result.tensor_type.shape.dim)


OPERATORS: dict[str, Lowering] = {
    "Constant": _constant,
    "Shape": _shape,
    "Size": lambda call: np.array(np.prod(call.inputs[0].shape), np.int64),
}
