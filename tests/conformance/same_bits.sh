#!/bin/bash
# Every model's dump is the same files under the plain kernels on one thread, under the defaults,
# and under each instruction set that this processor has.
. "$(dirname "$0")/common.sh"

models=("$SHARED"/models/*.tflite)
[ -z "$QUICK" ] || models=("$SHARED"/models/{resnet8,blazeface,lstm_mnist,svdf,kws}_*.tflite)

others=("")
for isa in portable avx2 avx512 neon neon-dot; do
    if "$NNREF" run "$SHARED/models/svdf_int8.tflite" --random 1 --isa $isa >"$WORK/probe" 2>&1; then
        others+=("--isa $isa --threads 3")
    else
        grep -q "cannot run the $isa kernels" "$WORK/probe"
    fi
done

# same MODEL FLAGS...
same() {
    local flags
    "$NNREF" run "$@" --random 1 --isa plain --threads 1 --dump "$WORK/plain" >/dev/null
    for flags in "${others[@]}"; do
        # shellcheck disable=SC2086
        "$NNREF" run "$@" --random 1 $flags --dump "$WORK/fast" >/dev/null
        diff -rq "$WORK/plain" "$WORK/fast" || { echo "differs: $* $flags"; exit 1; }
        rm -r "$WORK/fast"
    done
    echo "${*#"$SHARED/models/"}: $(find "$WORK/plain" -type f | wc -l) files, the same ${#others[@]} times"
    rm -r "$WORK/plain"
}

for model in "${models[@]}"; do
    same "$model"
done
for profile in tflite-2.19 single-rounding xnnpack nnapi onnx; do
    same "$SHARED/models/blazeface_int8.tflite" --profile $profile
done
for precision in f16 bf16; do
    same "$SHARED/models/blazeface_f16.tflite" --precision $precision
done
