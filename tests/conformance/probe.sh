#!/bin/bash
# nnref probe on nnref under 20 secret profiles for each seed, and on LiteRT's kernel sets.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

export SHARED NNREF_BUILD=$BUILD PYTHONPATH=$here/../../bindings/python
for seed in $SEEDS; do
    "$PYTHON" "$here/probe.py" "$WORK" "$seed" "$([ -n "$QUICK" ] && echo 2 || echo 20)" "${ONLY:-}"
done
