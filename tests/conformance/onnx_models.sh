#!/bin/bash
# The published ONNX models against their data and ONNX Runtime, and generated convolutional,
# quantized and looping graphs against ONNX Runtime.
. "$(dirname "$0")/common.sh"

here=$(dirname "$0")
"$PYTHON" -c 'import onnx, onnxruntime' 2>/dev/null ||
    "$PYTHON" -m pip install --quiet -r "$here/../../tools/requirements-onnx.txt"
"$PYTHON" "$here/onnx_models.py" "$NNREF" "$SHARED"
for seed in $SEEDS; do
    "$PYTHON" "$here/onnx_layers.py" "$NNREF" "$seed"
done
