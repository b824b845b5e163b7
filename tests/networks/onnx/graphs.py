"""ONNX graphs built a node at a time, with onnxruntime as the source of truth."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


class Graph:
    def __init__(self, shape, opset=19, dtype=np.float32):
        self.shape, self.opset, self.dtype = shape, opset, np.dtype(dtype)
        self.nodes, self.constants, self.last = [], [], "x"

    def add(self, operator, *inputs, **attributes):
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        self.last = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [self.last], self.last, **attributes))
        return self.last

    def _constant(self, values):
        array = np.asarray(values)
        array = array.astype(self.dtype) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def model(self):
        element = helper.np_dtype_to_tensor_dtype(self.dtype)
        inputs = [helper.make_tensor_value_info("x", element, self.shape)]
        outputs = [helper.make_tensor_value_info(self.last, element, None)]
        graph = helper.make_graph(self.nodes, "test", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def save(self, folder, **options):
        onnx.save(self.model(), folder / "model.onnx", **options)
        return folder / "model.onnx"

    def run(self, point):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self.model().SerializeToString(), options)
        return session.run(None, {"x": point.astype(self.dtype)})[0]
