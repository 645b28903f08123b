"""Runs ONNX's own node cases. Each must pass, by ONNX's tolerance, or be refused.

onnx_nodes.py NNREF FOLDER [ONLY]
"""

import collections
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx_running import Refusal, run_nnref

FEWEST_PASSES = 700
# Their data truncates, where the specification and every runtime round to nearest even.
BAD_DATA = re.compile(r"test_cast(like)?_FLOAT_to_BFLOAT16")


def read(file):
    return numpy_helper.to_array(onnx.load_tensor(file))


def input_file(value, file, work):
    """These cases hold bfloat16 as uint16 words, which nnref takes as a raw file."""
    if value.type.tensor_type.elem_type != onnx.TensorProto.BFLOAT16:
        return file
    read(file).tofile(work / f"{file.stem}.bin")
    return work / f"{file.stem}.bin"


def difference(actual, expected):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    if expected.dtype.kind == "f":
        close = np.isclose(actual, expected, rtol=1e-3, atol=1e-7, equal_nan=True)
    else:
        close = actual == expected
    return None if close.all() else f"{actual[~close][:4]}, not {expected[~close][:4]}"


def first_difference(nnref, case, work):
    graph = onnx.load(case / "model.onnx").graph
    for data in sorted(case.glob("test_data_set_*")):
        files = {
            value.name: input_file(value, data / f"input_{k}.pb", work)
            for k, value in enumerate(graph.input)
        }
        results = run_nnref(nnref, case / "model.onnx", files, [y.name for y in graph.output])
        for k, (name, actual) in enumerate(results.items()):
            if found := difference(actual, read(data / f"output_{k}.pb")):
                return f"{name} is {found}"
    return None


def main(nnref, folder, only=""):
    counts = collections.Counter()
    for case in sorted(Path(folder).iterdir()):
        if not re.search(only, case.name):
            continue
        if BAD_DATA.match(case.name):
            counts["left out"] += 1
            continue
        try:
            with tempfile.TemporaryDirectory() as work:
                found = first_difference(nnref, case, Path(work))
        except Refusal as refusal:
            counts["refused"] += 1
            if only:
                print(f"refused {case.name}: {str(refusal).split('model.onnx: ')[-1]}")
            continue
        counts["wrong" if found else "pass"] += 1
        if found:
            print(f"WRONG {case.name}: {found}")
    summary = ", ".join(f"{counts[k]} {k}" for k in ("pass", "refused", "left out", "wrong"))
    print(f"{counts.total()} node cases: {summary}")
    return counts["wrong"] > 0 or (not only and counts["pass"] < FEWEST_PASSES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
