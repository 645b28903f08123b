#!/bin/bash
# HRNet, ViT, Swin, ConvNeXt, EfficientNet and a DETR-like head as PyTorch exports them, against
# ONNX Runtime, and HRNet in int8 against LiteRT. The first run installs PyTorch, about 7 GB, in $CACHE.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it installs PyTorch"
here=$(dirname "$0")
exporter=$CACHE/env-exports

install_exporter() {
    "$PYTHON" -m venv "$exporter"
    "$exporter/bin/pip" install --quiet -r tools/requirements-exports.txt
}

export_models() {
    cached env-exports install_exporter
    "$exporter/bin/python" "$here/export_models.py" "$CACHE/exports$1" "$1" >"$WORK/log" 2>&1 ||
        { cat "$WORK/log" && false; }
}

for seed in $SEEDS; do
    cached "exports$seed" export_models "$seed"
    "$PYTHON" "$SHARED/tools/litert_layers.py" compare "$NNREF" "$CACHE/exports$seed"/hrnet_int8.tflite --seed "$seed"
    "$PYTHON" "$here/exports.py" "$NNREF" "$CACHE/exports$seed" "$seed"
done
