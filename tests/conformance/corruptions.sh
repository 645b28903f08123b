#!/bin/bash
# Damaged copies of published models: no signal, no hang.
. "$(dirname "$0")/common.sh"

models=("$SHARED"/models/{resnet8_int8,blazeface_int8,lstm_mnist_int8,svdf_int8,kws_dynamic}.tflite
    "$SHARED"/onnx/{mnist-8,shufflenet-v2-12-int8}/model.onnx "$SHARED"/onnx/resnet8-quark/resnet8_xint8.onnx)
for seed in $SEEDS; do
    "$PYTHON" tests/conformance/corruptions.py "$NNREF" "$seed" "$([ -n "$QUICK" ] && echo 20 || echo 200)" "${models[@]}"
done
