#!/bin/bash
# ONNX's own node cases, from Debian's libonnx-testdata, and single operators against ONNX Runtime.
. "$(dirname "$0")/common.sh"

cases=${ONNX_NODE_CASES:-/usr/share/libonnx-testdata/data/node}
"$PYTHON" "$(dirname "$0")/onnx_nodes.py" "$NNREF" "$cases"
for seed in $SEEDS; do
    "$PYTHON" "$(dirname "$0")/onnx_operators.py" "$NNREF" "$seed"
    "$PYTHON" "$(dirname "$0")/onnx_kernels.py" "$NNREF" "$seed"
done
