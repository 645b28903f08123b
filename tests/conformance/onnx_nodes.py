"""Runs the node cases that the onnx package generates. Each must pass, by its own tolerance, or be
refused. Unless QUICK is set, `diff` must find no fault in the data of one that passes.

onnx_nodes.py NNREF [ONLY]
"""

import collections
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx_node_cases import as_array, is_array, node_cases, values_of, write_case
from onnx_running import Refusal, input_flags, run_nnref

LEAST_SHARE = 0.9
OUTCOMES = "pass", "refused", "at odds with their graph", "wrong"


def is_expanded_half(case):
    """Their data comes from the operator itself, and the body rounds at each of its steps."""
    halves = np.float16, ml_dtypes.bfloat16
    return "expanded" in case.name and any(
        is_array(x) and x.dtype in halves for x in values_of(case)
    )


def is_numeric(case):
    return all(is_array(x) and x.dtype.kind in "fiub" for x in values_of(case))


def difference(actual, expected, case):
    rtol = case.rtol
    if expected.dtype == ml_dtypes.bfloat16:
        # ONNX's own runner allows bfloat16 two last places.
        actual, rtol = actual.view(ml_dtypes.bfloat16), max(rtol, 2**-6)
    elif expected.dtype.name.startswith(("float8", "float4")):
        actual, expected = (x.view(expected.dtype).astype(np.float64) for x in (actual, expected))
    elif expected.dtype.type.__module__ == "ml_dtypes":
        expected = expected.astype(actual.dtype)  # nnref holds narrow types in wider ones
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    if expected.dtype.kind in "fV":
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        # Where a spectrum is 0, the data has the rounding errors of a float32 transform.
        atol = 2**-23 * np.abs(expected).max() if "test_dft" in case.name else case.atol
        close = np.isclose(actual, expected, rtol=rtol, atol=atol, equal_nan=True)
    else:
        close = actual == expected
    return None if close.all() else f"{actual[~close][:4]}, not {expected[~close][:4]}"


def first_difference(results, outputs, case):
    for (name, actual), expected in zip(results.items(), outputs, strict=True):
        if found := difference(actual, as_array(expected), case):
            return f"{name} is {found}"
    return None


def graph_gives(results, inputs, case):
    """Whether ONNX's own evaluator gets nnref's results from the case's graph. An expanded case
    has the data of the operator, which may be more exact than its body."""
    feeds = {x.name: as_array(v) for x, v in zip(case.model.graph.input, inputs, strict=True)}
    return not first_difference(results, ReferenceEvaluator(case.model).run(None, feeds), case)


def has_exact_data(case):
    """An expanded case's data was not computed by its layers. NumPy sums 16-bit floats in 16 bits,
    and some results are typed in with four decimals."""
    floats = [y for y in map(as_array, case.data_sets[0][1]) if y.dtype.kind in "fV"]
    is_typed = any(y.size and np.allclose(y, y.round(4), 1e-7, 0) for y in floats if y.itemsize > 2)
    is_coarse = any(y.itemsize <= 2 for y in floats) or is_typed
    return "expanded" not in case.name and not is_coarse and case.model.graph.input


def fault_in(nnref, work, files, outputs, case):
    (work / "dump").mkdir()
    for k, (declared, value) in enumerate(zip(case.model.graph.output, outputs, strict=True)):
        tensor = onnx.numpy_helper.from_array(as_array(value), declared.name)
        onnx.save_tensor(tensor, work / "dump" / f"output_{k}.pb")
    command = [nnref, "diff", work / "model.onnx", work / "dump", *input_flags(files)]
    done = subprocess.run(command, capture_output=True, text=True)
    last = (done.stdout + done.stderr).strip().splitlines()[-1]
    return last if done.returncode not in (0, 1) or last.startswith("FAIL") else None


def outcome(nnref, case, work):
    inputs, outputs = case.data_sets[0]
    files = write_case(case.model, inputs, work)
    try:
        names = [y.name for y in case.model.graph.output]
        results = run_nnref(nnref, work / "model.onnx", files, names)
    except Refusal as refusal:
        return "refused", str(refusal).split("model.onnx: ")[-1]
    if found := first_difference(results, outputs, case):
        is_excused = "expanded" in case.name and graph_gives(results, inputs, case)
        return OUTCOMES[2] if is_excused else "wrong", found
    judges = not os.environ.get("QUICK") and has_exact_data(case)
    if judges and (found := fault_in(nnref, work, files, outputs, case)):
        return "wrong", f"diff says {found}"
    return "pass", None


def main(nnref, only=""):
    numeric, other = collections.Counter(), collections.Counter()
    for case in node_cases():
        if not re.search(only, case.name) or is_expanded_half(case):
            continue
        with tempfile.TemporaryDirectory() as work:
            result, why = outcome(nnref, case, Path(work))
        (numeric if is_numeric(case) else other)[result] += 1
        if result == "wrong" or (only and why):
            print(f"{result}: {case.name}: {why}")
    for name, counts in (("numeric", numeric), ("other", other)):
        summary = ", ".join(f"{counts[k]} {k}" for k in OUTCOMES)
        print(f"{counts.total()} {name} node cases of ONNX {onnx.__version__}: {summary}")
    is_short = not only and numeric["pass"] < LEAST_SHARE * numeric.total()
    return numeric["wrong"] + other["wrong"] > 0 or is_short


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
