#!/bin/bash
# Every command on .onnx, against ONNX Runtime: its dumps pass `diff`, it runs what nnref writes,
# and faults that are planted in its dumps are located and named.
. "$(dirname "$0")/common.sh"

here=$(dirname "$0")
quark=$SHARED/onnx/resnet8-quark
models=("$SHARED"/onnx/mnist-8/model.onnx "$quark"/resnet8_{f32,xint8,a8w8,a16w8,bf16_cast}.onnx)
[ -n "$QUICK" ] || models+=("$SHARED"/onnx/{super-resolution-10,shufflenet-v2-12-int8,retinaface-int8-qdq}/model.onnx)

"$PYTHON" "$here/onnx_dumps.py" "$NNREF" "$WORK" "${models[@]}"
for seed in $SEEDS; do
    "$PYTHON" "$here/onnx_faults.py" "$NNREF" "$WORK/faults$seed" "$seed"
done
