#!/bin/bash
# `check` finds no error in the published models, and LiteRT runs what `check --fix` writes.
# With Arm's compiler at $VELA or on the PATH, it also holds the Ethos-U partitions against Vela's.
. "$(dirname "$0")/common.sh"

vela=${VELA:-$(command -v vela || true)}
PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/check.py" "$NNREF" "$SHARED" "$WORK" \
    ${QUICK:+--quick} ${vela:+--vela "$vela"}
