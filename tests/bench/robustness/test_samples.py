import numpy as np
import pytest

from bench.robustness.classifier import Classifier
from bench.robustness.samples import Reading, read_samples
from networks.errors import InputError
from networks.network import Network
from networks.onnx import write_onnx
from tests.bench.robustness.sets import write_conv_network

INPUTS, LABELS = [[0, 0.25, 1], [0.5, 0.75, 0.125]], [2, 0]
CLEAN = "a,b,c,label\n0,0.25,1,2\n0.5,0.75,0.125,0\n"


@pytest.fixture
def read(tmp_path):
    write_onnx(Network.from_layers([(np.eye(3), np.zeros(3))]), tmp_path / "net.onnx")

    def read(content, **settings):
        if isinstance(content, dict):
            np.savez(path := tmp_path / "data.npz", **content)
        else:
            path = tmp_path / "data.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        classifier = Classifier.read(tmp_path / "net.onnx")
        data = read_samples(str(path), classifier, Reading(**settings)).data
        return data.inputs.tolist(), data.labels.tolist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("a,", "größe,").encode("cp1252"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        "My samples,,,\n,,,\n" + CLEAN.replace("\n", ",,\n") + ",,,,,\n\n",
        '"a","b","c"," Label "\n"0","0,25","1","2.0"\n"0,5","7.5E-01","0,125","0"',
        "label,a,b,c\n2,0,0.25,1\n0,0.5,0.75,0.125",
        "2,0,0.25,1\n0,0.5,0.75,0.125",
        "0,0.25,1,2\n0.5,0.75,0.125,0",
        ",0,1,2,label\n0,0,0.25,1,2\n1,0.5,0.75,0.125,0",
        "0,1,2,3\n0,0.25,1,2\n0.5,0.75,0.125,0",
        "# " + CLEAN,
        {"X": INPUTS, "y": LABELS},
        {"images": INPUTS, "labels": np.eye(3)[LABELS]},
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == (INPUTS, LABELS)


def test_scale_and_label_column_can_be_chosen(read):
    content = "a,kind,b,c\n0,2,2,8\n4,0,6,1"
    assert read(content, divide_by=8, label_column="Kind") == (INPUTS, LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of numbers"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("0.5", "#DIV/0!"), "line 3, column 1: '#DIV/0!'"),
        (CLEAN.replace("0,0.25,1", "#N/A,#N/A,#N/A"), "line 2, column 1: '#N/A'"),
        (CLEAN.replace("0.5", '"1,500"'), "thousands or decimals"),
        ("0;0,25;1;2\n1.500;0;0;0", "thousands or decimals"),
        (CLEAN + "0,1,0\n", "line 4: 3 values"),
        (CLEAN.replace("0.75", ""), "line 3, column 2: it is empty"),
        (CLEAN.replace(",2", ",cat"), "line 2, column 4: 'cat'"),
        ("0,0,0,cat\n0,0,0,1", "line 1, column 4: 'cat'"),
        (CLEAN.replace("0.75", "nan"), "line 3: nan"),
        (CLEAN.replace("0.75", "255"), "line 3: 255 is outside the valid range.*--divide-by"),
        (CLEAN.replace(",2", ",3"), "line 2: the label 3 .* 0 to 2"),
        (CLEAN.replace(",2", ",1.5"), "the label 1.5"),
        ("0,1,0\n1,0,1", "3 columns, but the network needs 4"),
        ("0,0.5,0.5,1\n1,0.5,0.5,0", "--label-column"),
        ({"pictures": INPUTS}, "holds pictures"),
        ({"x": INPUTS, "y": [0]}, "2 samples and 1 labels"),
        ({"x": np.zeros((2, 4)), "y": LABELS}, "shape 4, but the network takes 3"),
        ({"x": INPUTS, "y": ["cat", "dog"]}, "numbers"),
    ],
)
def test_errors_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_channels_in_the_wrong_place_are_refused(tmp_path):
    classifier = Classifier.read(write_conv_network(tmp_path / "conv.onnx"))
    np.savez(tmp_path / "data.npz", x=np.zeros((2, 4, 4, 3)), y=[0, 1])
    with pytest.raises(InputError, match="4 x 4 x 3, but the network takes 3 x 4 x 4"):
        read_samples(str(tmp_path / "data.npz"), classifier, Reading())
