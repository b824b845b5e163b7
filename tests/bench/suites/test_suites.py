import re
from pathlib import Path

import pytest

from bench.running.jobs import plan
from bench.suites import Overrides, load_suite, shipped_suites
from networks.errors import InputError

SWEEP = "sweep = [{widths = [8, 4], depths = 2}]\n"
NAMED = """configuration = [
    {name = "a", solver = "cbc", reference = true},
    {name = "b", solver = "highs"},
]"""
MIXED = f"""{SWEEP}
configuration = [
    {{solvers = ["scip", "cbc"], formulations = ["constant", "lp"]}},
    {{solvers = "scip", strategies = "auto", parameters = {{"limits/gap" = 0.5}}}},
]
entrant = [{{name = "peer", command = "{{python}} 'my tool.py' {{result}}"}}]
"""


@pytest.fixture
def load(tmp_path):
    for name in ("a.onnx", "p.vnnlib", "q.vnnlib.gz"):
        (tmp_path / name).write_text(name)

    def load(text, name="suite.toml", **overrides):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_suite(tmp_path / name, Overrides(**overrides))

    return load


@pytest.mark.parametrize("name", shipped_suites())
def test_shipped_suites_load(name):
    try:
        keys = [job.key for job in plan(load_suite(name))]
    except InputError as error:
        if "PyTorch" in str(error) or "Fashion-MNIST" in str(error):
            pytest.skip(str(error))
        raise
    assert len(set(keys)) == len(keys) > 0


def test_the_documented_blocks_load(load, tmp_path):
    for name in ("net.onnx", "prop.vnnlib", "knapsack.mps"):
        (tmp_path / name).touch()
    (tmp_path / "acasxu").mkdir()
    (tmp_path / "acasxu/instances.csv").write_text("../a.onnx,../p.vnnlib,5")
    page = (Path(__file__).parents[3] / "docs/running.md").read_text()
    suite = load("\n".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)))
    assert len(suite.instances) == 3


def test_a_sweep_has_a_ladder_for_each_depth_and_fraction(load):
    text = (
        "[[sweep]]\nwidths = [8, 4]\ndepths = [1, 2]\nradius_fractions = [0.5, 0.9]\nviolated = 1"
    )
    ladders = load(text).ladders
    assert [[rung[0].width for rung in ladder.rungs] for ladder in ladders] == [[4, 8]] * 4
    fractions = [[spec.radius_fraction for spec in ladder.rungs[0]] for ladder in ladders]
    assert fractions == [[0.5, 0.5, 0.5, 1.1]] * 2 + [[0.9] * 3] * 2


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"solvers": ["highs"]}, ["highs constant milp", "highs lp milp"]),
        ({"solvers": ["peer"]}, ["peer external"]),
        (
            {"solvers": ["scip", "peer"], "formulations": ["ideal"]},
            ["scip ideal milp", "scip ideal auto tuned limits/gap=0.5", "peer external"],
        ),
        (
            {"solvers": ["cbc"], "formulations": ["lp"], "strategies": ["auto"], "seeds": [0, 1]},
            ["cbc lp auto tuned", "cbc lp auto tuned seed 1"],
        ),
    ],
)
def test_the_command_line_replaces_axes(load, overrides, expected):
    assert [str(each) for each in load(MIXED, **overrides).configurations] == expected


