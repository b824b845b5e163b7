"""Other verifiers as entrants: `python -m bench.peers.NAME ONNX VNNLIB RESULT_FILE TIMEOUT`."""

import time

STARTED = time.monotonic()  # Before a peer's libraries load, which counts towards its limit.
