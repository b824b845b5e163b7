"""ONNX's own tests of the operators that we accept, with the first float input as the variable."""

import warnings
from importlib import import_module
from pkgutil import iter_modules

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case import node as node_cases

from networks.errors import InputError
from networks.onnx.lowering import lower
from networks.onnx.operators import ON_VARIABLES


def standard_cases():
    operators = {name.lower() for name in ON_VARIABLES} - {"cast", "castlike"}
    with warnings.catch_warnings(action="ignore"):
        for module in iter_modules(node_cases.__path__):
            if module.name.replace("_", "").replace("batchnorm", "batchnormalization") in operators:
                import_module(f"{node_cases.__name__}.{module.name}")
    return [case for case in node_cases._NodeTestCases if len(case.model.graph.node) == 1]


def test_what_we_accept_agrees():
    agreed = set()
    for case in standard_cases():
        inputs, outputs = case.data_sets[0]
        floats = [x for x in inputs if getattr(x, "dtype", None) in (np.float32, np.float64)]
        arrays = all(isinstance(x, np.ndarray | np.generic) for x in inputs)
        if not (arrays and floats and floats[0].size and np.isfinite(floats[0]).all()):
            continue
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        for tensor, value in zip(model.graph.input, inputs, strict=True):
            if value is not floats[0]:
                model.graph.initializer.append(numpy_helper.from_array(value, tensor.name))
        try:
            network = lower(model, head=False)
        except InputError:
            continue
        if not network.head and outputs[0].dtype.kind == "f":
            expected = np.concatenate([x.ravel() for x in outputs if x.dtype.kind == "f"])
            with np.errstate(all="ignore"):
                ours = network(floats[0].ravel().astype(float))
            assert ours == pytest.approx(expected, rel=1e-3, abs=1e-4, nan_ok=True), case.name
            agreed.add(model.graph.node[0].op_type)
    assert len(agreed) >= 60
