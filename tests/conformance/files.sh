#!/bin/bash
# Files that NumPy and Pillow really wrote, and everything that export writes read back by diff.
. "$(dirname "$0")/common.sh"

"$PYTHON" "$(dirname "$0")/saved_forms.py" "$NNREF" "$SHARED/models" "$WORK"

count=0
# round_trip MODEL PROFILE FORMAT [FLAG...]
round_trip() {
    "$NNREF" export "$1" --profile "$2" --random 1 -o "$WORK/export" --format "${@:3}" >"$WORK/log" 2>&1 &&
        "$NNREF" diff "$1" "$WORK/export" --profile "$2" --exact >"$WORK/log" 2>&1 ||
        { cat "$WORK/log"; echo "FAIL: $*"; return 1; }
    [ "$3" != c ] || ${CC:-cc} -std=c99 -pedantic-errors -fsyntax-only -include "$WORK/export/model.h" -xc /dev/null
    count=$((count + 1))
}

formats="coe mem mif raw npy c txt csv ila"
[ -z "$QUICK" ] || formats="mif c"
for format in $formats; do
    for pair in resnet8_int8:litert resnet8_f32:litert resnet8_f32:bf16-truncate; do
        model=$SHARED/models/${pair%:*}.tflite
        round_trip "$model" "${pair#*:}" "$format"
        [ "$format" = npy ] ||
            round_trip "$model" "${pair#*:}" "$format" --word-bits 64 --order msb-first --layout nchw
    done
done
for name in blazeface_int8 blazeface_sparse_f16 kws_dynamic lstm_mnist_int8; do
    round_trip "$SHARED/models/$name.tflite" litert raw
done
echo "diff reads back $count exports"
