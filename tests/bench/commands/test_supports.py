import pytest
from click.testing import CliRunner

from bench.cli import cli


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ("--name", "relubench"),
        ("supports --onnx-operators", "Conv"),
        ("supports --onnx-opset-versions", "7"),
        ("supports --multiple-network-theories", "MNET"),
    ],
)
def test_answers_one_value_a_line(arguments, line):
    assert line in CliRunner().invoke(cli, arguments).stdout.splitlines()


def test_takes_exactly_one_question():
    assert CliRunner().invoke(cli, "supports").exit_code == 2
