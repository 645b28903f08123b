#!/bin/bash
# nnref diff on real back ends: the stored dumps, and LiteRT's other kernels on the published
# models and on single operators.
. "$(dirname "$0")/common.sh"

# expect MODEL DUMP VERDICT [OP:CAUSE]...: the verdict, and every fault.
expect() {
    local got
    got=$( ("$NNREF" diff "$1" "$2" --json || [ $? = 1 ]) | "$PYTHON" -c '
import json, sys
report = json.load(sys.stdin)
print(report["verdict"], *("{op}:{cause}".format(**fault) for fault in report["faults"]))')
    echo "$(basename "$2"): $got"
    [ "$got" = "${*:3}" ]
}

resnet=$SHARED/models/resnet8_int8.tflite
expect "$resnet" "$SHARED/dumps/armnn-resnet8_int8" pass
expect "$resnet" "$SHARED/dumps/openvino-resnet8_int8" fail 0:pair-saturation
expect "$resnet" "$SHARED/dumps/qnn-htp-resnet8_int8" pass
expect "$SHARED/faults/models/patchwork_int8.tflite" "$SHARED/dumps/qnn-htp-patchwork_int8" \
    fail 9:activation-dropped

# Without a manifest: one that stops early, and the NPU's with every second layer missing.
mkdir "$WORK/early" "$WORK/fused"
cp "$SHARED"/dumps/armnn-resnet8_int8/t{0,2?}.npy "$WORK/early"
cp "$SHARED"/dumps/qnn-htp-resnet8_int8/t{0,23,25,27,29,31,33,35,37}.npy "$WORK/fused"
expect "$resnet" "$WORK/early" incomplete
expect "$resnet" "$WORK/fused" pass

models=("$SHARED"/models/*.tflite)
[ -z "$QUICK" ] || models=("$SHARED"/models/{resnet8,lstm_mnist,svdf,kws}_*.tflite)
for model in "${models[@]}"; do
    for kernels in optimized xnnpack; do
        name=$(basename "$model" .tflite).$kernels
        # The delegate takes nothing of an int16 model.
        [[ $name != *int16x8.xnnpack ]] || continue
        "$PYTHON" "$SHARED/tools/litert_layers.py" dump "$model" "$WORK/$name" --kernels $kernels \
            >"$WORK/log" 2>&1 || { cat "$WORK/log"; exit 1; }
        expect "$model" "$WORK/$name" pass
        rm -r "${WORK:?}/$name"
    done
done

seed=${SEEDS%% *}
cached "opdiff$seed" "$PYTHON" "$SHARED/tools/op_differential.py" make "$CACHE/opdiff$seed" --seed "$seed"
PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/single_layers.py" "$NNREF" "$CACHE/opdiff$seed" "${QUICK:+-00$}"
