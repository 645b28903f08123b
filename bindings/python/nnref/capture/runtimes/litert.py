"""LiteRT's Interpreter: one of its kernel sets, or a delegate library."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path
from typing import Any

from ai_edge_litert import interpreter as litert

from ..._errors import Error
from ..backends import Array, Job, Result

KERNELS = {
    "xnnpack": litert.OpResolverType.BUILTIN,
    "optimized": litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": litert.OpResolverType.BUILTIN_REF,
}


def invoke(interpreter: Any, inputs: list[Array]) -> list[Array]:
    ports = interpreter.get_input_details()
    for port, values in zip(ports, inputs, strict=True):
        if tuple(port["shape"]) != values.shape:
            interpreter.resize_tensor_input(port["index"], values.shape)
    interpreter.allocate_tensors()
    for port, values in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def _not_delegated(interpreter: Any) -> list[str]:
    """The list of operators keeps those that were replaced, so walk back from each delegate."""
    ops = interpreter._get_ops_details()
    layers = [op for op in ops if op["op_name"] != "DELEGATE"]
    makers = {tensor: op for op in layers for tensor in op["outputs"]}
    taken = set()
    for delegate in (op for op in ops if op["op_name"] == "DELEGATE"):
        pending, edge = list(delegate["outputs"]), set(delegate["inputs"])
        while pending:
            maker = makers.get(pending.pop())
            if maker and maker["index"] not in taken:
                taken.add(maker["index"])
                pending += [tensor for tensor in maker["inputs"] if tensor not in edge]

    live, left = {port["index"] for port in interpreter.get_input_details()}, []
    for op in layers:
        if live.intersection(op["inputs"]):
            live.update(op["outputs"])
            if op["index"] not in taken:
                left.append(f"{op['op_name']} (tensor {op['outputs'][0]})")
    return left


def run(job: Job) -> Result:
    library = job.settings.get("delegate")
    kernels = job.settings.get("kernels", "optimized" if library else "xnnpack")
    if kernels not in KERNELS:
        raise Error(f'--kernels takes {", ".join(KERNELS)}; not "{kernels}"')
    if job.options and not library:
        raise Error("--option is for a --delegate")
    if library and kernels == "xnnpack":
        raise Error("beside XNNPACK, nothing shows which layers --delegate took")
    if library and Path(library).is_file():
        library = str(Path(library).absolute())
    interpreter = litert.Interpreter(
        model_path=str(job.model.path),
        experimental_delegates=[litert.load_delegate(library, job.options)] if library else None,
        experimental_op_resolver_type=KERNELS[kernels],
    )
    outputs = invoke(interpreter, job.inputs)
    what = f"the delegate {Path(library).name}" if library else f"{kernels} kernels"
    on_cpu = _not_delegated(interpreter) if library or kernels == "xnnpack" else []
    return Result(outputs, f"LiteRT {version('ai-edge-litert')}, {what}", on_cpu)
