"""What the suites of builtins share: one model in LiteRT and in nnref, and their comparison."""

import json
import zlib

import ml_dtypes
import numpy as np
from onnx_running import call
from tflite_build import invoke, isolated

# Of the peak. LiteRT rounds 16-bit floats after each step of a sum, and nnref once.
TOLERANCES = {"float16": 2**-8, "bfloat16": 2**-5, "float32": 1e-5, "float64": 1e-13}


def generator(seed, *names):
    return np.random.default_rng([int(seed), zlib.crc32(repr(names).encode())])


def run_litert(content, feeds):
    """The outputs, or None. A few builtins are only among the default kernels."""
    status, result = isolated(invoke, content, feeds)
    if status == "error" and "Didn't find op" in result:
        status, result = isolated(invoke, content, feeds, "optimized")
    return result if status == "ok" else None


def stored(array):
    """As nnref has it: complex numbers with a last axis of 2, and bfloat16 as float32."""
    if array.dtype.kind == "c":
        return np.stack([array.real, array.imag], -1)
    if array.dtype == bool:
        return array.view(np.uint8) != 0  # LiteRT adds booleans as bytes
    return array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array


def write_dump(folder, tensors):
    folder.mkdir(exist_ok=True)
    for index, array in tensors.items():
        np.save(folder / f"{index}.npy", stored(array))
    entries = [{"index": index, "file": f"{index}.npy"} for index in tensors]
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "tensors": entries}))
    return folder


def run_nnref(nnref, path, case):
    inputs, dump = write_dump(path.parent / "inputs", case.feeds), path.parent / "dump"
    flags = [word for index in case.feeds for word in ("-i", inputs / f"{index}.npy")]
    call(nnref, "run", path, *flags, "--dump", dump)
    entries = json.loads((dump / "manifest.json").read_text())["tensors"]
    files = {entry["index"]: dump / entry["file"] for entry in entries}
    return [np.load(files[index]) for index in case.outputs]


def difference(actual, expected):
    for k, (got, given) in enumerate(zip(actual, expected, strict=True)):
        if given.dtype == ml_dtypes.bfloat16 and got.itemsize == 2:
            got = got.view(given.dtype)
        got, want = stored(got), stored(given)
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return f"output {k} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        close = got == want
        if want.dtype.kind == "f":
            peak = np.abs(want[np.abs(want) < np.finfo(want.dtype).max]).max(initial=0)
            allowed = TOLERANCES[given.real.dtype.name] * float(peak)
            close = np.isclose(got, want, rtol=0, atol=allowed, equal_nan=True)
        if not close.all():
            return f"output {k} is {got[~close][:4]}, not {want[~close][:4]}"
    return None
