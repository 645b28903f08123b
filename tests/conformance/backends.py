"""Captures models on real runtimes, and holds nnref diff to each one's known verdict.

backends.py CAPTURES PATTERN. backends.sh sets the environment. docs/capture.md explains each fault.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nnref

SHARED = Path(os.environ["SHARED"])
NNREF = Path(os.environ["NNREF_BUILD"]) / "nnref"
TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


def picture(name, *flags):
    return ["-i", SHARED / "models" / "inputs" / f"{name}.png", *flags]


def published(name, inputs, folder="models"):
    return name, (SHARED / folder / f"{name}.tflite", inputs)


def zoo(name, folder, inputs=None):
    inputs = inputs or ["-i", SHARED / "onnx" / folder / "test_data_set_0" / "input_0.pb"]
    return name, (SHARED / "onnx" / folder / "model.onnx", inputs)


def quark(form):
    folder = SHARED / "onnx" / "resnet8-quark"
    return f"quark_{form}", (folder / f"resnet8_{form}.onnx", ["-i", folder / "input.npy"])


def uint16(name):
    model = Path(os.environ["UINT16_MODELS"]) / f"{name}.onnx"
    return f"{name}_uint16", (model, ["-i", model.with_suffix(".npy")])


SIGNED = ("mnist", "resnet8", "super_resolution", "mobile", "mobile_by_channel", "transformer")
UINT16 = dict(map(uint16, SIGNED))
UINT16_UNSIGNED = dict(uint16(f"{n}_unsigned_weights") for n in ("mnist", "resnet8", "transformer"))


def own(name):
    return name, (TESTDATA / f"{name}.tflite", ["-i", TESTDATA / "images" / "4.png"])


MODELS = dict(
    [
        own("digits_relu6_int8"),
        own("digits_rescale_int8"),
        published("resnet8_int8", picture("cat_32")),
        published("resnet8_f32", picture("cat_32", "--range=0,255")),
        published("mobilenet_v2_int8", picture("cat_224")),
        published("mobilenet_v2_uint8", picture("cat_224")),
        published("selfie_int8", picture("portrait_128")),
        published("blazeface_int8", picture("portrait_128", "--range=-1,1")),
        published("blazeface_f16", picture("portrait_128", "--range=-1,1")),
        published("blazeface_sparse_f16", picture("portrait_128", "--range=-1,1")),
        published("conformer_f32", ["--random=1"]),
        published("kws_dynamic", ["--random=1"]),
        published("yolox_nano_f16", picture("astronaut_320", "--range=0,255")),
        published("facemesh_int8", picture("face_192")),
        published("facemesh_f16", picture("face_192")),
        published("yolox_nano_int8", picture("astronaut_320")),
        published("yolox_nano_int16x8", picture("astronaut_320", "--range=0,255")),
        published("ssd_mobilenet_v1_uint8", picture("astronaut_320")),
        published("deeplabv3_uint8", picture("astronaut_320")),
        published("lstm_mnist_int8", picture("digit_28")),
        published("svdf_int8", ["--random=1"]),
        published("patchwork_int8", picture("cat_32"), "faults/models"),
        published("patchwork_f32", picture("cat_32"), "faults/models"),
        published("kws_int8", ["--random=1"], "faults/models"),
        published("vww_int8", picture("astronaut_320"), "faults/models"),
        published("mobilenet_v1_025_uint8", picture("cat_224"), "faults/models"),
        zoo("mnist", "mnist-8"),
        zoo("shufflenet", "shufflenet-v2-12-int8"),
        zoo(
            "retinaface",
            "retinaface-int8-qdq",
            picture("astronaut_320", "--bgr", "--mean=104,117,123", "--std=1"),
        ),
        *map(quark, ("f32", "xint8", "a8w8", "a16w8")),
        *UINT16.items(),
        *UINT16_UNSIGNED.items(),
    ]
)


def runtime(backend, environment, *flags, **variables):
    python = os.environ[environment] if environment else sys.executable
    return ["--backend", backend, "--python", python, *flags], variables


# OpenVINO's arithmetic depends on the processor, so it is held to one that every x86-64 host has.
AS_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2"}
LAVAPIPE = os.environ["LAVAPIPE"]
ON_LAVAPIPE = {
    "VK_DRIVER_FILES": f"{LAVAPIPE}/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "LD_LIBRARY_PATH": f"{LAVAPIPE}/lib",
}
RUNTIMES = {
    "litert-reference": runtime("litert", None, "--kernels=reference"),
    "litert-optimized": runtime("litert", None, "--kernels=optimized"),
    "litert-xnnpack": runtime("litert", None),
    "litert-compiled": runtime("litert-compiled", None),
    "litert-half": runtime("litert-compiled", None, "--accelerator=cpu-f16"),
    "litert-gpu": runtime("litert-compiled", None, "--accelerator=gpu", **ON_LAVAPIPE),
    "htp-SM8350": runtime("htp", "HTP_PYTHON", "--soc=SM8350"),
    "htp-SM8650": runtime("htp", "HTP_PYTHON", "--soc=SM8650"),
    "htp-unfolded": runtime("htp", "HTP_PYTHON", "--option=use_fold_relu=false"),
    "htp-singly": runtime("htp", "HTP_PYTHON", "--one-at-a-time"),
    "onnxruntime": runtime("onnxruntime", "HTP_PYTHON", "--option=session.x64quantprecision=1"),
    "onnxruntime-qnn": runtime(
        "onnxruntime", "HTP_PYTHON", "--provider=QNN", "--option=soc_model=57"
    ),
    "openvino": runtime(
        "openvino", "RUNTIMES_PYTHON", "--option=INFERENCE_PRECISION_HINT=f32", **AS_AVX2
    ),
    "armnn": runtime("armnn", "ARMNN_PYTHON"),
    "tflite-micro": runtime("tflite-micro", "RUNTIMES_PYTHON"),
}

# A verdict, or the causes of all faults, or "refused: " and the reason.
NARROWED, NO_STATE = "weights-narrowed", "refused: Variable tensors"
NOT_LOADED = "refused: was not selected by that EP"
ON_HTP = {
    "digits_relu6_int8": "activation-dropped",
    "digits_rescale_int8": "pass",
    "patchwork_int8": "activation-dropped",
    "resnet8_int8": "pass",
    "kws_int8": "pass",
    "vww_int8": "pass",
    "selfie_int8": "pass",
    "blazeface_int8": "pass",
    "facemesh_int8": "pass",
    "mobilenet_v2_int8": "pass",
    "yolox_nano_int8": "pass",
    "mobilenet_v1_025_uint8": NARROWED,
    "mobilenet_v2_uint8": NARROWED,
    "ssd_mobilenet_v1_uint8": f"activation-dropped {NARROWED}",
    "deeplabv3_uint8": NARROWED,
    "lstm_mnist_int8": NO_STATE,
    "svdf_int8": NO_STATE,
    "quark_xint8": "pass",
    "quark_a8w8": "signedness",
    "quark_a16w8": NOT_LOADED,
    "shufflenet": NOT_LOADED,
    "yolox_nano_int16x8": "pass",
    **dict.fromkeys(UINT16, "pass"),
    **dict.fromkeys(UINT16_UNSIGNED, NARROWED),
}


def passing(*names):
    return dict.fromkeys(names, "pass")


IN_FLOAT16 = ("blazeface_f16", "facemesh_f16", "yolox_nano_f16")
EXPECTED = {
    "litert-reference": passing("resnet8_int8", "resnet8_f32", "lstm_mnist_int8"),
    "litert-optimized": passing("resnet8_int8", "resnet8_f32", "kws_int8"),
    "litert-xnnpack": passing("resnet8_int8", "blazeface_f16", "kws_int8"),
    "litert-compiled": passing("resnet8_int8", "resnet8_f32", "blazeface_int8"),
    "litert-half": passing(*IN_FLOAT16, "resnet8_f32", "conformer_f32", "patchwork_f32")
    | passing(
        "blazeface_sparse_f16", "kws_dynamic", "blazeface_int8", "facemesh_int8", "resnet8_int8"
    ),
    "litert-gpu": passing(*IN_FLOAT16, "blazeface_int8", "facemesh_int8", "yolox_nano_int8")
    | passing("mobilenet_v2_int8", "mobilenet_v2_uint8", "patchwork_int8", "kws_int8")
    | dict.fromkeys(("resnet8_f32", "patchwork_f32", "kws_dynamic"), "rounding-truncated")
    | {"resnet8_int8": "wrong-parameter", "selfie_int8": "incomplete"},
    "armnn": passing("resnet8_int8", "resnet8_f32", "mobilenet_v1_025_uint8"),
    "tflite-micro": passing("resnet8_int8", "resnet8_f32", "svdf_int8", "vww_int8"),
    "openvino": passing("resnet8_f32", "mobilenet_v1_025_uint8", "mnist")
    | {"resnet8_int8": "pair-saturation"},
    "onnxruntime": passing("mnist", "quark_xint8", "quark_a16w8", "shufflenet"),
    "onnxruntime-qnn": {"quark_a8w8": "signedness"},
    "htp-unfolded": passing("digits_relu6_int8", "patchwork_int8"),
    "htp-singly": {"digits_relu6_int8": "activation-dropped"},
    "htp-SM8350": ON_HTP | {"quark_a8w8": "signedness unknown", "retinaface": "unknown"},
    "htp-SM8650": ON_HTP
    | {"retinaface": "offset"}
    | passing("blazeface_f16", "facemesh_f16", "patchwork_f32", "mnist"),
}


def capture(dump, runtime_name, model_name):
    """Why the runtime refused the model, if it did."""
    (model, inputs), (flags, variables) = MODELS[model_name], RUNTIMES[runtime_name]
    if not dump.exists():
        command = [sys.executable, "-m", "nnref.capture", model, *flags, *inputs, "-o", dump]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        if done.returncode:
            return done.stderr.strip().rpartition("\n")[2]
    return None


def outcome(dump, runtime_name, model_name):
    """What to compare with the expectation, and a line for the reader."""
    if (reason := capture(dump, runtime_name, model_name)) is not None:
        return f"refused: {reason}", ""
    report = nnref.diff(MODELS[model_name][0], dump)
    causes = Counter(fault.cause for fault in report.faults)
    details = [f"{report['coverage']['checked']} layers", f"arithmetic {report['arithmetic']}"]
    details += [f"{count} {cause}" for cause, count in causes.items()]
    return " ".join(sorted(causes)) or report.verdict, ", ".join(details)


def holds_when_spoiled(dump, model_name):
    """Whether no layer is called sound once its tensor is far off."""
    size = sum(file.stat().st_size for file in dump.iterdir())
    command = [
        sys.executable,
        SHARED / "tools" / "spoil_dump.py",
        NNREF,
        MODELS[model_name][0],
        dump,
    ]
    layers = int(os.environ.get("SPOILED_LAYERS", "3" if size > 2**20 else "20"))
    for count in (layers, 4 * layers) if layers else ():
        done = subprocess.run([*command, f"--layers={count}"], stdout=subprocess.PIPE, text=True)
        print(done.stdout, end="", flush=True)
        if not done.stdout.startswith("0 of 0 "):  # or else it drew only faulty layers
            return done.returncode == 0
    return layers == 0


def agrees(got, expected):
    if expected.startswith("refused: "):
        return got.startswith("refused: ") and expected.removeprefix("refused: ") in got
    return got == expected


def main():
    captures, pattern, counts = Path(sys.argv[1]), sys.argv[2], Counter()
    for runtime_name, models in EXPECTED.items():
        for model_name, expected in models.items():
            if not re.search(pattern, name := f"{runtime_name}.{model_name}"):
                continue
            try:
                got, details = outcome(captures / name, runtime_name, model_name)
            except nnref.Error as error:
                got, details = "trouble", str(error)
            is_right = agrees(got, expected)
            remark = "" if is_right else f"  WRONG: expected {expected}"
            print(f"{name}: {got} ({details}){remark}", flush=True)
            if is_right and (captures / name).exists():
                is_right = holds_when_spoiled(captures / name, model_name)
            counts[is_right] += 1
    print(f"{counts[True]} captures as expected, {counts[False]} not")
    return int(counts[False] > 0 or counts[True] == 0)


if __name__ == "__main__":
    sys.exit(main())
