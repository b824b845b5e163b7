"""What a process settles before it imports the numeric libraries."""

import importlib.util
import sys

UNUSED_NUMPY = ("char", "ctypeslib", "f2py", "fft", "polynomial", "rec", "strings", "testing")


def defer_unused_numpy() -> None:
    """SciPy imports every submodule of NumPy, which takes a fifth of a short verification."""
    import numpy

    for name in UNUSED_NUMPY:
        full_name = f"numpy.{name}"
        spec = None if full_name in sys.modules else importlib.util.find_spec(full_name)
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[full_name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
