#!/bin/sh
# Untimed, so it does no work on the instance. It only brings the libraries into the file cache.
set -eu
. "$(dirname "$0")/common.sh"
expect 4 "v1 CATEGORY ONNX VNNLIB" "$@"
exec "$python" -c "import prover.strategies, highspy, onnxruntime, pyscipopt"
