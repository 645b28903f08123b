"""OpenVINO, on any of its devices."""

from __future__ import annotations

import sys
from typing import Any

from ..._errors import Error
from ..backends import Job, Result
from ..ports import Port

# Importing openvino reports usage through this package, and does without it if it is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

# Its default depends on the processor, and affects quantized models too.
_PRECISION = "INFERENCE_PRECISION_HINT"


def _find(theirs: list[Any], port: Port, position: int) -> int:
    """OpenVINO may reorder ports, and gives one tensor all the names of those that it merged."""
    found = [k for k, each in enumerate(theirs) if port.name in each.get_names()]
    if position in found or (not found and not port.name):
        return position
    if not found:
        raise Error(f'OpenVINO lost the tensor "{port.name}"; try --one-at-a-time')
    return found[0]


def run(job: Job) -> Result:
    device, core = job.settings.get("device", "CPU"), openvino.Core()
    model = core.read_model(job.model.path)
    places = [_find(model.inputs, port, k) for k, port in enumerate(job.model.inputs)]
    feeds = dict(zip(places, job.inputs, strict=True))
    model.reshape({k: openvino.PartialShape(list(values.shape)) for k, values in feeds.items()})
    order = [_find(model.outputs, port, k) for k, port in enumerate(job.model.outputs)]
    compiled = core.compile_model(model, device, job.options)
    results = compiled(feeds)

    used = compiled.get_property("EXECUTION_DEVICES")
    used = used if isinstance(used, str) else ", ".join(used)
    on_cpu = [f"some or all, as it ran on {used}"] if device != "CPU" and "CPU" in used else []
    description = f"OpenVINO {openvino.__version__.partition('-')[0]}, {device}"
    if _PRECISION in compiled.get_property("SUPPORTED_PROPERTIES"):
        description += f", {_PRECISION}={compiled.get_property(_PRECISION).get_type_name()}"
    return Result([results[k] for k in order], description, on_cpu)
