#!/bin/bash
# The fault benchmark on whole and on partial dumps, and bugs that are not among its kinds.
. "$(dirname "$0")/common.sh"

bench=$SHARED/tools/fault_bench.py
small=("$SHARED"/faults/models/{kws_int8,mobilenet_v1_025_uint8,patchwork_f32,patchwork_int8,vww_int8}.tflite
    "$SHARED"/models/{resnet8_int8.tflite,resnet8_f32.tflite@255})
large=("$SHARED"/models/{blazeface_int8,mobilenet_v2_int8,selfie_int8,yolox_nano_int8}.tflite)

for seed in $SEEDS; do
    cases=$SHARED/faults
    rounds=1
    if [ -z "$QUICK" ]; then
        cases=$CACHE/faults$seed
        rounds=4
        cached "faults$seed" "$PYTHON" "$bench" make "$cases" --seed "$seed" --cases 150 "${small[@]}" "${large[@]}"
    fi
    "$PYTHON" "$bench" score "$NNREF" "$cases"
    "$PYTHON" "$bench" partial "$NNREF" "$cases"
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/other_faults.py" "$NNREF" "$seed" $rounds "${small[@]}"
done
