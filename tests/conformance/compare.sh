#!/bin/bash
# `compare` on the published pairs, against NumPy over LiteRT's tensors, and split by GNU parallel.
. "$(dirname "$0")/common.sh"

tools/setup.sh +parallel +time
"$PYTHON" "$(dirname "$0")/compare.py" "$NNREF" "$SHARED" "$WORK" ${QUICK:+--quick}

pair=("$SHARED"/models/resnet8_{f32,int8}.tflite)
for count in 100 1000; do
    /usr/bin/time -f %M -o "$WORK/$count.peak" "$NNREF" compare "${pair[@]}" \
        --inputs "$WORK/$count" --json >"$WORK/$count.json" 2>/dev/null
done
few=$(cat "$WORK/100.peak") many=$(cat "$WORK/1000.peak")
echo "peak memory: $few KiB at 100 inputs, $many KiB at 1,000"
[ $((many * 10)) -le $((few * 11)) ]

seq 7 | PARALLEL_HOME=$WORK parallel --quote "$NNREF" compare "${pair[@]}" --inputs "$WORK/100" \
    --shard {}/7 -o "$WORK/shard{}.json" 2>/dev/null
"$NNREF" merge "$WORK"/shard*.json --json | cmp - "$WORK/100.json"
echo "7 shards under GNU parallel merge into the report of one run, byte for byte"
