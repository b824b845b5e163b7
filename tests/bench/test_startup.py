import subprocess
import sys

PROGRAM = """
import sys
from bench.startup import defer_unused_numpy

defer_unused_numpy()
import numpy, scipy.sparse

print("numpy.f2py.crackfortran" in sys.modules, numpy.fft.rfft([1, 1]).real.tolist())
"""


def test_unused_numpy_is_not_loaded_but_still_works():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout == "False [2.0, 0.0]\n", done.stderr
