# Sourced by the three scripts. VENV chooses the virtual environment, as in scripts/environment.sh.
python=${VENV:-$(dirname "$0")/../.venv}/bin/python

# expect COUNT USAGE ARGUMENTS...
expect() {
    if [ $(($# - 2)) -ne "$1" ] || [ "$3" != v1 ]; then
        echo "usage: $0 $2" >&2
        exit 2
    fi
}
