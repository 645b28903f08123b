"""Qualcomm's emulation of its HTP on the host, which the package onnxruntime-qnn bundles."""

from __future__ import annotations

from ..._errors import Error
from ..backends import Job, Result
from ..ports import TFLITE
from . import ort

# Qnn_SocModel_t, by which ONNX Runtime names a SoC.
# fmt: off
_SOC_NUMBERS = {
    "SM8350": 30, "SM8450": 36, "SA8295": 39, "SM8475": 42, "SM8550": 43, "SA8255": 52,
    "SM8650": 57, "SC8380XP": 60, "SM8750": 69, "SM8850": 87, "SC8480XP": 88,
}
# fmt: on


def _soc_number(soc: str) -> str:
    if not soc.isdecimal() and soc not in _SOC_NUMBERS:
        raise Error(f'--soc takes {", ".join(_SOC_NUMBERS)} or QNN\'s number; not "{soc}"')
    return str(_SOC_NUMBERS.get(soc, soc))


def run(job: Job) -> Result:
    soc, qnn = job.settings.get("soc", "SM8650").upper(), ort.register_qnn()
    description = f"QNN {qnn.build_and_package_info.qnn_version} HTP host emulation, {soc}"
    if job.model.kind == TFLITE:
        from . import htp_tflite

        outputs, on_cpu = htp_tflite.infer(job, soc, qnn)
        return Result(outputs, f"{description}, compiled by {htp_tflite.COMPILER}", on_cpu)
    options = {
        "backend_path": qnn.get_qnn_htp_path(),
        "soc_model": _soc_number(soc),
        "offload_graph_io_quantization": "0",
        **job.options,
    }
    outputs, on_cpu = ort.infer(job, ort.QNN, options)
    return Result(outputs, f"{description}, compiled by ONNX Runtime", on_cpu)
