"""Operand formats and BFDOT against other implementations, bit for bit.

arithmetic.py NNREF QUARK_KERNELS BFDOT
"""

import ctypes
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper

NNREF, QUARK_KERNELS, BFDOT = sys.argv[1:]
rng = np.random.default_rng(1)

CASTS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3-ieee": ml_dtypes.float8_e4m3,
    "e3m2-finite": ml_dtypes.float6_e3m2fn,
    "e2m3-finite": ml_dtypes.float6_e2m3fn,
    "e2m1-finite": ml_dtypes.float4_e2m1fn,
}
# As Quark's MXQuantizeDequantize passes them: exponent bits, fraction bits, top exponent, range.
MX = {
    "mxfp8-e5m2": (5, 2, 15, 57344, -57344),
    "mxfp8-e4m3": (4, 3, 8, 448, -448),
    "mxfp6-e3m2": (3, 2, 4, 28, -28),
    "mxfp6-e2m3": (2, 3, 2, 7.5, -7.5),
    "mxfp4": (2, 1, 2, 6, -6),
    "mxint8": (0, 8, 0, 127, -128),
}
TIES_TO_EVEN = 2


def run(op, x, constants, *flags, shape=None):
    """One operator on x. With a shape, x is the bytes of a raw file."""
    names = [f"c{k}" for k in range(len(constants))]
    ports = [
        helper.make_tensor_value_info(*p) for p in (("x", 1, shape or x.shape), ("y", 1, None))
    ]
    node = helper.make_node(op, ["x", *names], ["y"])
    weights = list(map(numpy_helper.from_array, constants, names))
    graph = helper.make_graph([node], "one", ports[:1], ports[1:], weights)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)]), work / "m.onnx"
        )
        x.tofile(work / "x.bin")
        command = [NNREF, "run", work / "m.onnx", "-i", work / "x.bin", "--dump", work / "dump"]
        subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
        return np.load(
            work
            / "dump"
            / json.loads((work / "dump/manifest.json").read_text())["tensors"][-1]["file"]
        )


def as_operands(name, x):
    """A product with the identity, which every format holds."""
    return run("MatMul", x, [np.eye(x.shape[1], dtype=np.float32)], "--operands", name)


def casts():
    """Every value, every tie and both neighbours of each, for up to 10 fraction bits."""
    words = np.arange(1 << 20, dtype=np.uint32) << 12
    x = np.concatenate([words, words + 1, words - 1]).view(np.float32).reshape(-1, 1)
    for name, dtype in CASTS.items():
        given = x[~np.isnan(x[:, 0])] if name.endswith("finite") else x  # they have no NaN
        with np.errstate(all="ignore"):
            yield f"{name} casts", as_operands(name, given), given.astype(dtype).astype(np.float32)
        if name.startswith("e") and ml_dtypes.finfo(dtype).bits == 8:
            codes = np.arange(256, dtype=np.uint8)
            read = run("Identity", codes, [], "--dtype", name, shape=[256])
            yield f"{name} words", read, codes.view(dtype).astype(np.float32)


def blocks():
    quark = ctypes.CDLL(QUARK_KERNELS)
    spread = np.exp2(rng.integers(-30, 30, (30000, 1)) + rng.integers(-9, 1, (30000, 32)))
    x = np.float32(
        np.r_[rng.normal(0, 1, spread.shape), rng.integers(-512, 512, spread.shape)]
        * np.r_[spread, spread]
    )

    def call(symbol, *arguments):
        y = np.empty_like(x)
        getattr(quark, symbol)(x.ctypes, y.ctypes, x.size, *arguments)
        return y

    for name, is_compilers in (("bfp16", 0), ("bfp16-raised", 1)):
        expected = call("_Z18LaunchBFPCPUKernelPKfPfiiiii", 16, 8, TIES_TO_EVEN, is_compilers)
        yield name, as_operands(name, x), expected
    for name, (*bits, high, low) in MX.items():
        ends = map(ctypes.c_float, (high, low))
        expected = call("_Z17LaunchMXCPUKernelPKfPfiiiiiffi", 32, *bits, *ends, TIES_TO_EVEN)
        yield name, as_operands(name, x), expected


def bfdot():
    """Rows and columns of every size, so that sums also underflow and overflow."""

    def values(*shape):
        sizes = np.exp2(
            rng.choice([-120, -62, -5, 0, 0, 3, 60], (shape[0], 1)) + rng.integers(-8, 4, shape)
        )
        return np.float32(rng.normal(0, 1, shape) * sizes)

    x, w = (values(200, 16).astype(ml_dtypes.bfloat16) for _ in range(2))
    bias = values(200, 1).ravel()
    rows = np.zeros((200, 200), [("x", "u2", 16), ("w", "u2", 16), ("sum", "f4")])
    rows["x"], rows["w"], rows["sum"] = x.view("u2")[:, None], w.view("u2"), bias
    sums = subprocess.check_output(["qemu-aarch64", "-cpu", "max", BFDOT], input=rows.tobytes())
    got = run("Gemm", np.float32(x), [np.float32(w).T.copy(), bias], "--profile", "arm-bfdot")
    yield "arm-bfdot", got, np.frombuffer(sums, np.float32).reshape(200, 200)


def main():
    failed = 0
    for name, got, expected in (case for group in (casts, blocks, bfdot) for case in group()):
        wrong = int(((got != expected) & ~(np.isnan(got) & np.isnan(expected))).sum())
        print(f"{name}: {f'FAIL, {wrong} differ of' if wrong else 'all'} {expected.size} values")
        failed += wrong > 0
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
