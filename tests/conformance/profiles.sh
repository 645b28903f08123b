#!/bin/bash
# The xnnpack and litert-optimized profiles against LiteRT's own kernels: whole runs, every layer.
. "$(dirname "$0")/common.sh"

models="resnet8_int8 blazeface_int8 mobilenet_v2_int8"
[ -z "$QUICK" ] || models=${models% *}

for name in $models; do
    for pair in xnnpack:xnnpack optimized:litert-optimized; do
        for seed in $SEEDS; do
            model=$SHARED/models/$name.tflite
            dump=kernels.$name.${pair%:*}.$seed
            cached "$dump" "$PYTHON" "$SHARED/tools/litert_layers.py" dump "$model" "$CACHE/$dump" \
                --kernels "${pair%:*}" --seed "$seed" >/dev/null
            printf '%s, %s, seed %s: ' "$name" "${pair#*:}" "$seed"
            "$PYTHON" "$(dirname "$0")/same_bits.py" "$NNREF" "$model" "$CACHE/$dump" "${pair#*:}"
        done
    done
done
