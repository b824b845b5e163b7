"""Reading an ONNX file."""

from dataclasses import replace
from pathlib import Path

import onnx

from networks.files import blaming, locate
from networks.network import Network
from networks.onnx.agreement import check_agreement
from networks.onnx.lowering import lower
from networks.onnx.model_file import load_model


def read_onnx(path: str | Path) -> Network:
    """Lower a model, and check the result against onnxruntime."""
    with blaming(path):
        return from_model(*load_model(locate(path)))


def from_model(model: onnx.ModelProto, contents: bytes, head: bool = True) -> Network:
    network = replace(lower(model, head=head), onnx=contents)
    check_agreement(network)
    return network
