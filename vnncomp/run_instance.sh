#!/bin/sh
# Writes sat with a witness, unsat, timeout, unknown or error. The category changes nothing.
set -eu
. "$(dirname "$0")/common.sh"
expect 6 "v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT" "$@"
# Anything but an old result may be an input, which verify checks before it writes.
if [ ! -s "$5" ] || head -n 1 "$5" | grep -qxE 'sat|unsat|timeout|unknown'; then
    echo error >"$5"
fi

# Leave a second for Python to start and stop.
seconds=$(LC_ALL=C awk -v limit="$6" 'BEGIN { print (limit + 0 > 2 ? limit - 1 : limit) }')
exec "$python" -m bench verify --result-file "$5" --timeout "$seconds" --arithmetic real \
    --jobs "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" -- "$3" "$4"
