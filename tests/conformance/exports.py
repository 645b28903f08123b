"""Holds nnref against ONNX Runtime on what export_models.py wrote: in float, and as ONNX Runtime's
quantizer writes each model in int8 and with 16-bit activations.

    exports.py NNREF FOLDER SEED [ONLY]

`run` must work, and in float give ONNX Runtime's outputs. ONNX Runtime's dump must pass `diff`,
with its optimizations and without. Once it runs with some weights of one layer negated, `diff`
must blame that layer and no other.
"""

import logging
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnx_dumps import nnref
from onnx_running import distance, run_nnref
from onnxruntime import quantization

MODELS = "hrnet", "vit", "swin", "convnext", "efficientnet", "detr"
ACTIVATIONS = {"int8": quantization.QuantType.QInt8, "16-bit": quantization.QuantType.QUInt16}
FLOAT_TOLERANCE = 1e-4  # of the peak, as for the published models


class Pictures(quantization.CalibrationDataReader):
    def __init__(self, pictures):
        self.left = iter(pictures)

    def get_next(self):
        return next(({"x": picture[None]} for picture in self.left), None)


def model_in(form, folder, name, pictures):
    source, path = folder / f"{name}.onnx", folder / f"{name}_{form}.onnx"
    if form == "float":
        return source
    if not path.exists():
        quantization.quantize_static(
            source,
            path.with_suffix(".part"),
            Pictures(pictures),
            per_channel=True,
            reduce_range=form == "int8",  # or its kernels saturate on processors without VNNI
            activation_type=ACTIVATIONS[form],
        )
        path.with_suffix(".part").rename(path)
    return path


def run(path, x, optimizes=True):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, {"x": x}), strict=True))


def diff_of_dump(path, exposed, x, work, optimizes=True):
    with tempfile.TemporaryDirectory() as dump:
        for position, array in enumerate(run(exposed, x, optimizes).values()):
            array.tofile(Path(dump) / f"out{position}.bin")
        return nnref("diff", path, dump, "--map", work / "all.map.json", "-i", work / "x.npy")


def plant_fault(path, faulty, rng):
    """Returns the number of the node whose weights it changed."""
    model = onnx.load(path)
    nodes, stored = list(model.graph.node), {t.name: t for t in model.graph.initializer}
    behind = {n.output[0]: n.input[0] for n in nodes if n.op_type == "DequantizeLinear"}
    reads = [name for node in nodes for name in node.input]
    weighted = [
        (number, stored[behind.get(node.input[1], node.input[1])])
        for number, node in enumerate(nodes)
        if node.op_type in ("Conv", "Gemm", "MatMul")
        and behind.get(node.input[1], node.input[1]) in stored
        and reads.count(node.input[1]) == 1
    ]
    number, tensor = weighted[rng.integers(len(weighted))]
    weights = numpy_helper.to_array(tensor).copy()
    weights.flat[::16] *= -1
    tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
    onnx.save(model, faulty)
    return number


def summary(report):
    unsound = [
        f"op {layer['op']} {layer['type']} {layer['status']}"
        for layer in report["layers"]
        if layer["status"] in ("fault", "unchecked", "unsupported")
    ]
    return f"{report['verdict']} ({len(unsound)}: {', '.join(unsound[:6])})"


def check(path, form, x, rng, work):
    """Yields what is wrong."""
    np.save(work / "x.npy", x)
    expected = run(path, x)
    actual = run_nnref(sys.argv[1], path, {"x": work / "x.npy"}, expected)
    error = max(distance(actual[name], y) for name, y in expected.items())
    if error > (FLOAT_TOLERANCE if form == "float" else sys.float_info.max):
        yield f"its output is off by {error:.2g} of the peak"

    nnref("expose", path, "-o", work / "all.onnx")
    for optimizes in (False, True):
        sound = diff_of_dump(path, work / "all.onnx", x, work, optimizes)
        if sound["verdict"] != "pass":
            which = "optimized" if optimizes else "plain"
            yield f"ONNX Runtime's {which} dump gets the verdict {summary(sound)}"

    planted = plant_fault(path, work / "changed.onnx", rng)
    nnref("expose", work / "changed.onnx", "-o", work / "faulty.onnx")
    report = diff_of_dump(path, work / "faulty.onnx", x, work)
    if [fault["op"] for fault in report["faults"]] != [planted]:
        yield f"a fault in op {planted} gets the verdict {summary(report)}"
    print(f"{path.name}: {len(sound['layers'])} layers, output within {error:.1g} of its peak")


def main(_nnref, folder, seed, only=""):
    logging.disable(logging.WARNING)
    folder = Path(folder)
    pictures = np.load(folder / "pictures.npy")
    failed = False
    for name, form in ((name, form) for name in MODELS for form in ("float", *ACTIVATIONS)):
        if not re.search(only, f"{name} {form}"):
            continue
        path = model_in(form, folder, name, pictures)
        rng = np.random.default_rng([int(seed), *f"{name} {form}".encode()])
        x = rng.normal(size=pictures[:1].shape).astype(np.float32)
        with tempfile.TemporaryDirectory() as work:
            try:
                problems = list(check(path, form, x, rng, Path(work)))
            except Exception as error:
                problems = [str(error)]
        for problem in problems:
            failed = True
            print(f"FAIL {name} in {form}: {problem}")
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
