"""From a file to a self-contained ONNX model of an acceptable size."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from networks.errors import InputError
from networks.files import read_bytes
from networks.onnx.limits import MAX_BYTES, MAX_OPERATORS, check_size

OLDEST_RUNNABLE_OPSET = 7
STANDARD_DOMAINS = ("", "ai.onnx")


def load_model(path: Path) -> tuple[onnx.ModelProto, bytes]:
    """The model with its external data embedded, and the same as bytes for onnxruntime."""
    contents = read_bytes(path, MAX_BYTES)
    try:
        model = onnx.ModelProto.FromString(contents)
    except DecodeError as error:
        raise InputError("not an ONNX model, or truncated") from error
    if not model.graph.output or not model.opset_import:
        raise InputError("not an ONNX model, or truncated: it has no outputs or no opset")
    check_size([len(model.graph.node)], MAX_OPERATORS, "operators")
    external = [tensor for tensor in _tensors(model) if tensor.data_location == tensor.EXTERNAL]
    total = len(contents)
    for tensor in external:
        total += _embed(tensor, path.parent.resolve(), total)
    if opset(model) < OLDEST_RUNNABLE_OPSET:
        model = upgraded(model, OLDEST_RUNNABLE_OPSET)
    elif not external and not model.functions:
        return model, contents
    if model.functions:
        model = _inlined(model)
    return model, model.SerializeToString()


def opset(model: onnx.ModelProto) -> int:
    versions = (entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS)
    return next(versions, OLDEST_RUNNABLE_OPSET)


def _tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    yield from model.graph.initializer
    yield from (attribute.t for attribute in attributes)
    for tensor in (*model.graph.sparse_initializer, *(entry.sparse_tensor for entry in attributes)):
        yield from (tensor.values, tensor.indices)


def _embed(tensor: onnx.TensorProto, folder: Path, bytes_so_far: int) -> int:
    """Move a tensor's external data into it, and return the number of bytes."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    try:
        file = (folder / location).resolve()
        if not file.is_relative_to(folder):
            raise InputError("it lies outside the model's folder")
        if not file.is_file():
            raise InputError("there is no such file beside the model")
        offset, size = int(entries.get("offset", 0)), file.stat().st_size
        length = int(entries.get("length", 0)) or size - offset
        if not 0 <= offset <= offset + length <= size:
            raise InputError("it is truncated")
        check_size([bytes_so_far + length], MAX_BYTES, "bytes")
        with file.open("rb") as stream:
            stream.seek(offset)
            tensor.raw_data = stream.read(length)
    except (ValueError, OSError) as error:
        raise InputError(f"external data {location!r} of {tensor.name!r}: {error}") from error
    tensor.data_location = tensor.DEFAULT
    del tensor.external_data[:]
    return length


def _inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with its local functions written out."""
    from onnx.inliner import inline_local_functions

    bodies = {(function.domain, function.name): function.node for function in model.functions}
    calls = {key: [(node.domain, node.op_type) for node in body] for key, body in bodies.items()}
    sizes: dict[tuple[str, str], int] = {}
    try:
        for key in TopologicalSorter(calls).static_order():
            sizes[key] = sum(sizes[callee] for callee in calls.get(key, ())) or 1
        total = sum(sizes.get((node.domain, node.op_type), 1) for node in model.graph.node)
        check_size([total], MAX_OPERATORS, "operators")
        return inline_local_functions(model)
    except Exception as error:  # the inliner's C++ errors share no narrower base
        raise InputError(f"its local functions cannot be written out: {error}") from error


def upgraded(model: onnx.ModelProto, version: int) -> onnx.ModelProto:
    try:
        return onnx.version_converter.convert_version(model, version)
    except Exception as error:  # the converter's C++ errors share no narrower base
        raise InputError(f"opset {opset(model)} cannot be upgraded to {version}") from error
