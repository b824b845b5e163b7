"""The one conversion between `Milp` and HiGHS, and the one way to run it."""

from collections.abc import Callable
from typing import Any, cast

import highspy
import numpy as np
from scipy import sparse

from encoders.interrupts import run_interruptibly
from encoders.milp import Milp
from networks.errors import InputError


def quiet_highs() -> highspy.Highs:
    """An empty, silent, single-threaded HiGHS that keeps as many coefficients as it can."""
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("small_matrix_value", 1e-12)  # The default drops entries up to 1e-9.
    return highs


def follow_log(highs: highspy.Highs, write: Callable[[str], object]) -> None:
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("output_flag", True)
    highs.cbLogging.subscribe(cast(Any, lambda event: write(event.message)))


def load_highs(milp: Milp, relax: bool = False) -> highspy.Highs:
    """HiGHS holding the model, or its LP relaxation."""
    highs = quiet_highs()
    status = highs.passModel(
        milp.columns,
        milp.rows,
        milp.matrix.nnz,
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        milp.offset,
        milp.objective,
        milp.column_lower,
        milp.column_upper,
        milp.row_lower,
        milp.row_upper,
        milp.matrix.indptr,
        milp.matrix.indices,
        milp.matrix.data,
        np.zeros(milp.columns, np.int32) if relax else milp.integral.astype(np.int32),
    )
    if status == highspy.HighsStatus.kError:
        raise InputError("HiGHS cannot load the model: a coefficient or a bound is too large")
    return highs


def run_highs(
    highs: highspy.Highs, stop: Callable[[], object] = lambda: None
) -> highspy.HighsModelStatus:
    """Solve in a new thread, since HiGHS holds each thread to the `threads` of its first solve.

    In the caller's, our solves would fail after a user's threaded one, and theirs after ours.
    """
    run_interruptibly(highs.run, stop)
    return highs.getModelStatus()


def extract_milp(highs: highspy.Highs) -> Milp:
    """The model that HiGHS holds. A maximisation becomes the minimisation of its negative."""
    model = highs.getLp()
    kinds = np.array([int(kind) for kind in model.integrality_] or [0] * model.num_col_)
    if highs.getHessianNumNz():
        raise InputError("quadratic objectives are not supported")
    if (kinds > int(highspy.HighsVarType.kInteger)).any():
        raise InputError("semi-continuous and semi-integer variables are not supported")
    entries = model.a_matrix_
    matrix = sparse.csc_array(
        (np.array(entries.value_, float), np.array(entries.index_, int), entries.start_),
        shape=(model.num_row_, model.num_col_),
    )
    sign = -1.0 if model.sense_ == highspy.ObjSense.kMaximize else 1.0
    return Milp(
        matrix=matrix.tocsr(),
        row_lower=np.array(model.row_lower_, float),
        row_upper=np.array(model.row_upper_, float),
        column_lower=np.array(model.col_lower_, float),
        column_upper=np.array(model.col_upper_, float),
        integral=kinds.astype(bool),
        objective=sign * np.array(model.col_cost_, float),
        offset=sign * model.offset_,
    )
