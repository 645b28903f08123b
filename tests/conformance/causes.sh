#!/bin/bash
# Causes that diff has to search for: a changed parameter of each operation, and reported bugs.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

export PYTHONPATH=$SHARED/tools
for seed in $SEEDS; do
    "$PYTHON" "$here/reported_bugs.py" "$NNREF" "$seed"
    [ -n "$QUICK" ] || "$PYTHON" "$here/parameters.py" "$NNREF" "$seed"
done
