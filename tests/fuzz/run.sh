#!/bin/bash
# run.sh NNREF FUZZ_BUILD TARGET LIBFUZZER_FLAGS...: seeds one target's corpus from testdata/ and
# runs it. A finding is saved in FUZZ_BUILD/TARGET/.
set -euo pipefail
nnref=$1 build=$2 target=$3
shift 3
home=$build/$target
mkdir -p "$home/corpus" "$home/files"
cp testdata/dumps/xnnpack/*.npy "$home/files/"

# The demo's logits in each form, as integers and as floats.
seed_exports() {
    for form in "$@"; do
        for model in int8 f32; do
            "$nnref" export "testdata/digits_$model.tflite" --random 1 --ops 9 \
                --format "$form" -o "$home/export" >/dev/null 2>&1
            find "$home/export" -type f ! -name '.*' ! -name '*.json' \
                -exec sh -c 'cp "$1" "$2.${1##*/}"' sh {} "$home/corpus/$form.$model" \;
        done
    done
}

case $target in
tflite | onnx) find testdata -name "*.$target" -size -40k -exec cp {} "$home/corpus/" \; ;;
graph) cp testdata/seeds/*.json "$home/corpus/" ;;
npy) seed_exports npy ;;
text) seed_exports txt csv ila ;;
memory) seed_exports coe mem mif c ;;
manifest) cp testdata/dumps/xnnpack/manifest.json "$home/corpus/" ;;
esac

if NNREF_FUZZ=$target NNREF_FUZZ_DIR=$home/files ASAN_OPTIONS=allocator_may_return_null=1 \
    "$build/targets" "$home/corpus" -artifact_prefix="$home/" -max_len=20480 -timeout=20 \
    "$@" >"$home/log" 2>&1; then
    echo "$target: $(tail -n 1 "$home/log")"
else
    tail -n 60 "$home/log"
    exit 1
fi
