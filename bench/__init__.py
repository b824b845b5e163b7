"""The harness: solvers, suites, runs and their analysis."""

import sys
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
for _name in ("encoders", "networks", "prover"):
    _found = getattr(find_spec(_name), "origin", None)
    if _found and Path(_found).resolve() != _ROOT / _name / "__init__.py":
        _message = f"{_found} hides relubench's own package {_name!r}; rename it, or work elsewhere"
        if sys.argv[:1] != ["-m"]:
            raise ImportError(_message)
        print(f"error: {_message}", file=sys.stderr)
        sys.exit(2)
