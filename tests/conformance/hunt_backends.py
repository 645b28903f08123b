"""nnref hunt on real back ends with known faults. backends.sh sets up their environments.

usage: hunt_backends.py WORK_FOLDER [PATTERN]
"""

import os
import re
import sys
from pathlib import Path

import nnref

SHARED, WORK, LAVAPIPE = Path(os.environ["SHARED"]), Path(sys.argv[1]), os.environ["LAVAPIPE"]
CAPTURE = [sys.executable, "-m", "nnref.capture", "--backend"]
ON_LAVAPIPE = [
    "env",
    f"VK_DRIVER_FILES={LAVAPIPE}/share/vulkan/icd.d/lvp_icd.x86_64.json",
    f"LD_LIBRARY_PATH={LAVAPIPE}/lib",
]
# The model, its input, the runner, and what docs/capture.md lists as its fault.
CASES = {
    "hunt-htp": (
        "testdata/digits_relu6_int8.tflite",
        "testdata/images/4.png",
        [*CAPTURE, "htp", "--python", os.environ["HTP_PYTHON"]],
        ("activation-dropped", "RELU6"),
    ),
    "hunt-gpu": (
        SHARED / "models/resnet8_int8.tflite",
        SHARED / "models/inputs/cat_32.png",
        [*ON_LAVAPIPE, *CAPTURE, "litert-compiled", "--accelerator", "gpu"],
        ("wrong-parameter", "stride"),
    ),
}


def main():
    failures = 0
    for name, (model, picture, runner, (cause, word)) in CASES.items():
        if not re.search("".join(sys.argv[2:]), name):
            continue
        report = nnref.hunt(model, runner, inputs=picture, output=WORK / name)
        fault = report["worst_fault"] or {"cause": None}
        is_right = len(report.ops) == 1 and fault["cause"] == cause and word in fault["evidence"]
        failures += not is_right
        print(f"{'ok' if is_right else 'WRONG':6}{name}: {report.runs} runs; {report['summary']}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
