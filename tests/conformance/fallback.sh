#!/bin/bash
# Runtimes that fall back to nnref: LiteRT through the delegate, and the partition example.
. "$(dirname "$0")/common.sh"

models=("$SHARED"/models/{resnet8,blazeface,mobilenet_v2}_int8.tflite)
[ -z "$QUICK" ] || models=("${models[0]}")
"$PYTHON" tests/conformance/delegate.py "$BUILD/libnnref_delegate.so" "${models[@]}"

[ -z "$QUICK" ] || exit 0
cc -Iinclude examples/c/partition.c "$BUILD/libnnref.a" -lm -o "$WORK/partition"
"$WORK/partition" "$SHARED/models/yolox_nano_int8.tflite" |
    grep -E '^accelerator: 102 layers in ([0-9]+) partitions, \1 judged sound; nnref: 58 layers'
