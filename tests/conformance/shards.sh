#!/bin/bash
# `diff`, split by GNU parallel, on dumps of real back ends.
. "$(dirname "$0")/common.sh"

tools/setup.sh +parallel
count=0
# merges_alike SHARDS ARGUMENTS...
merges_alike() {
    rm -rf "$WORK/shards"
    seq "$1" | PARALLEL_HOME=$WORK parallel --quote "$NNREF" diff "${@:2}" --threads 1 \
        --shard "{}/$1" -o "$WORK/shards/{}.json"
    for style in --json --all; do
        "$NNREF" diff "${@:2}" $style >"$WORK/single" || [ $? = 1 ]
        "$NNREF" merge "$WORK"/shards/*.json $style >"$WORK/merged" || [ $? = 1 ]
        diff "$WORK/single" "$WORK/merged"
    done
    count=$((count + 1))
}

resnet=$SHARED/models/resnet8_int8.tflite
merges_alike 2 "$resnet" "$SHARED"/dumps/{armnn,qnn-htp,openvino}-resnet8_int8
if [ -z "$QUICK" ]; then
    merges_alike 4 "$resnet" "$SHARED"/dumps/{qnn-htp,armnn,qnn-htp,qnn-htp,armnn}-resnet8_int8
    merges_alike 2 "$SHARED/faults/models/patchwork_int8.tflite" "$SHARED"/dumps/qnn-htp-patchwork_int8{,,}
    merges_alike 3 "$SHARED/models/resnet8_f32.tflite" "$SHARED"/dumps/rknn-resnet8_f32{,}
fi
echo "$count diffs under GNU parallel merge into the text and the JSON of one run, byte for byte"
