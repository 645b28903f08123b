#!/bin/bash
# Block sums against recordings of NVIDIA's tensor cores and against QEMU's BFDOT; operand formats
# against ml_dtypes and AMD Quark's kernels. CI has only the recordings.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

"$PYTHON" "$SHARED/tools/silicon_check.py" "$NNREF" "$SHARED/silicon"
[ -z "$QUICK" ] || exit 0

# Quark builds these kernels through PyTorch, which they do not need.
build_quark() {
    "$PYTHON" -m pip install --quiet --no-deps --target "$CACHE/quark-kernels" amd-quark==0.13
    local ops=$CACHE/quark-kernels/quark/onnx/operators/custom_ops
    g++ -O1 -w -fno-strict-aliasing -shared -fPIC -I"$ops/include" -I"$ops/src" \
        "$ops"/src/{bfp/cpu/bfp,mx/cpu/mx}_kernel.cc -o "$CACHE/quark-kernels/kernels.so"
}

tools/setup.sh +g++ +gcc-aarch64-linux-gnu +libc6-dev-arm64-cross +qemu-user
cached quark-kernels build_quark
aarch64-linux-gnu-gcc -O1 -static -march=armv8.6-a "$here/bfdot.c" -o "$WORK/bfdot"
"$PYTHON" "$here/arithmetic.py" "$NNREF" "$CACHE/quark-kernels/kernels.so" "$WORK/bfdot"
