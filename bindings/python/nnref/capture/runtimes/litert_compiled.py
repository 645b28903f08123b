"""LiteRT's CompiledModel, by which a device's GPU and its Qualcomm or MediaTek NPU are reached."""

from __future__ import annotations

import dataclasses
import enum
import math
import typing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ai_edge_litert import compiled_model as litert

from ..._errors import Error
from ..backends import Job, Result
from ..ports import Port

_GROUPS = ("cpu", "gpu", "qualcomm", "intel_openvino")
_CPU_F16 = "cpu-f16"
_XNNPACK_FORCING_FLOAT16 = 1 | 2 | 4  # the delegate's flags QS8, QU8 and FORCE_FP16


def _convert(text: str, hint: Any) -> Any:
    kind = next((kind for kind in typing.get_args(hint) if kind is not type(None)), hint)
    if kind is bool:
        return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return kind[text.upper()]
    if typing.get_origin(kind):
        return [int(word) for word in text.split(",")]
    return kind(text)


def _configure(job: Job, accelerators: Any) -> dict[str, Any]:
    """An option is a field of EnvironmentOptions, or one like qualcomm.use_fold_relu."""
    options = litert.Options(hardware_accelerators=accelerators)
    if job.settings.get("accelerator", "").lower() == _CPU_F16:
        options.cpu_options.xnnpack_flags = _XNNPACK_FORCING_FLOAT16
    paths = {"runtime_path": str(Path(litert.__file__).parent)}
    path_names = [field.name for field in dataclasses.fields(litert.EnvironmentOptions)]
    for key, text in job.options.items():
        group, _, name = key.partition(".")
        if key in path_names:
            paths[key] = text
            continue
        if group not in _GROUPS:
            known = ", ".join([*path_names, *(f"{group}.FIELD" for group in _GROUPS)])
            raise Error(f'there is no option "{key}"; there are {known}')
        fields = getattr(options, f"{group}_options")
        hints = typing.get_type_hints(type(fields))
        if name not in hints:
            raise Error(f'there is no option "{key}"; {group} has {", ".join(hints)}')
        try:
            setattr(fields, name, _convert(text, hints[name]))
        except (KeyError, ValueError) as error:
            raise Error(f'--option {key} cannot be "{text}"') from error
    environment = litert.Environment.create(options=litert.EnvironmentOptions(**paths))
    return {"options": options, "environment": environment}


def _compile(job: Job, name: str) -> tuple[Any, list[str]]:
    """Without the CPU first: once XNNPACK takes the rest, LiteRT calls a model accelerated."""
    wanted, cpu = litert.HardwareAccelerator[name.upper()], litert.HardwareAccelerator.CPU
    path = str(job.model.path)
    try:
        model = litert.CompiledModel.from_file(path, **_configure(job, wanted))
    except RuntimeError:
        if wanted == cpu:
            raise
        model = litert.CompiledModel.from_file(path, **_configure(job, wanted | cpu))
    else:
        if wanted == cpu or model.is_fully_accelerated():
            return model, []
    return model, [f"some or all, as LiteRT cannot run the model on the {name.upper()} alone"]


def _positions(names: list[str], signature: dict[str, int], ports: list[Port]) -> list[int]:
    """For each port, the position of its buffer: buffers come in the signature's order."""
    if not signature:
        return list(range(len(ports)))
    indices: list[int | None] = [signature[name] for name in names]
    return [indices.index(port.index) for port in ports]


def run(job: Job) -> Result:
    name, file = job.settings.get("accelerator", "cpu").lower(), job.model
    if name not in ("cpu", _CPU_F16, "gpu", "npu"):
        raise Error(f'--accelerator takes cpu, {_CPU_F16}, gpu or npu; not "{name}"')
    model, on_cpu = _compile(job, "cpu" if name == _CPU_F16 else name)
    signature = model.get_signature_by_index(0)
    sources, targets = model.create_input_buffers(0), model.create_output_buffers(0)
    order = _positions(signature["inputs"], file.signature_inputs, file.inputs)
    for position, values in zip(order, job.inputs, strict=True):
        shape = sources[position].get_tensor_details()["shape"]
        if tuple(shape) != values.shape:
            raise Error(f"litert-compiled takes the shape {list(shape)}, not {list(values.shape)}")
        sources[position].write(values)
    model.run_by_index(0, sources, targets)

    outputs = []
    order = _positions(signature["outputs"], file.signature_outputs, file.outputs)
    for position, port in zip(order, file.outputs, strict=True):
        shape = targets[position].get_tensor_details()["shape"]
        outputs.append(targets[position].read(math.prod(shape), port.dtype).reshape(shape))
    description = f"LiteRT {version('ai-edge-litert')} CompiledModel, {name.upper()}"
    return Result(outputs, description, on_cpu)
