"""ONNX Runtime, with any execution provider."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import onnxruntime as ort

from ..._errors import Error
from ..backends import Array, Job, Result

CPU, QNN = "CPUExecutionProvider", "QNNExecutionProvider"
_SUFFIX = "ExecutionProvider"
_ERRORS_ONLY = 3


def register_qnn() -> Any:
    """Qualcomm's provider comes as a plugin, in the package that this returns."""
    import onnxruntime_qnn

    if not any(device.ep_name == QNN for device in ort.get_ep_devices()):
        ort.register_execution_provider_library(QNN, onnxruntime_qnn.get_library_path())
    return onnxruntime_qnn


def open_session(model: str | bytes, settings: Any, provider: str, options: dict[str, str]) -> Any:
    """Options that start with `session.` or `ep.` are the session's, and others the provider's."""
    own = {key: text for key, text in options.items() if not key.startswith(("session.", "ep."))}
    for key in options.keys() - own.keys():
        settings.add_session_config_entry(key, options[key])
    settings.log_severity_level = _ERRORS_ONLY
    devices = [d for d in getattr(ort, "get_ep_devices", list)() if d.ep_name == provider]
    # Without enable_fallback=False, a provider that fails is replaced by the CPU.
    if provider == QNN and devices:
        settings.add_provider_for_devices(devices, own)
        session = ort.InferenceSession(model, settings, enable_fallback=False)
    else:
        session = ort.InferenceSession(model, settings, [(provider, own)], enable_fallback=False)
    session.disable_fallback()
    return session


def _nodes_on_cpu(profile: Path) -> list[str]:
    events = json.loads(profile.read_text(encoding="utf-8", errors="replace"), strict=False)
    return [
        f"{event['args']['op_name']} ({event['name'].removesuffix('_kernel_time')})"
        for event in events
        if event.get("args", {}).get("provider") == CPU
    ]


def infer(job: Job, provider: str, options: dict[str, str]) -> tuple[list[Array], list[str]]:
    """The outputs, and the nodes that were left to the CPU."""
    feeds = {port.name: x for port, x in zip(job.model.inputs, job.inputs, strict=True)}
    names = [port.name for port in job.model.outputs]
    if job.kept:
        return job.kept["session"].run(names, feeds), job.kept["on_cpu"]
    settings = ort.SessionOptions()
    for port, values in zip(job.model.inputs, job.inputs, strict=True):
        # NPUs take only fixed shapes, but a generation's change from step to step.
        for axis, size in zip(port.shape or (), values.shape, strict=False):
            if isinstance(axis, str) and axis and job.kept is None:
                settings.add_free_dimension_override_by_name(axis, size)
    settings.enable_profiling = provider != CPU
    settings.profile_file_prefix = str(job.scratch / "profile")
    session = open_session(str(job.model.path), settings, provider, options)
    outputs = session.run(names, feeds)
    on_cpu = [] if provider == CPU else _nodes_on_cpu(Path(session.end_profiling()))
    if job.kept is not None:
        job.kept.update(session=session, on_cpu=on_cpu)
    return outputs, on_cpu


def run(job: Job) -> Result:
    name, options = job.settings.get("provider", "CPU").removesuffix(_SUFFIX), job.options
    known = {each.removesuffix(_SUFFIX).lower(): each for each in ort.get_available_providers()}
    provider = known.get(name.lower())
    if provider is None and name.lower() == "qnn":
        try:
            provider, library = QNN, register_qnn().get_qnn_htp_path()
        except ModuleNotFoundError as error:
            raise Error("the provider QNN is missing: pip install onnxruntime-qnn") from error
        if "backend_type" not in options:
            options = {"backend_path": library, **options}
    if provider is None:
        raise Error(
            f'this ONNX Runtime has no provider "{name}", only {", ".join(known.values())}; '
            "install the vendor's build of onnxruntime, or name its environment with --python"
        )
    outputs, on_cpu = infer(job, provider, options)
    return Result(outputs, f"ONNX Runtime {ort.__version__}, {provider}", on_cpu)
