import gzip

import numpy as np
import pytest

from networks.datasets import reading
from networks.datasets.source import Source
from networks.errors import InputError

PIXELS = np.arange(30, dtype="u1").reshape(5, 2, 3) * 8
PIXELS[-1, -1, -1] = 255
LABELS = np.array([3, 1, 1, 3, 7], "u1")


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS[:3])))
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(idx(LABELS[:3]))
    (tmp_path / "t10k-images.idx3-ubyte").write_bytes(idx(PIXELS[3:]))
    (tmp_path / "t10k-labels.idx1-ubyte.gz").write_bytes(gzip.compress(idx(LABELS[3:])))
    return tmp_path


def test_idx_and_npz_files_keep_their_own_split(folder, monkeypatch):
    arrays = {"x_train": PIXELS[:3], "y_train": LABELS[:3], "x_test": PIXELS[3:]}
    np.savez(folder / "keras.npz", **arrays, y_test=LABELS[3:])
    monkeypatch.setattr(reading, "FASHION_MNIST", folder)
    for data in (folder, folder / "keras.npz", "fashion-mnist"):
        training, held_out = Source.at(data).parts()
        assert (training.labels.tolist(), held_out.labels.tolist()) == ([1, 0, 0], [1, 2])
        assert (training + held_out).inputs == pytest.approx(PIXELS.reshape(5, 6) / 255)


def test_the_content_names_the_data(folder):
    before = Source.at(folder)
    (folder / "train-labels-idx1-ubyte").write_bytes(idx(LABELS[2:]))
    assert Source.at(folder).tag != before.tag
    with pytest.raises(InputError, match="changed during the run"):
        before.parts()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t10k-images.idx3-ubyte", idx(PIXELS[3:])[:-1], "idx3-ubyte: it has 27 bytes"),
        ("t10k-images.idx3-ubyte", b"<html></html>", "not an IDX file"),
        ("t10k-images.idx3-ubyte", idx(PIXELS[3:, :1]), "differ in shape"),
        ("train-labels-idx1-ubyte", idx(LABELS), "3 samples and 5 labels"),
        ("train-images-idx3-ubyte.gz", b"cut", "train-images-idx3-ubyte.gz: "),
        ("other-images-idx3-ubyte", b"", "but found 3"),
    ],
)
def test_damaged_idx_files_are_named(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Source.at(folder)


def test_missing_fashion_mnist_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "FASHION_MNIST", tmp_path / "absent")
    with pytest.raises(InputError, match="dataset-fashion-mnist"):
        Source.at("fashion-mnist")


@pytest.mark.parametrize(
    "content",
    [
        "age,mass,species\n10,0.5,cat\n30,1.5,dog\n20,2.5,cat",
        "id;species;age;mass\n1;cat;10;0,5\n2;dog;30;1,5\n3;cat;20;2,5",
        "age,mass,target\n10,0.5,1\n30,1.5,2\n20,2.5,1",
        "1,10,0.5\n2,30,1.5\n1,20,2.5",
    ],
)
def test_features_are_scaled_each_on_its_own(tmp_path, content):
    (path := tmp_path / "pets.csv").write_text(content)
    training, held_out = Source.at(path).parts()
    whole = training + held_out
    rows = sorted(zip(whole.inputs.tolist(), whole.labels.tolist(), strict=True))
    assert (len(held_out), rows) == (1, [([0, 0], 0), ([0.5, 1], 0), ([1, 0.5], 1)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,0.5,0\n2,0.7,1", "both of the first and last"),
        ("a,label\n1,0.5\n2,0.7", "whole numbers or words"),
        ("a,label\n1,1\n2,1", "2 to 1000 classes"),
        ("town,a,label\nRome,1,0\nOslo,2,1", "line 2, column 1: 'Rome'"),
        ("a,b,label\n1,2,cat\n2,1,Cat.", "may be one class"),
        ("label\n1\n2", "at least one of inputs"),
    ],
)
def test_tables_that_cannot_be_learnt_are_refused(tmp_path, content, message):
    (path := tmp_path / "data.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        Source.at(path)
