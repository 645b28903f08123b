"""windows.py SHARED SCRATCH: nnref.exe must print and write what nnref does."""

import json
import sys
from pathlib import Path

from both import differences

DUMPS = {
    "armnn-resnet8_int8": "models/resnet8_int8.tflite",
    "openvino-resnet8_int8": "models/resnet8_int8.tflite",
    "qnn-htp-resnet8_int8": "models/resnet8_int8.tflite",
    "qnn-htp-patchwork_int8": "faults/models/patchwork_int8.tflite",
    "rknn-resnet8_f32": "models/resnet8_f32.tflite",
}


def trials(shared, empty):
    for case in json.loads((shared / "cases/cases.json").read_text()):
        commands = [*case.get("before", []), [*case["args"], "--json"]]
        yield "cases", case["name"], shared / "cases" / case["name"], commands
    for dump, model in DUMPS.items():
        yield "dumps", dump, shared / "dumps" / dump, [["diff", shared / model, ".", "--json"]]
    for model in sorted(shared.glob("models/*.tflite")) + sorted(shared.glob("models/*.onnx")):
        yield "models", model.name, empty, [["run", model, "--random", "1", "--dump", "dump"]]


def main():
    shared, scratch = (Path(word).resolve() for word in sys.argv[1:])
    (scratch / "empty").mkdir()
    same = {}
    for kind, name, source, commands in trials(shared, scratch / "empty"):
        differing, status = differences(source, scratch / "work", *commands)
        if status == 2 and kind != "cases":
            differing.append("it does not run on Linux")
        if differing:
            print(f"FAIL {name}: {', '.join(differing[:4])}")
        same.setdefault(kind, []).append(not differing)
    print("as on Linux:", ", ".join(f"{kind} {sum(s)}/{len(s)}" for kind, s in same.items()))
    return not all(map(all, same.values()))


if __name__ == "__main__":
    sys.exit(main())
