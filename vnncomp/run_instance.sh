#!/bin/sh
# Writes sat with a witness, unsat, timeout, unknown or error. The category changes nothing.
set -eu
. "$(dirname "$0")/common.sh"
expect 6 "v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT" "$@"
echo error >"$5"

# Leave a second for Python to start and stop.
seconds=$(LC_ALL=C awk -v limit="$6" 'BEGIN { print (limit + 0 > 2 ? limit - 1 : limit) }')
exec "$python" -m bench verify --result-file "$5" --timeout "$seconds" \
    --jobs "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" -- "$3" "$4"
