import pytest

from bench.records import Record
from bench.store import find_runs, open_store, read_records
from networks.errors import InputError


def record(key, verdict="unsat"):
    texts = ("suite", "finished", "instance", "solver", "strategy", "solver_version", "machine")
    return Record(
        **dict.fromkeys(texts, "é\n"),
        key=key,
        formulation=None,
        timeout=1,
        verdict=verdict,
        seconds=0.5,
        trace=[(0.1, -2.0)],
        code="1",
    )


@pytest.fixture
def path(tmp_path):
    with open_store(tmp_path) as store:
        store.add(record("a"), record("b"))
    return tmp_path / "records.jsonl"


@pytest.mark.parametrize(("cut", "kept"), [(0, "ab"), (1, "ab"), (2, "a"), (300, "a")])
def test_a_torn_line_is_dropped_and_a_whole_one_kept(path, cut, kept):
    path.write_bytes(path.read_bytes()[: -cut or None])
    assert read_records(path.parent) == [record(key) for key in kept]
    with open_store(path.parent) as store:
        store.add(record("c"))
    assert read_records(path.parent) == [record(key) for key in kept + "c"]


@pytest.mark.parametrize("line", ["{torn", "[]", '{"key": "x"}', '{"format": 2}'])
def test_a_damaged_line_is_named_and_never_dropped(path, line):
    damaged = path.read_text() + line + "\n"
    path.write_text(damaged)
    with pytest.raises(InputError, match="line 3"), open_store(path.parent):
        pass
    assert path.read_text() == damaged


def test_two_runs_cannot_share_a_folder(tmp_path):
    with open_store(tmp_path), pytest.raises(InputError, match="another run"), open_store(tmp_path):
        pass


def test_a_key_ends_with_one_line(path):
    with open_store(path.parent) as store:
        store.add(record("a", "sat"))
        assert read_records(path.parent) == [record("a", "sat"), record("b")]
    assert len(path.read_text().splitlines()) == 2


def test_superseded_records_are_kept_apart(path):
    with open_store(path.parent) as store:
        store.supersede([record("a")])
        assert list(store.superseded()) == [record("a")]
    assert read_records(path.parent) == [record("b")]


def test_runs_are_found_in_a_tree(tmp_path):
    runs = [tmp_path / "a/deep", tmp_path / "b"]
    for run in runs:
        with open_store(run):
            pass
    assert find_runs(tmp_path) == runs
    assert find_runs(runs[1]) == runs[1:]


@pytest.mark.parametrize(
    ("good", "bad"), [("0.5", '"soon"'), ("0.5", "NaN"), ('"unsat"', '"x"'), ('"é', '"\udcff')]
)
def test_a_damaged_value_is_named(path, good, bad):
    text = path.read_text().replace("\\u00e9", "é").replace(good, bad)
    path.write_text(text, errors="surrogateescape")
    with pytest.raises(InputError, match=r"records\.jsonl, line 1"):
        read_records(path.parent)
