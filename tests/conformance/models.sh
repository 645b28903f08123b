#!/bin/bash
# Every layer of the published models against LiteRT's reference kernels, and a real picture.
. "$(dirname "$0")/common.sh"

models=("$SHARED"/models/*.tflite)
[ -z "$QUICK" ] || models=("$SHARED"/models/{resnet8,blazeface,lstm_mnist,svdf,kws}_*.tflite)
"$PYTHON" "$SHARED/tools/litert_layers.py" compare "$NNREF" "${models[@]}"

inputs=$SHARED/models/inputs
"$NNREF" run "$SHARED/models/mobilenet_v2_uint8.tflite" -i "$inputs/coffee_224.png" \
    --labels "$inputs/labels_imagenet.txt" --json >"$WORK/classes.json"
grep -m1 '"label"' "$WORK/classes.json" | grep espresso