def test_a_command_is_split_like_a_shell_would(load):
    assert load(MIXED).configurations[-1].entrant.command == ("{python}", "my tool.py", "{result}")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no instances"),
        ("timeout = ", "not valid TOML"),
        (SWEEP + "timeot = 1", "unknown key 'timeot'; did you mean 'timeout'?"),
        (SWEEP + "timeout = nan", "timeout must be a number of seconds"),
        (SWEEP + "timeout = true", "timeout must be a number of seconds"),
        (SWEEP + "name = '../up'", "folder's name"),
        ("[[sweep]]\nwidths = 4", "[[sweep]] 1: depths is missing"),
        ("[[sweep]]\nwidths = []\ndepths = 1", "widths is empty"),
        ("[[sweep]]\nwidths = [4.5]\ndepths = 1", "widths must be a whole number"),
        ("[[sweep]]\nwidths = 10000000\ndepths = 3", "too large"),
        ("[[sweep]]\nfamily = 'cats'", "family must be one of digits"),
        ("[[sweep]]\nwidths = 4\ndepths = 1\n" * 2, "listed 2 times"),
        (SWEEP + "[[configuration]]\nformulations = ['big']", "unknown formulation 'big'"),
        (SWEEP + "[[configuration]]\nparameters = {a = [1]}", "parameter a must be"),
        (SWEEP + "configuration = [{bounds = 'constant', rows = 'partition'}]", "do not go with"),
        (SWEEP + "configuration = [{match = 'cats'}]", "no instance's name contains 'cats'"),
        (SWEEP + "configuration = [{executable = 'cbc'}]", "a build of one solver"),
        (SWEEP + "configuration = [{reference = true}]", "must be one configuration"),
        (SWEEP + NAMED.replace('"b"', '"a"'), "two configurations are called a"),
        (SWEEP + NAMED.replace("highs", "cbc"), "a and b are the same"),
        (SWEEP + NAMED.replace('"b"', '"b", reference = true'), "only one configuration"),
        (SWEEP + "[[entrant]]\nname = 'x'\ncommand = 'x {onx}'", "placeholder 'onx'"),
        (SWEEP + "[[entrant]]\nname = 'x'\ncommand = 'x {onnx}'", "{result}"),
        (SWEEP + "[[entrant]]\nname = 'scip'\ncommand = 'x {result}'", "is taken"),
        ("[[instance]]\nnetwork = 'b.onnx'\nproperty = 'p.vnnlib'", "b.onnx: no such file"),
    ],
)
def test_mistakes_are_named_in_one_line(load, text, words):
    with pytest.raises(InputError, match=re.escape(words)) as caught:
        load(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a.onnx,p.vnnlib,5\na.onnx,q.vnnlib,7.5\n",
        '\ufeffonnx,vnnlib,timeout\r\n"./a.onnx", p.vnnlib ,5\r\n,,\r\na.onnx,q.vnnlib.gz,7.5,',
        "# mine\na.onnx,p.vnnlib,5\n\na.onnx,p.vnnlib,5\n.\\a.onnx,q.vnnlib,7.5",
        "sep=;\nOur benchmark;;\nnetwork;property;seconds\na.onnx;p.vnnlib;5\na.onnx;q.vnnlib;7,5",
        "\tTimeout (s)\tvnnlib\tonnx\n0\t5\tp.vnnlib\ta.onnx\n1\t7.5\tq.vnnlib\ta.onnx",
    ],
)
def test_a_competition_folder_has_limits_and_known_answers(load, tmp_path, text):
    (tmp_path / "expected.csv").write_text(
        "votes;verdict;network;property\n3;UNSAT;a.onnx;p.vnnlib\n0;unknown;a.onnx;q.vnnlib\n"
    )
    suite = load(text, "instances.csv")
    assert suite.name == tmp_path.name
    assert [(each.name, each.timeout, each.facts["expected"]) for each in suite.instances] == [
        ("a.onnx:p.vnnlib", 5, "unsat"),
        ("a.onnx:q.vnnlib", 7.5, None),
    ]
    assert {job.timeout for job in plan(load(text, "instances.csv", timeout=2))} == {2}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a.onnx,p.vnnlib", "three columns"),
        ("a.onnx;p.vnnlib;1,200", "ambiguous"),
        ("a.onnx,p.vnnlib,soon", "not 'soon'"),
        ("a.onnx,absent.vnnlib,5", "absent.vnnlib: no such file"),
    ],
)
def test_a_bad_row_is_named(load, row, words):
    with pytest.raises(InputError, match=f"line 1: .*{words}"):
        load(row, "instances.csv")


def test_a_larger_sample_contains_the_smaller(load, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.vnnlib").touch()
    (tmp_path / "all.csv").write_text("".join(f"a.onnx,{n}.vnnlib,5\n" for n in range(20)))
    small, large = (
        {each.name for each in load(f"[[benchmark]]\ninstances='all.csv'\nsample={n}").instances}
        for n in (3, 8)
    )
    assert (len(small), len(large)) == (3, 8)
    assert small < large


def test_keys_follow_content(load, tmp_path):
    def keys():
        return {job.key for job in plan(load("a.onnx,p.vnnlib,5", "instances.csv"))}

    before = keys()
    (tmp_path / "p.vnnlib").touch()
    assert keys() == before
    (tmp_path / "p.vnnlib").write_text("edited")
    assert keys().isdisjoint(before)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, ["lp", "lp+big-m", "interval", "interval+big-m"]),
        ({"rows": ["ideal"]}, ["ideal", "interval+ideal"]),
        ({"formulations": ["constant"]}, ["constant"]),
    ],
)
def test_bounds_and_rows_vary_apart(load, overrides, expected):
    text = SWEEP + 'solver = "cbc"\nbounds = ["lp", "interval"]\nrows = ["scaled", "big-m"]'
    assert [each.formulation for each in load(text, **overrides).configurations] == expected


def test_a_name_is_followed_by_what_varies(load):
    suite = load(SWEEP + NAMED, formulations=["lp", "ideal"], seeds=[0, 1])
    assert {(each.label, each.reference) for each in suite.configurations} == {
        ("a lp", True), ("a ideal", False), ("b lp", False), ("b ideal", False),
    }  # fmt: skip


def test_a_block_can_keep_to_some_instances(load):
    blocks = '{solver = "cbc", match = "-4x"}, {solver = "cbc", match = "-i0"}'
    jobs = list(plan(load(f"{SWEEP}configuration = [{blocks}]")))
    assert sorted((job.source.width, job.source.index) for job in jobs) == [
        (4, 0), (4, 1), (4, 2), (8, 0),
    ]  # fmt: skip


def test_a_sweep_seed_gives_other_networks(load):
    assert {job.source.seed for job in plan(load(SWEEP, sweep_seed=1000))} == {1000}
