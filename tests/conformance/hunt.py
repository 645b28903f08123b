"""nnref hunt on mock devices with known bugs, and on sound ones.

usage: hunt.py WORK_FOLDER [PATTERN]. With QUICK set, a few of the cases.
"""

import json
import os
import re
import sys
from pathlib import Path

import hunt_devices as devices
import nnref
import numpy as np
from hunt_devices import Fusing
from nnref import _native
from onnx import numpy_helper

SHARED, WORK = Path(os.environ["SHARED"]), Path(sys.argv[1])
QUARK = SHARED / "onnx/resnet8-quark"
CAT = {"inputs": SHARED / "models/inputs/cat_32.png", "range": (0, 255)}
MODELS = {
    "int8": (SHARED / "models/resnet8_int8.tflite", CAT),
    "f32": (SHARED / "models/resnet8_f32.tflite", CAT),
    "onnx": (QUARK / "resnet8_f32.onnx", {"inputs": QUARK / "input.npy"}),
    "qdq": (QUARK / "resnet8_a8w8.onnx", {"inputs": QUARK / "input.npy"}),
}
MOST_LAYERS, MOST_RUNS = 3, 25
DROPPED = "activation-dropped"

# The model, the device, the cause, and whether CI runs it.
FUSION_BUGS = [
    ("int8", Fusing("CONV_2D", "ADD", "drop_bias"), "bias-dropped", True),
    ("int8", Fusing("CONV_2D", "ADD", "use_one_scale"), "per-channel-as-per-tensor", False),
    ("int8", Fusing("CONV_2D", "ADD", "shift_zero_point", True), "zero-point", False),
    ("int8", Fusing("CONV_2D", "CONV_2D", "transpose_weights", True), "weights-transposed", False),
    ("int8", Fusing("ADD", "CONV_2D", "drop_bias", True), "bias-dropped", False),
    ("int8", Fusing("RESHAPE", "FULLY_CONNECTED", "drop_bias", True), "bias-dropped", False),
    ("int8", Fusing("FULLY_CONNECTED", "SOFTMAX", "halve_beta", True), "wrong-parameter", False),
    ("int8", Fusing("CONV_2D", "ADD", "drop_bias", False, True), "bias-dropped", False),
    ("f32", Fusing("CONV_2D", "ADD", "drop_activation", True), DROPPED, False),
    ("f32", Fusing("CONV_2D", "CONV_2D", "drop_activation"), DROPPED, False),
    ("f32", Fusing("ADD", "AVERAGE_POOL_2D", "drop_activation"), DROPPED, False),
    ("f32", Fusing("ADD", "AVERAGE_POOL_2D", "drop_activation", False, True), DROPPED, False),
    ("onnx", Fusing("Conv", "Relu", "drop_activation", True), DROPPED, True),
    ("onnx", Fusing("Add", "Relu", "drop_activation", True), DROPPED, False),
    ("onnx", Fusing("Conv", "Add", "drop_bias"), "bias-dropped", False),
    ("onnx", Fusing("Conv", "Relu", "drop_bias"), "bias-dropped", False),
    ("onnx", Fusing("Relu", "Conv", "transpose_weights", True), "weights-transposed", False),
    ("onnx", Fusing("Gemm", "Softmax", "drop_bias"), "bias-dropped", False),
    ("onnx", Fusing("Relu", "Conv", "transpose_weights", True, True), "weights-transposed", False),
    ("qdq", Fusing("Conv", "Add", "drop_bias"), "bias-dropped", False),
    ("qdq", Fusing("Relu", "Conv", "transpose_weights", True), "weights-transposed", False),
    ("qdq", Fusing("Conv", "Add", "drop_bias", False, True), "bias-dropped", False),
]  # fmt: skip


def hunt(name, model, device, **options):
    return nnref.hunt(model, device, output=WORK / re.sub(r"\W+", "-", name), threads=1, **options)


