import numpy as np
import pytest

from bench.result_file import read_result, write_result
from networks.errors import InputError
from networks.property import Tensor


def read(tmp_path, text):
    (tmp_path / "result").write_bytes(text.encode())
    return read_result(tmp_path / "result")


def test_a_witness_keeps_every_bit(tmp_path):
    inputs = np.random.default_rng(0).normal(size=12).astype(np.float32) * 1e-7
    write_result(tmp_path / "result", "sat", inputs, [1.0])
    assert read_result(tmp_path / "result") == ("sat", inputs.tolist())


def test_writes_the_competition_syntax(tmp_path):
    write_result(tmp_path / "result", "sat", [0.5, -2], [3])
    assert (tmp_path / "result").read_text() == "sat\n((X_0 0.5)\n (X_1 -2.0)\n (Y_0 3.0))\n"


@pytest.mark.parametrize(
    "text",
    [
        "sat ((X_1 (- 2)) (Y_0 1) (X_0 5e-1))",
        "\ufeffviolated\r\n(\r\n(X_0  0.5)\r\n(X_1 -2)\r\n)\r\n",
        "sat\nX float32 [1, 2]\n0.5\n-2\nY float32 [1]\n7\n",
        "SAT\r\ninput real [2]\r\n0.5\r\n-2\r\n",
    ],
)
def test_reads_both_witness_syntaxes(tmp_path, text):
    assert read(tmp_path, text) == ("sat", [0.5, -2])


@pytest.mark.parametrize(("text", "verdict"), [("holds\n", "unsat"), ("sat\n", "sat")])
def test_reads_a_bare_verdict(tmp_path, text, verdict):
    assert read(tmp_path, text) == (verdict, None)


@pytest.mark.parametrize(
    "text",
    ["", "maybe", "sat ((X_1 0))", "sat ((X_0 0) (X_0 1))", "sat ((X_0 a))", "sat\nX real [2]\n1"],
)
def test_refuses_malformed_files(tmp_path, text):
    with pytest.raises(InputError):
        read(tmp_path, text)


def test_a_witness_holds_every_input_tensor(tmp_path):
    roles = {"age": "input", "income": "input", "Y": "output"}
    tensors = [Tensor(role, name, "float32", (1, 1)) for name, role in roles.items()]
    write_result(tmp_path / "result", "sat", [0.5, -2], [3], tensors)
    assert (tmp_path / "result").read_text().startswith("sat\nage float32 [1,1]\n0.5\nincome")
    assert read_result(tmp_path / "result", tensors) == ("sat", [0.5, -2])
