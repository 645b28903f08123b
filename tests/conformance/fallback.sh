#!/bin/bash
# Runtimes that fall back to nnref: LiteRT through the delegate, the partition example, and PyTorch.
. "$(dirname "$0")/common.sh"

models=("$SHARED"/models/{resnet8,blazeface,mobilenet_v2}_int8.tflite)
[ -z "$QUICK" ] || models=("${models[0]}")
"$PYTHON" tests/conformance/delegate.py "$BUILD/libnnref_delegate.so" "${models[@]}"

[ -z "$QUICK" ] || { echo "the partition example and PyTorch: skipped"; exit 0; }
cc -Iinclude examples/c/partition.c "$BUILD/libnnref.a" -lm -o "$WORK/partition"
"$WORK/partition" "$SHARED/models/yolox_nano_int8.tflite" |
    grep -E '^accelerator: 102 layers in ([0-9]+) partitions, \1 judged sound; nnref: 58 layers'

tools/setup.sh +python3-torch +python3-torchvision
LD_LIBRARY_PATH=$BUILD OMP_NUM_THREADS=1 /usr/bin/python3 tests/conformance/pytorch_nnapi.py "$NNREF"
