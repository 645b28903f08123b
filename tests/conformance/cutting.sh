#!/bin/bash
# LiteRT runs what `expose` and `extract` write, through its Interpreter and its CompiledModel API.
. "$(dirname "$0")/common.sh"

# Among them: sparse weights, state tensors, signatures, a custom operator and two inputs.
models="resnet8_int8 blazeface_sparse_f16 lstm_mnist_int8 svdf_int8"
[ -n "$QUICK" ] || models="$models lstm_mnist_f32 kws_dynamic selfie_int8 ssd_mobilenet_v1_uint8
    mobilenet_v2_int8 conformer_f32"
for model in $models; do
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/cutting.py" "$NNREF" "$SHARED/models/$model.tflite" "$WORK/$model"
done
