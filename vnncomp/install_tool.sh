#!/bin/sh
# Installs relubench and its solvers into a virtual environment. Needs Python 3.11 or later.
set -eu
. "$(dirname "$0")/common.sh"
expect 1 "v1" "$@"
. "$(dirname "$0")/../scripts/environment.sh"
