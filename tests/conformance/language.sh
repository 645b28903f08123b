#!/bin/bash
# Generations of a small 4-bit decoder on ONNX Runtime: sound, with bugs, and with a faulty host.
. "$(dirname "$0")/common.sh"

for seed in $SEEDS; do
    "$PYTHON" "$(dirname "$0")/language.py" "$NNREF" "$SHARED" "$WORK/$seed" "$seed"
done
