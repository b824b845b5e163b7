import gzip
import os

import numpy as np
import onnx
import pytest

from networks.errors import InputError
from networks.files import external_data, refuse_overwriting


def save_model(path, weights):
    tensor = onnx.numpy_helper.from_array(np.ones(4, np.float32), "w")
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [tensor]))
    onnx.helper.set_model_props(model, {"location": "the laboratory"})
    onnx.save(
        model, path, "protobuf", save_as_external_data=True, location=weights, size_threshold=0
    )
    return path


@pytest.mark.parametrize("name", ["net.onnx", "NET.ONNX", "net"])
@pytest.mark.parametrize("weights", ["net.data", "w" * 200])
def test_external_weights_are_found_under_any_name(tmp_path, name, weights):
    model = save_model(tmp_path / name, weights)
    assert external_data(model) == [weights]
    (tmp_path / "packed.GZ").write_bytes(gzip.compress(model.read_bytes()))
    assert external_data(tmp_path / "packed.GZ") == [weights]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("name", ["net.onnx", "net.data", "property.gz"])
def test_an_output_may_not_be_an_input(tmp_path, name, link):
    inputs = [save_model(tmp_path / "net.onnx", "net.data"), None, tmp_path / "property"]
    (tmp_path / "property.gz").write_bytes(gzip.compress(b""))
    output = tmp_path / ("link" if link else name)
    if link:
        link(tmp_path / name, output)
    with pytest.raises(InputError, match=f"would replace the input .*{name}"):
        refuse_overwriting([None, output], inputs)


def test_an_output_may_not_hide_a_compressed_input(tmp_path):
    (tmp_path / "property.gz").touch()
    with pytest.raises(InputError, match="would replace"):
        refuse_overwriting([tmp_path / "property"], [tmp_path / "property"])


def test_other_outputs_are_allowed(tmp_path):
    model = save_model(tmp_path / "net.onnx", "net.data")
    (tmp_path / "copy.onnx").write_bytes(model.read_bytes())
    assert refuse_overwriting([tmp_path / "copy.onnx", tmp_path / "new"], [model]) is None
