#!/bin/bash
# HRNet, ViT, Swin, ConvNeXt, EfficientNet and a DETR-like head as PyTorch exports them, against
# ONNX Runtime, and HRNet in int8 against LiteRT. The first run installs PyTorch, about 7 GB, in $CACHE.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it installs PyTorch"
here=$(dirname "$0")

for seed in $SEEDS; do
    vision_exports "$seed"
    "$PYTHON" "$SHARED/tools/litert_layers.py" compare "$NNREF" "$CACHE/exports$seed"/hrnet_int8.tflite --seed "$seed"
    "$PYTHON" "$here/exports.py" "$NNREF" "$CACHE/exports$seed" "$seed"
done
