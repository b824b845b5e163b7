"""ONNX in and out, and running a model in onnxruntime."""

from networks.onnx.export import to_model, write_onnx
from networks.onnx.reader import read_onnx
from networks.onnx.runtime import Runtime

__all__ = ["Runtime", "read_onnx", "to_model", "write_onnx"]
