"""Other verifiers as entrants: `python -m bench.peers.NAME ONNX VNNLIB RESULT_FILE TIMEOUT`."""
