# What every outside suite starts with. `make conformance` sets BUILD, SHARED and PYTHON_ENV.
# QUICK is not empty in CI: one seed, and the stored dumps.
set -euo pipefail

BUILD=${BUILD:-build}
SHARED=${SHARED:-../shared}
QUICK=${QUICK:-}
PYTHON=${PYTHON:-${PYTHON_ENV:-build/venv}/bin/python}
NNREF=$BUILD/nnref
# Generated suites depend only on their seed, so they are kept between runs.
CACHE=${CACHE:-build/suites}
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export PYTHONDONTWRITEBYTECODE=1 ORT_DISABLE_TELEMETRY=1

SEEDS=${SEEDS:-1 2 3}
[ -z "$QUICK" ] || SEEDS=${SEEDS%% *}

# cached NAME COMMAND...: runs the command, which fills $CACHE/NAME, unless it has finished before.
cached() {
    local name=$1
    shift
    [ ! -e "$CACHE/$name.done" ] || return 0
    rm -rf "${CACHE:?}/$name"
    mkdir -p "$CACHE"
    "$@"
    touch "$CACHE/$name.done"
}
