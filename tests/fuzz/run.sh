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

# With their tensors cut short.
seed_shards() {
    for dump in xnnpack planted; do
        "$nnref" diff testdata/digits_int8.tflite "testdata/dumps/$dump" --ops 2-9 --shard 1/1 |
            sed -E 's/"shape":\[[^]]*\],"data":"(.{40})[^"]*"/"shape":[{"size":2},{"size":10}],"data":"\1"/g' \
                >"$home/corpus/$dump"
    done
    "$nnref" compare testdata/digits_{f32,int8}.tflite --inputs testdata/images --shard 1/1 \
        >"$home/corpus/compare" 2>/dev/null
}

case $target in
shard) seed_shards ;;
tflite | onnx) find testdata -name "*.$target" -size -40k -exec cp {} "$home/corpus/" \; ;;
graph) cp testdata/seeds/*.json "$home/corpus/" ;;
npy) seed_exports npy ;;
text)
    seed_exports txt csv ila
    printf '1.0e+03 *\nColumns 1 through 4\n1.5 2 3 4\n6 7 8 9\nColumn 5\n5\n0\n' >"$home/corpus/matlab"
    printf 'tensor([[1., 2, 3, 4, 5],\n[6, 7, 8, 9, 0]], dtype=f)' >"$home/corpus/python"
    ;;
memory) seed_exports coe mem mif c ;;
profile) cp testdata/profiles/* "$home/corpus/" ;;
manifest) cp testdata/dumps/xnnpack/manifest.json "$home/corpus/" ;;
bundle)
    printf '8\0\0\0\0\0\0\0%-56s0123456789' '{"x":{"dtype":"I8","shape":[10],"data_offsets":[0,10]}}' \
        >"$home/corpus/codes"
    ;;
classes)
    printf 'file,label\n"b c.png",bee\nant/a.png,ant\n2,ant\n' >"$home/corpus/table"
    printf 'a.png 1\nb c.png 0\n' >"$home/corpus/list"
    printf '1\n0\n' >"$home/corpus/numbers"
    printf 'bee\nant\n' >"$home/corpus/names"
    ;;
labels)
    printf '1 bee\n0 "ant"\n' >"$home/corpus/numbered"
    printf 'index,name\n0,ant\n1,bee\n' >"$home/corpus/table"
    printf "{'ant': 0, 'bee': 1}" >"$home/corpus/python"
    printf '{"labels": [{"id": 1, "name": "bee"}, [0, "ant"]]}' >"$home/corpus/json"
    ;;
picture)
    { head -c 33 testdata/images/0.png &&
        printf '\0\0\0\32eXIfMM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0crc!' &&
        tail -c +34 testdata/images/0.png; } >"$home/corpus/turned"
    ;;
archive)
    printf 'a/\na/Result_0/../out0.bin\nb\\t22.bin\nb/x_native.raw\n__MACOSX/c\n' >"$home/corpus/names"
    ;;
esac

if NNREF_FUZZ=$target NNREF_FUZZ_DIR=$home/files ASAN_OPTIONS=allocator_may_return_null=1 \
    "$build/targets" "$home/corpus" -artifact_prefix="$home/" -max_len=20480 -timeout=20 \
    "$@" >"$home/log" 2>&1; then
    echo "$target: $(tail -n 1 "$home/log")"
else
    tail -n 60 "$home/log"
    exit 1
fi