def ticket_holds(report, device):
    """The device gives the ticket's actual outputs, and a sound one something else."""
    folder = report.model.parent
    ports = json.loads((folder / "extract.json").read_text())
    inputs = [np.load(folder / port["file"]) for port in ports["inputs"]]
    expected, actual = np.load(folder / "expected0.npy"), np.load(folder / "actual0.npy")
    right = devices.sound(report.model, inputs)[0].astype(np.float64)
    is_nearer = np.abs(expected - right).sum() < np.abs(actual - right).sum() / 10
    return is_nearer and np.array_equal(device(report.model, inputs)[0], actual)


def describe(report):
    fault = report["worst_fault"]
    found = f"ops {list(report.ops)}, {fault['cause']}" if fault else report.verdict
    return f"{found}, {report.runs} runs"


def fusion_case(name, kind, device, cause):
    model, options = MODELS[kind]
    report = hunt(name, model, device, **options)
    is_right = report.verdict == "fail" and report["worst_fault"]["cause"] == cause
    is_small = len(report.ops) <= MOST_LAYERS and report.runs <= MOST_RUNS
    return is_right and is_small and ticket_holds(report, device), describe(report)


def sound_case(name, kind, device):
    model, options = MODELS[kind]
    report = hunt(name, model, device, generate=True, **options)
    return report.passed, describe(report)


def generated_case(name, model, options, device, cause, words):
    """It passes on the picture, and fails on what is generated."""
    before = hunt(name, model, device, **options)
    report = hunt(name, model, device, generate=True, **options)
    fault = report["worst_fault"] or {"cause": None}
    is_right = fault["cause"] == cause and words in fault["evidence"] and len(report.ops) == 1
    return before.passed and is_right, f"on the picture {before.verdict}; {describe(report)}"


def with_accumulator(bits, overflow):
    path = WORK / f"{bits}-{overflow}.json"
    path.write_text(json.dumps({"integer": {"accumulator_bits": bits, "overflow": overflow}}))
    return [_native.find("nnref"), "runner", "--threads=1", f"--profile={path}"]


def with_relu6():
    """ResNet-8 with a RELU6 in the one layer whose RELU stays below 6 on the picture."""
    model = devices.Tflite(MODELS["f32"][0])
    model.layers[8].builtinOptions.fusedActivationFunction = 3
    (WORK / "relu6.tflite").write_bytes(model.content())
    return WORK / "relu6.tflite"


def with_clip():
    """The same as a Clip of its own."""
    model = devices.Onnx(MODELS["onnx"][0])
    for name, bound in (("low", 0), ("high", 6)):
        model.graph.initializer.append(numpy_helper.from_array(np.array(bound, np.float32), name))
        model.layers[14].input.append(name)
    model.layers[14].op_type = "Clip"
    (WORK / "clip.onnx").write_bytes(model.model.SerializeToString())
    return WORK / "clip.onnx"


def cases():
    for kind, device, cause, is_quick in FUSION_BUGS:
        name = f"{kind} {device.first}+{device.second} {device.bug}"
        name += ", with one output" if device.needs_one_output else ""
        yield name, is_quick, fusion_case, (kind, device, cause)
    for kind in MODELS:
        yield f"{kind} sound", False, sound_case, (kind, devices.sound)
    for kind, widths in (("int8", (20, 21)), ("qdq", (20,))):
        for bits in widths:
            for overflow, cause in (("wrap", "wrapped"), ("saturate", "saturated")):
                case = (*MODELS[kind], with_accumulator(bits, overflow), f"accumulator-{cause}")
                is_quick = (kind, bits, overflow) == ("int8", 20, "wrap")
                yield (
                    f"{kind} {bits} bits {overflow}",
                    is_quick,
                    generated_case,
                    (*case, f"{bits} bits"),
                )
    clamp = (with_relu6(), CAT, devices.without_upper_clamp, DROPPED, "RELU6")
    yield "f32 without the upper clamp", False, generated_case, clamp
    clip = (with_clip(), MODELS["onnx"][1], devices.without_upper_clamp, DROPPED, "upper bound")
    yield "onnx without the upper clamp", False, generated_case, clip


def main():
    failures = 0
    for name, is_quick, check, arguments in cases():
        if re.search("".join(sys.argv[2:]), name) and (is_quick or not os.environ.get("QUICK")):
            is_right, text = check(name, *arguments)
            failures += not is_right
            print(f"{'ok' if is_right else 'WRONG':6}{name}: {text}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
