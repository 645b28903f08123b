#!/bin/bash
# ONNX's own node cases, every attribute of its schemas, and single operators against ONNX Runtime.
# CI has only the node cases.
. "$(dirname "$0")/common.sh"

here=$(dirname "$0")
"$PYTHON" "$here/onnx_nodes.py" "$NNREF"
[ -z "$QUICK" ] || exit 0
"$PYTHON" "$here/onnx_attributes.py" "$NNREF" "${SEEDS%% *}"
for seed in $SEEDS; do
    for script in operators kernels fused; do
        "$PYTHON" "$here/onnx_$script.py" "$NNREF" "$seed"
    done
done
