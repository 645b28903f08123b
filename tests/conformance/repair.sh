#!/bin/bash
# `compare --fix`, with each gain measured in ONNX Runtime or LiteRT on inputs that nnref never saw.
# The full suite installs AI Edge Quantizer and downloads all-MiniLM-L6-v2.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")
pairs=$CACHE/repair-pairs

make_pair() {
    "$1" "$here/repair_models.py" "$SHARED" "$pairs" "$2" >"$WORK/log" 2>&1 || { cat "$WORK/log" && false; }
}

# mend PYTHON NAME LEAST_GAIN [FLAG...]: that Python makes the pair.
mend() {
    mkdir -p "$pairs"
    cached "repair-pairs/$2" make_pair "$1" "$2"
    "$PYTHON" "$here/repair.py" "$NNREF" "$WORK" "$pairs/$2" "${@:3}"
}

mend "$PYTHON" resnet8-onnx 8
mend "$PYTHON" resnet8_int8 0
[ -z "$QUICK" ] || exit 0

make_environment() {
    python3 -m venv "$CACHE/env-quantizer"
    "$CACHE/env-quantizer/bin/pip" install --quiet ai-edge-quantizer==0.10.0 pillow
}
[ -n "${QUANTIZER_PYTHON:-}" ] || cached env-quantizer make_environment
quantizer=${QUANTIZER_PYTHON:-$CACHE/env-quantizer/bin/python}

mend "$PYTHON" resnet8-onnx 8 --target ryzen-ai
mend "$quantizer" resnet8-tflite 8
mend "$quantizer" resnet8-tflite 8 --target nnapi
mend "$quantizer" mobilenet-v2 8
for form in whole products dynamic; do
    mend "$PYTHON" "minilm-$form" 6
done
for published in lstm_mnist_int8 blazeface_int8 facemesh_int8 yolox_nano_int8 \
    resnet8_a8w8 resnet8_a16w8 resnet8_xint8; do
    mend "$PYTHON" "$published" 0
done
# Its pixels are whole numbers, which could be int16 codes too.
mend "$PYTHON" yolox_nano_int16x8 0 --values real

tools/setup.sh +time
for inputs in given fresh; do
    /usr/bin/time -f %M -o "$WORK/$inputs.peak" "$NNREF" compare "$pairs"/resnet8-onnx/{float,quantized}.onnx \
        --inputs "$pairs/resnet8-onnx/$inputs" --fix -o "$WORK/$inputs.onnx" >/dev/null
done
few=$(cat "$WORK/given.peak") many=$(cat "$WORK/fresh.peak")
echo "peak memory: $few KiB at 512 inputs, $many KiB at 2,048"
[ $((many * 10)) -le $((few * 11)) ]
