"""What the ONNX suites share: running a model in nnref and in ONNX Runtime, and comparing."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

onnxruntime.set_default_logger_severity(4)


class Refusal(Exception):
    """nnref ended with its exit code for trouble, and this message."""


def call(nnref, *arguments, exits=(0,)):
    done = subprocess.run([nnref, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode == 2 and done.stderr.startswith("nnref: "):
        raise Refusal(done.stderr.strip())
    if done.returncode not in exits:
        raise RuntimeError(f"nnref ended with {done.returncode}: {done.stderr}{done.stdout}")
    return done.stdout


def write_dump(folder, tensors):
    folder.mkdir(exist_ok=True)
    entries = [{"name": name, "file": f"{k}.npy"} for k, name in enumerate(tensors)]
    for entry in entries:
        np.save(folder / entry["file"], tensors[entry["name"]])
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "tensors": entries}))
    return {entry["name"]: folder / entry["file"] for entry in entries}


def input_flags(files):
    return [word for name, file in files.items() for word in ("-i", f"{name}={file}")]


def run_nnref(nnref, model, files, outputs):
    with tempfile.TemporaryDirectory() as work:
        dump = Path(work) / "dump"
        call(nnref, "run", model, *input_flags(files), "--dump", dump)
        entries = json.loads((dump / "manifest.json").read_text())["tensors"]
        written = {entry["name"]: dump / entry["file"] for entry in entries}
        return {name: np.load(written[name]) for name in outputs}


def run_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    levels = onnxruntime.GraphOptimizationLevel
    # Without VNNI these saturate, and x64quantprecision prevents that only as an optimization.
    saturates = isinstance(model, bytes) and re.search(rb"QLinear(Conv|MatMul)|QGemm", model)
    options.graph_optimization_level = (
        levels.ORT_ENABLE_EXTENDED if saturates else levels.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))


def distance(actual, expected):
    """The largest error as a share of the peak. Integers and special values must be equal."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return np.inf
    finite = np.isfinite(expected) & (expected.dtype.kind == "f")
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return np.inf
    want = expected[finite].astype(np.float64)
    error = np.nan_to_num(np.abs(actual[finite] - want), nan=np.inf).max(initial=0)
    return error / max(np.abs(want).max(initial=0), 1e-30)
