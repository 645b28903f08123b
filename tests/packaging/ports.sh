#!/bin/bash
# Builds the amalgamation with other compilers and for other systems, and runs it where that can be
# done. It prints the size of each program.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$MAKE --no-print-directory amalgamation BUILD="$work/all"
$MAKE --no-print-directory amalgamation BUILD="$work/few" \
    OPS='CONV_2D ADD MAX_POOL_2D RESHAPE FULLY_CONNECTED SOFTMAX'
tail -c 784 testdata/dumps/xnnpack/t0.npy >"$work/four.bin"

flags=(-std=c11 -Werror=implicit-function-declaration -ffp-contract=off -ffunction-sections -fdata-sections)

# build NAME all|few COMPILER...
build() {
    local name=$1 folder=$work/$2/amalgamation
    shift 2
    "$1" "${flags[@]}" -Wl,--gc-sections "${@:2}" -I"$folder" "$folder/nnref.c" \
        examples/c/classify.c -lm -o "$work/$name.exe"
}
classify() { "${@:2}" "$work/$1.exe" testdata/digits_int8.tflite "$work/four.bin" 2>&1; }

# qemu-arm cannot start a Cortex-M program, so that code runs inside one for a Cortex-A.
build_for_cortex_m() {
    local folder=$work/few/amalgamation m4=(-mcpu=cortex-m4 -mfloat-abi=hard)
    local program=(-Wl,--gc-sections -I"$folder" "$work/m4.o" examples/c/classify.c -lm)
    arm-none-eabi-gcc "${flags[@]}" -Os "${m4[@]}" -c "$folder/nnref.c" -o "$work/m4.o"
    arm-none-eabi-gcc "${m4[@]}" --specs=nosys.specs "${program[@]}" -o "$work/cortex-m4.exe"
    arm-none-eabi-gcc -mthumb -march=armv7-a+fp -mfloat-abi=hard --specs=rdimon.specs \
        -Wl,--no-warn-mismatch "${program[@]}" -o "$work/newlib.exe"
    [ "$(classify newlib qemu-arm)" = "class 4" ]
    [[ $(qemu-arm "$work/newlib.exe" testdata/digits_int8.tflite /dev/null 2>&1 || true) == \
        *"takes 784 bytes, not 0" ]]
}

build_for_arm() {
    build armhf all arm-linux-gnueabihf-gcc -Os -static
    [ "$(classify armhf qemu-arm)" = "class 4" ]
    build_for_cortex_m
}
build_for_arm &
arm=$!

build windows all x86_64-w64-mingw32-gcc -O0
build clang few clang -O0
[ "$(classify clang)" = "class 4" ]

# The self-test has to notice flags that change results.
if grep -qw fma /proc/cpuinfo; then
    build fused few clang -O0 -mfma -ffp-contract=on
    [[ $(classify fused || true) == *-ffp-contract=off* ]]
fi
wait $arm

arm-none-eabi-size "$work/cortex-m4.exe" "$work/armhf.exe"
echo "the amalgamation builds for 32-bit Arm, Cortex-M4 and Windows, and with clang"
