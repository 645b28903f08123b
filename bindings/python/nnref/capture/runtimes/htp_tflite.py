"""A .tflite model on HTP's emulation.

LiteRT's plugin compiles for HTP, but LiteRT cannot run the result on a host. So each compiled
partition goes to ONNX Runtime as an EPContext node, and each operator left over to LiteRT's CPU.
"""

from __future__ import annotations

import copy
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import flatbuffers
import onnx
import onnxruntime
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from ..._errors import Error
from ..backends import BACKENDS, Array, Job
from . import litert, ort

COMPILER = f"LiteRT {version('ai-edge-litert')}"
_LITERT = Path(schema.__file__).parent
_OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_ONNX_TYPES = {
    code: getattr(onnx.TensorProto, "FLOAT" if name == "FLOAT32" else name, 0)
    for name, code in vars(schema.TensorType).items()
    if name.isupper()
}

Values = dict[int, Array]


def _pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _with_plain_names(path: Path) -> bytes:
    """QNN finds its inputs and outputs by name, and mangles names until they can collide."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    model.signatureDefs = None
    for index, tensor in enumerate(model.subgraphs[0].tensors):
        tensor.name = f"tensor{index}"
    return _pack(model)


def _compile(job: Job, soc: str, qnn: Any) -> bytes:
    source, target = job.scratch / "source.tflite", job.scratch / "compiled.tflite"
    source.write_bytes(_with_plain_names(job.model.path))
    flags = {
        "cmd": "apply",
        "model": source,
        "o": target,
        "libs": _LITERT / "vendors" / "qualcomm" / "compiler",
        "soc_manufacturer": "Qualcomm",
        "soc_model": soc,
        **{f"qualcomm_{key.removeprefix('qualcomm_')}": text for key, text in job.options.items()},
    }
    done = subprocess.run(
        [_LITERT / "tools" / "apply_plugin_main", *(f"--{k}={v}" for k, v in flags.items())],
        env={**os.environ, "LD_LIBRARY_PATH": f"{qnn.LIB_DIR_FULL_PATH}{os.pathsep}{_LITERT}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    sys.stderr.write(done.stdout)
    if done.returncode == 0 and target.is_file():
        return target.read_bytes()
    if "libQnnLpai" in done.stdout:
        raise Error(f"{COMPILER} cannot load this emulation: {BACKENDS['htp'].install}")
    errors = [line.strip() for line in done.stdout.splitlines() if "ERROR" in line]
    reason = errors[0][:300] if errors else f"status {done.returncode}"
    raise Error(f"LiteRT cannot compile the model for {soc}: {reason} (--verbose shows its log)")


def _run_partition(compiled: bytes, graph: Any, op: Any, values: Values, qnn: Any) -> list[Array]:
    def describe(index: int) -> Any:
        tensor = graph.tensors[index]
        shape = [] if tensor.shape is None else tensor.shape.tolist()
        name = tensor.name.decode()
        return onnx.helper.make_tensor_value_info(name, _ONNX_TYPES[tensor.type], shape)

    place = flexbuffers.Loads(bytes(op.customOptions))
    name, start = place["name"], place["bytecode_offset"]
    inputs, outputs = list(map(describe, op.inputs)), list(map(describe, op.outputs))
    node = onnx.helper.make_node(
        "EPContext",
        [port.name for port in inputs],
        [port.name for port in outputs],
        name=name,
        domain="com.microsoft",
        source="QNN",
        partition_name=name,
        main_context=1,
        embed_mode=1,
        ep_cache_context=compiled[start : start + place["bytecode_size"]],
    )
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    wrapper = onnx.helper.make_model(
        onnx.helper.make_graph([node], name, inputs, outputs), ir_version=10, opset_imports=opsets
    )
    options = {"backend_path": qnn.get_qnn_htp_path(), "session.disable_cpu_ep_fallback": "1"}
    settings = onnxruntime.SessionOptions()
    session = ort.open_session(wrapper.SerializeToString(), settings, ort.QNN, options)
    feeds = {port.name: values[index] for port, index in zip(inputs, op.inputs, strict=True)}
    return list(session.run(None, feeds))


def _run_on_cpu(model: Any, op: Any, values: Values) -> list[Array]:
    single, graph = copy.copy(model), copy.copy(model.subgraphs[0])
    single.subgraphs, single.signatureDefs = [graph, *model.subgraphs[1:]], None
    graph.operators, graph.outputs = [op], op.outputs
    graph.inputs = [index for index in dict.fromkeys(map(int, op.inputs)) if index in values]
    runner = interpreter.Interpreter(
        model_content=_pack(single), experimental_op_resolver_type=litert.KERNELS["optimized"]
    )
    return litert.invoke(runner, [values[index] for index in graph.inputs])


def _op_name(model: Any, op: Any) -> str:
    code = model.operatorCodes[op.opcodeIndex]
    custom: bytes = code.customCode or b""
    return custom.decode() or _OP_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]


def infer(job: Job, soc: str, qnn: Any) -> tuple[list[Array], list[str]]:
    """The outputs, and the operators that were left to the CPU."""
    compiled = _compile(job, soc, qnn)
    model = schema.ModelT.InitFromPackedBuf(compiled, 0)
    graph, on_cpu = model.subgraphs[0], []
    if not any(_op_name(model, op) == "DISPATCH_OP" for op in graph.operators):
        raise Error(f"LiteRT compiles no layer of this model for {soc}")
    values = dict(zip(map(int, graph.inputs), job.inputs, strict=True))
    for op in graph.operators:
        if (name := _op_name(model, op)) == "DISPATCH_OP":
            results = _run_partition(compiled, graph, op, values, qnn)
        else:
            results = _run_on_cpu(model, op, values)
            index = graph.tensors[op.outputs[0]].name.decode().removeprefix("tensor")
            on_cpu.append(f"{name} (tensor {index})")
        values.update(zip(map(int, op.outputs), results, strict=True))
    return [values[index] for index in graph.outputs], on_cpu
