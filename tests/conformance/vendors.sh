#!/bin/bash
# Vendors' dumps as they come: RKNN's real snapshot, and the fault benchmark in each layout.
# dumps.sh judges the other stored dumps.
. "$(dirname "$0")/common.sh"

# expect STATUS TEXT DUMP
expect() {
    local status=0
    "$NNREF" diff "$SHARED/models/resnet8_f32.tflite" "$3" >"$WORK/out" 2>&1 || status=$?
    echo "$(basename "$3"): exit $status"
    if [ $status != "$1" ] || ! grep -qF "$2" "$WORK/out"; then
        cat "$WORK/out"
        exit 1
    fi
}

snapshot=$SHARED/dumps/rknn-resnet8_f32/snapshot
expect 0 "PASS: all 16 layers" "$snapshot/golden"
expect 2 "another, quantized model" "$snapshot/simulator"
expect 0 "simulator/ is another, quantized model" "$snapshot"
expect 0 "PASS: all 16 layers" "$(dirname "$snapshot")"

for dump in "$SHARED"/dumps/*/; do
    grep -qF "dumps/$(basename "$dump")" "$0" "$(dirname "$0")/dumps.sh" ||
        { echo "no suite judges $dump"; exit 1; }
done

for seed in $SEEDS; do
    fault_cases "$seed"
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/vendor_layouts.py" "$NNREF" "$cases"
done
