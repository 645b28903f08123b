"""Time LiteRT and ONNX Runtime, for bench.py.

As a program, `bench_peers.py MODEL` prints what XNNPACK takes from loading to the first result, in
milliseconds and bytes. Starting Python, the imports and the inputs are left out of both.
"""

import os
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
warnings.filterwarnings("ignore", module=".*interpreter")

import numpy as np  # noqa: E402
import onnx  # noqa: E402
from ai_edge_litert import interpreter as litert  # noqa: E402

RESOLVERS = {
    "reference": litert.OpResolverType.BUILTIN_REF,
    "optimized": litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "XNNPACK": litert.OpResolverType.BUILTIN,
}
Run = Callable[[], object]


def random_input(shape: Any, dtype: Any) -> Any:
    """Of the ranges that `nnref bench` uses."""
    generator = np.random.default_rng(0)
    if np.dtype(dtype).kind == "b":
        return generator.integers(0, 2, shape).astype(dtype)
    if np.dtype(dtype).kind == "f":
        return generator.uniform(-1, 1, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def load_litert(model: Path, kernels: str, threads: int) -> Any:
    interpreter = litert.Interpreter(
        str(model), num_threads=threads, experimental_op_resolver_type=RESOLVERS[kernels]
    )
    interpreter.allocate_tensors()
    return interpreter


def litert_run(kernels: str, model: Path, threads: int) -> Run:
    interpreter = load_litert(model, kernels, threads)
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], random_input(port["shape"], port["dtype"]))
    run: Run = interpreter.invoke
    return run


def onnx_runtime_run(model: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if not model.parent.name.startswith(
        "exports"
    ):  # whose weights have 7 bits, and cannot saturate
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    feeds = onnx_feeds(model)
    return lambda: session.run(None, feeds)


@cache
def onnx_feeds(model: Path) -> dict[str, Any]:
    """A batch of one. Other open sizes, which count tokens, are 128."""
    graph = onnx.load(model, load_external_data=False).graph
    constants, feeds = {tensor.name for tensor in graph.initializer}, {}
    for port in (port for port in graph.input if port.name not in constants):
        dims = port.type.tensor_type.shape.dim
        shape = [dim.dim_value or (128 if axis else 1) for axis, dim in enumerate(dims)]
        is_float = port.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        feeds[port.name] = random_input(shape, np.float32) if is_float else np.ones(shape, np.int64)
    return feeds


def input_flags(model: Path, folder: Path) -> list[str]:
    """What gives nnref the inputs that ONNX Runtime gets."""
    flags = []
    for k, (name, values) in enumerate(
        onnx_feeds(model).items() if model.suffix == ".onnx" else ()
    ):
        np.save(folder / f"input{k}.npy", values)
        flags += ["-i", f"{name}={folder}/input{k}.npy"]
    return flags


def of(model: Path) -> list[Callable[[Path, int], Run]]:
    """LiteRT's reference kernels have a chance only on the smallest models."""
    if model.suffix == ".onnx":
        return [onnx_runtime_run]
    is_tiny = model.stat().st_size < 100_000
    return [partial(litert_run, name) for name in RESOLVERS if is_tiny or name != "reference"]


def elapsed_ms(run: Run) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1e3


def times_ms(run: Run, duration_ms: float) -> list[float]:
    """A first run warms up, and counts only if it takes a second or more."""
    first = elapsed_ms(run)
    if first >= 1000:
        return [first]
    times = [elapsed_ms(run) for _ in range(3)]
    spent = sum(times)
    while spent < duration_ms:
        times.append(elapsed_ms(run))
        spent += times[-1]
    return times


def memory_bytes(key: str) -> int:
    found = re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) << 10 if found else 0


def cold_start(model: Path) -> tuple[float, int]:
    resident, start = memory_bytes("VmRSS"), time.perf_counter()
    interpreter = load_litert(model, "XNNPACK", 1)
    loading_ms = (time.perf_counter() - start) * 1e3
    for port in interpreter.get_input_details():
        interpreter.tensor(port["index"])().fill(1)
    return loading_ms + elapsed_ms(interpreter.invoke), memory_bytes("VmHWM") - resident


if __name__ == "__main__":
    print(*cold_start(Path(sys.argv[1])))
