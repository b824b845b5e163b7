# Sourced by the other scripts: activates a virtual environment, and makes it first if need be.
# EXTRAS names the project's extras to install. VENV and PYTHON choose the folder and interpreter.
root=$(cd "$(dirname "$0")/.." && pwd)
venv=${VENV:-$root/.venv}
python=${PYTHON:-python3}
stamp=$venv/installed-${EXTRAS:-base}
wanted=$(cat "$root/pyproject.toml" "$root/.ci/constraints.txt" | cksum)

if [ ! -f "$stamp" ] || [ "$(cat "$stamp")" != "$wanted" ]; then
    if [ ! -x "$venv/bin/pip" ]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "error: relubench needs Python 3.11 or later; set PYTHON to one" >&2
            exit 2
        }
        "$python" -m venv "$venv"
    fi
    echo "Installing relubench into $venv" >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$root/.ci/constraints.txt" --editable "$root${EXTRAS:+[$EXTRAS]}" >&2
    echo "$wanted" > "$stamp"
fi
PATH=$(cd "$venv/bin" && pwd):$PATH
export PATH
