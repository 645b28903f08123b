"""The runtimes that can be captured. Each has a module in runtimes/ with `run(job) -> Result`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .ports import ONNX, TFLITE, ModelFile

Array = NDArray[Any]


@dataclass(frozen=True)
class Backend:
    module: str
    kinds: tuple[str, ...]
    settings: tuple[str, ...]  # the flags that it takes, of those that depend on the back end
    install: str
    traces: bool = False  # it reads layers out of the model as it is, so exposing changes nothing


def _extra(name: str, packages: str) -> str:
    return f'pip install {packages} (nnref\'s extra "{name}")'


_LITERT = _extra("litert", "ai-edge-litert")
BACKENDS = {
    "litert": Backend("litert", (TFLITE,), ("kernels", "delegate", "option"), _LITERT),
    "litert-compiled": Backend("litert_compiled", (TFLITE,), ("accelerator", "option"), _LITERT),
    "htp": Backend(
        "htp",
        (TFLITE, ONNX),
        ("soc", "option"),
        _extra("htp", "onnxruntime-qnn onnx ai-edge-litert==2.2.0"),
    ),
    "onnxruntime": Backend(
        "ort", (ONNX,), ("provider", "option"), _extra("onnxruntime", "onnxruntime")
    ),
    "openvino": Backend(
        "openvino", (TFLITE, ONNX), ("device", "option"), _extra("openvino", "openvino")
    ),
    "armnn": Backend(
        "armnn",
        (TFLITE,),
        ("device",),
        "apt install python3-pyarmnn libarmnn-cpuref-backend22, and give --python /usr/bin/python3",
    ),
    "hls4ml": Backend("hls", (ONNX,), ("option",), _extra("hls4ml", "hls4ml onnx"), traces=True),
    "tflite-micro": Backend("micro", (TFLITE,), (), _extra("tflite-micro", "tflite-micro")),
}


@dataclass(frozen=True)
class Job:
    model: ModelFile
    inputs: list[Array]  # in the model's order
    settings: dict[str, str]
    options: dict[str, str]
    scratch: Path
    kept: dict[str, Any] | None = None  # in a generation: what lasts from step to step


@dataclass(frozen=True)
class Result:
    outputs: Sequence[Array | None]  # in the model's order; None if it was fused away
    description: str
    on_cpu: list[str] = field(default_factory=list)  # what the accelerator did not run
