import pytest

from encoders.files import read_milp
from networks.errors import InputError

MPS = """NAME case
ROWS
 N other
 N gain
 L cap
COLUMNS
    x gain 3 cap 1
    x other 1
    y gain 2 cap 1
RHS
    rhs cap 4 gain 5
BOUNDS
 UP bnd x 3
ENDATA
"""


def read(tmp_path, old, new, newline="\n"):
    (tmp_path / "a.mps").write_text(MPS.replace(old, new), newline=newline)
    return read_milp(tmp_path / "a.mps")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("heading", "objective", "offset"),
    [
        ("OBJSENSE MAXIMIZE", [-1, 0], 0),
        ("OBJSENS\n* note\n  max", [-1, 0], 0),
        ("OBJSENSE\nMIN", [1, 0], 0),
        ("OBJNAME\n    gain", [3, 2], -5),
        ("*SENSE:Maximize\nOBJSENSE\n MAX\nOBJNAME gain", [-3, -2], 5),
    ],
)
def test_the_objective_is_the_one_that_the_file_names(
    tmp_path, heading, objective, offset, newline
):
    milp = read(tmp_path, "ROWS", heading + "\nROWS", newline)
    assert (milp.objective.tolist(), milp.offset, milp.rows) == (objective, offset, 1)


def test_a_negative_upper_bound_is_clear_beside_a_lower_one(tmp_path):
    milp = read(tmp_path, "x 3", "x -2\n LO bnd x -7")
    assert (milp.column_lower[0], milp.column_upper[0]) == (-7, -2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ROWS", "OBJSENSE UP\nROWS", "MAX or MIN"),
        ("ROWS", "*SENSE:Maximize\nROWS", "add OBJSENSE"),
        ("ROWS", "OBJNAME cap\nROWS", "not an N row"),
        ("x 3", "x -0.5", "negative upper bound"),
        ("UP bnd x 3", "UI x -2", "negative upper bound"),
        ("ENDATA", " LO second y 1\nENDATA", "several sets"),
        ("BOUNDS", "    second other 1\nBOUNDS", "several sets"),
        ("ENDATA", " UP bnd x 1\nENDATA", "duplicate"),
        ("x other 1", "x cap 2", "duplicate"),
        ("cap 4", "cup 4", "not defined"),
        ("COLUMNS", "LAZYCONS\n L lazy\nCOLUMNS", "LAZYCONS"),
    ],
)
def test_what_solvers_read_differently_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, old, new)
