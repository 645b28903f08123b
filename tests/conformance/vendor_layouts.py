"""Rewrites the fault benchmark into each vendor's layout. Every case must get the answer that it
gets in nnref's own.

usage: vendor_layouts.py NNREF CASES [LAYOUT...]
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from fault_bench import Answer, read_cases, summary, tally
from fault_kinds import Model

QNN_TYPES = {
    "float32": ("FLOAT_32", 0x232),
    "float16": ("FLOAT_16", 0x216),
    "uint8": ("UFIXED_POINT_8", 0x408),
    "int32": ("INT_32", 0x032),
}
LONGEST_NAME = 240


@dataclass
class Case:
    model: Model
    values: dict[int, np.ndarray]
    precision: str
    folder: Path
    mapped: list[dict] = field(default_factory=list)

    def name(self, t):
        return (self.model.tensors[t].name or b"").decode()

    def computed(self):
        return [t for t in self.values if t not in self.model.inputs]

    def real(self, t):
        scale, zero = self.model.quant(t)
        if scale is None:
            return self.values[t].astype(np.float32)
        return (self.values[t].astype(np.float32) - zero) * np.float32(scale[0])

    def stored(self, t):
        """In float16 if that is what the back end computed in."""
        value = self.values[t]
        narrows = self.precision == "f16" and value.dtype == np.float32
        return value.astype(np.float16) if narrows else value

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data.tobytes())

    def stems(self, spell):
        """Where two names are spelled alike, a user has to rename the files and give a map."""
        stems = {t: spell(self.name(t)) for t in self.values}
        uses = Counter(re.sub(r"[\W_]+", "_", stem) for stem in stems.values())
        for t, stem in stems.items():
            if not stem or uses[re.sub(r"[\W_]+", "_", stem)] > 1:
                stems[t] = f"renamed{t}"
                self.mapped += [
                    {"index": t, "file": f"renamed{t}{end}.raw"} for end in ("", "_native")
                ]
        return stems

    def input_flags(self):
        flags = []
        for k, t in enumerate(self.model.inputs):
            np.save(self.folder / f"fed{k}.npy", self.values[t])
            flags += ["-i", self.folder / f"fed{k}.npy"]
        return flags


def mangled(name):
    return re.sub(r"^(?=\d)", "_", re.sub(r"\W+", "_", name, flags=re.ASCII))[:LONGEST_NAME]


def nchw(value):
    return value.transpose(0, 3, 1, 2) if value.ndim == 4 else value


def unsigned(value):
    return value.view(np.uint8) ^ 0x80 if value.dtype == np.int8 else value


def write_qnn_records(case, stems):
    lines = ["graphs:", "  - graph_name: model", "    output_tensors:"]
    tensors = {}
    for t in case.computed():
        value = unsigned(case.stored(t))
        kind, code = QNN_TYPES[value.dtype.name]
        lines += [
            f"    - tensor_name: {stems[t]}",
            f"      datatype: QNN_DATATYPE_{kind}",
            f"      dimensions: {list(value.shape)}",
        ]
        scale, zero = case.model.quant(t)
        offset = -zero - 128 * (case.values[t].dtype == np.int8)
        encoding = {"scale": 0.0 if scale is None else scale[0], "offset": offset}
        tensors[stems[t]] = {
            "data_type": code,
            "dims": value.shape,
            "quant_params": {"scale_offset": encoding},
        }
    case.write("out/execution_metadata.yaml", "\n".join(lines) + "\n")
    case.write("out/model_net.json", json.dumps({"graph": {"tensors": tensors}}))


def qnn(case):
    stems = case.stems(mangled)
    write_qnn_records(case, stems)
    for t in case.computed():
        value = case.real(t)
        if case.precision == "f16":  # as HTP widens it
            value = np.where(value != 0, (value.view(np.uint32) | 1).view(np.float32), value)
        case.write(f"out/Result_0/{stems[t]}.raw", value)
    return [case.folder / "out", *case.input_flags()]


def qnn_native(case):
    stems = case.stems(mangled)
    write_qnn_records(case, stems)
    for t in case.computed():
        value = unsigned(case.stored(t))
        case.write(
            f"out/Result_0/{stems[t]}{'' if value.dtype == np.float32 else '_native'}.raw", value
        )
    return [case.folder / "out", *case.input_flags()]


def snpe(case):
    stems = case.stems(lambda name: name[:LONGEST_NAME].strip("/"))
    for t in case.computed():
        case.write(f"out/Result_0/{stems[t]}.raw", case.real(t))
    return [case.folder / "out", *case.input_flags()]


def litert(case):
    for number, t in enumerate(case.computed()):
        if t in case.model.outputs:
            case.write(f"out/out{case.model.outputs.index(t)}.bin", case.values[t])
            continue
        scale, zero = case.model.quant(t)
        stem = f"out/dumped_tensors/{number}_litert_{t}_dump"
        case.write(f"{stem}.raw", case.values[t])
        case.write(f"{stem}.csv", f"{0 if scale is None else scale[0]:g},{zero}\n")
    return [case.folder / "out", *case.input_flags()]


def mediatek(case):
    for k, t in enumerate(case.computed()):
        value = np.atleast_1d(case.stored(t))
        gap = -value.shape[-1] % (16 // value.itemsize)
        padding = [(0, 0)] * (value.ndim - 1) + [(0, gap)]
        case.write(f"out/output_{k}.bin", np.pad(value, padding, constant_values=85))
        case.mapped.append({"index": t, "file": f"out{k}.bin"})
    flags = ["--precision", "f16"] if case.precision == "f16" else []
    return [case.folder / "out", *case.input_flags(), *flags]


def rknn(case):
    stems = case.stems(lambda name: name if len(name) <= 123 else name[:123] + "__0")
    fused = {
        int(op.outputs[0])
        for op in case.model.ops
        if getattr(op.builtinOptions, "fusedActivationFunction", 0)
    }
    rows = []
    for t, layer in stems.items():
        value = nchw(case.real(t))
        if t in fused and not layer.startswith("renamed"):
            rows += [(layer, value - 1), (f"Relu__{t}:0", value)]
        else:
            rows.append((layer, value))
    lines = ["layer_name    file_name", "-" * 40]
    (case.folder / "out/runtime/npy").mkdir(parents=True)
    for layer, value in rows:
        stem = re.sub(r"[/.:; ]", "_", layer)
        lines.append(f"{layer:130} {stem}.txt")
        np.save(case.folder / f"out/runtime/npy/{stem}.npy", np.ascontiguousarray(value))
    case.write("out/map_name_to_file.txt", "\n".join(lines) + "\n")
    return [case.folder / "out"]


def bare(case):
    """Nothing but the values says that these are NCHW and uint8."""
    for t, stem in case.stems(mangled).items():
        case.write(f"out/{stem}.bin", unsigned(nchw(case.values[t])))
    return [case.folder / "out"]


def npz(case):
    stems = case.stems(str)
    np.savez(case.folder / "out.npz", **{stem: nchw(case.real(t)) for t, stem in stems.items()})
    return [case.folder / "out.npz"]


LAYOUTS = {f.__name__: f for f in (qnn, qnn_native, snpe, litert, mediatek, rknn, bare, npz)}


def ask(nnref, model, arguments):
    command = [nnref, "diff", model.path, *arguments, "--json", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return Answer(False, trouble=done.stderr.strip())
    report = json.loads(done.stdout)
    fault = report["first_fault"] or {}
    return Answer(report["verdict"] != "pass", fault.get("op"), fault.get("cause"))


def ask_rewritten(nnref, model, values, precision, layout):
    with tempfile.TemporaryDirectory() as folder:
        case = Case(model, values, precision, Path(folder))
        arguments = LAYOUTS[layout](case)
        if case.mapped:
            case.write("map.json", json.dumps({"format": 1, "outputs": case.mapped}))
            arguments += ["--map", case.folder / "map.json"]
        answer = ask(nnref, model, arguments)
        # A last axis of a few floats fills 16 bytes in either width, so the user has to say which.
        if layout == "mediatek" and "give either --padding last:16 or" in (answer.trouble or ""):
            print(f"{model.path.stem}: mediatek needs --padding last:16")
            return ask(nnref, model, [*arguments, "--padding", "last:16"])
        return answer


def main(nnref, root, *layouts):
    cases = read_cases(Path(root))
    models = {path: Model(Path(root, path)) for path in {case["model"] for case in cases}}
    answers = {layout: [] for layout in ("nnref", *(layouts or LAYOUTS))}
    differing = 0
    for case in cases:
        model, source = models[case["model"]], Path(root, case["dump"])
        manifest = json.loads((source / "manifest.json").read_text())
        values = {t["index"]: np.load(source / t["file"]) for t in manifest["tensors"]}
        own = ask(nnref, model, [source])
        answers["nnref"].append(own)
        for layout in layouts or LAYOUTS:
            answer = ask_rewritten(nnref, model, values, case["precision"], layout)
            answers[layout].append(answer)
            if answer != own:
                differing += 1
                print(
                    case["dump"],
                    model.path.stem,
                    case["precision"],
                    layout,
                    answer,
                    "for",
                    own[:3],
                    flush=True,
                )
    for layout, given in answers.items():
        print(f"{layout:10}", summary(tally(cases, given)))
    print(f"{differing} answers differ from those in nnref's own layout")
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
