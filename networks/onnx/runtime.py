"""Running a model in onnxruntime, the judge of every witness."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

from networks.arrays import Array
from networks.network import Network
from networks.onnx.export import to_model

FLOAT_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}
FATAL_ONLY = 4


class Runtime:
    """The user's own model, or a float64 export of a network that came from no file."""

    def __init__(self, network: Network) -> None:
        self._session = _session(network.onnx or to_model(network, np.float64).SerializeToString())
        inputs = self._session.get_inputs()
        self.dtype = np.dtype(FLOAT_TYPES[inputs[0].type])
        self.shapes = {
            tensor.name: [length if isinstance(length, int) else 1 for length in tensor.shape]
            for tensor in inputs
        }
        self._starts = np.cumsum([math.prod(shape) for shape in self.shapes.values()])[:-1]
        self._scores = [
            tensor.name
            for tensor in self._session.get_outputs()
            if tensor.type in FLOAT_TYPES or tensor.type.startswith("seq(map")
        ] or [tensor.name for tensor in self._session.get_outputs()]

    def __call__(self, inputs: ArrayLike) -> Array:
        """The flat outputs, after any head, for one flat input rounded to `dtype`."""
        return np.concatenate([output.ravel() for output in self._run(inputs)], dtype=float)

    @property
    def output_shapes(self) -> dict[str, list[int]]:
        outputs = self._run(np.zeros(sum(map(math.prod, self.shapes.values()))))
        return {name: list(x.shape) for name, x in zip(self._scores, outputs, strict=True)}

    def _run(self, inputs: ArrayLike) -> list[Array]:
        pieces = np.split(np.asarray(inputs, self.dtype).ravel(), self._starts)
        feed = {
            name: piece.reshape(shape)
            for (name, shape), piece in zip(self.shapes.items(), pieces, strict=True)
        }
        return [_array(output) for output in self._session.run(self._scores, feed)]


def _array(output: Array | list[dict]) -> Array:
    if isinstance(output, list):  # scikit-learn's ZipMap gives {class: probability} for each row
        return np.array([list(row.values()) for row in output])
    return output


def open_session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Otherwise a product with dequantised weights also rounds its other factor to 8 bits.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(
        model, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


_session = lru_cache(maxsize=2)(open_session)


def newest_opset() -> int:
    """onnx and onnxruntime are released apart, so either may be the older."""
    model = to_model(Network(1, ()))
    for version in range(onnx.defs.onnx_opset_version(), model.opset_import[0].version, -1):
        model.opset_import[0].version = version
        with suppress(Exception):  # onnxruntime's errors share no narrower base
            open_session(model.SerializeToString())
            break
    return model.opset_import[0].version
