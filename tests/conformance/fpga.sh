#!/bin/bash
# The published bfloat16 FPGA design: its simulated words, its weight files and its bad input.
. "$(dirname "$0")/common.sh"

fpga=$(realpath "$SHARED/fpga")

# expect STATUS TEXT ARGUMENT...: nnref exits with that status, and prints the text.
expect() {
    local wanted=$1 text=$2 status=0
    shift 2
    "$NNREF" "$@" >"$WORK/log" 2>&1 || status=$?
    [ "$status" = "$wanted" ] && grep -qE -- "$text" "$WORK/log" && return
    cat "$WORK/log"
    echo "FAIL: exit $status, and $wanted with \"$text\" was expected: nnref $*"
    return 1
}

# judge STATUS TEXT MODEL DUMP INPUT_NAME [FLAG...]
judge() {
    expect "$1" "$2" diff "$3" "$4" -i "$fpga/inputs/$5.mem" --profile fpga-bf16 --exact "${@:6}"
}

MAKEFLAGS= make -s BUILD="$BUILD" "$BUILD/tests/fpga_vectors"
"$BUILD/tests/fpga_vectors" <"$fpga/mul_add.tsv" | tee "$WORK/log"
grep -qx "4000 of 4000 rows match" "$WORK/log"

# graph WEIGHTS BIAS
graph() {
    echo '{"inputs": [{"name": "image", "shape": [1, 784]}], "layers": [{"op": "FULLY_CONNECTED",'
    echo "\"weights\": {$1, \"weight_order\": \"io\"}, \"bias\": {$2}}]}"
}
graph "\"file\": \"$fpga/w_value.txt\"" "\"file\": \"$fpga/b_value.txt\"" >"$WORK/text.json"
graph "\"file\": \"$fpga/w_b_value.npy\"" "\"file\": \"$fpga/b_b_value.npy\"" >"$WORK/npy.json"
graph "\"file\": \"$fpga/w_rom.bin\", \"dtype\": \"bf16\", \"shape\": [784, 10]" \
    "\"file\": \"$fpga/b_rom.bin\", \"dtype\": \"bf16\"" >"$WORK/raw.json"

passed=0
for input in "$fpga"/inputs/*.mem; do
    name=$(basename "$input" .mem)
    for model in "$fpga/mnist_rom.tflite" "$WORK/raw.json"; do
        judge 0 '"verdict": "pass"' "$model" "$fpga/outputs/$name.mem" "$name" --json
    done
    for model in "$fpga/mnist.tflite" "$WORK/text.json" "$WORK/npy.json"; do
        judge 0 '"verdict": "pass"' "$model" "$fpga/outputs_saved/$name.mem" "$name" --json
    done

    # Another bit of another word for each input.
    mapfile -t words < <(grep -v // "$fpga/outputs/$name.mem")
    words[passed % 10]=$(printf %04x $((0x${words[passed % 10]} ^ 1 << passed % 16)))
    printf '%s\n' "${words[@]}" >"$WORK/flipped.mem"
    judge 1 "${words[passed % 10]}" "$fpga/mnist_rom.tflite" "$WORK/flipped.mem" "$name"
    passed=$((passed + 1))
done
[ "$passed" = 30 ]
echo "$passed inputs are exact through 2 models and 3 JSON graphs, and a flipped bit fails each"

expect 0 '"arithmetic": "fpga-bf16"' diff "$fpga/mnist_rom.tflite" "$fpga/outputs/img7.mem" \
    -i "$fpga/img7.coe" --json
echo "diff finds the profile by itself"

expect 0 constants export "$fpga/mnist.tflite" -o "$WORK/words" --format raw --profile fpga-bf16 \
    --weight-order io
cmp "$WORK/words/op0_weights.bin" "$fpga/w_b_value.bin"
cmp "$WORK/words/op0_bias.bin" "$fpga/b_b_value.bin"
echo "export reproduces the weight and bias files"

model=$fpga/mnist_rom.tflite
expect 2 "img7_short.coe.*783 words for 784" run "$model" -i "$fpga/img7_short.coe"
sed '41s/.*/3g80/' "$fpga/inputs/img7.mem" >"$WORK/digit.mem"
expect 2 "digit.mem: line 41" run "$model" -i "$WORK/digit.mem"
sed '41s/.*/xxxx/' "$fpga/inputs/img7.mem" >"$WORK/unwritten.mem"
expect 2 "line 41: word 40 was never written" run "$model" -i "$WORK/unwritten.mem"
grep -v // "$fpga/outputs/img7.mem" | sed '7s/.*/xxxx/' >"$WORK/unwritten.mem"
judge 1 '"evidence": ".*\b6\b' "$model" "$WORK/unwritten.mem" img7 --json
echo '{"base": "fpga-bf16", "order": {"lane": 8}}' >"$WORK/profile.json"
expect 2 'unknown key "lane"' run "$model" --random 1 --profile "$WORK/profile.json"
echo "bad input is refused"
