"""Runs the published ONNX models.

Outputs must match the published data (with 16 bits, in their top class). Every layer must match
ONNX Runtime, which is given nnref's tensors as that layer's inputs: floats to 1e-4 of the peak, and
integers and bfloat16 but for one step in a few elements, where float32 sums tip a rounding.

usage: onnx_models.py NNREF SHARED
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx_running import call, distance, run_runtime

TOLERANCE = 1e-4
# Float32 resolves a 16-bit step to about 1 in 500, and a sum of hundreds of terms loses more.
MOST_STEPS_MOVED = {1: 0.002, 2: 0.02, 4: 0.002}


def as_numbers(array):
    """Gives bfloat16 as float32."""
    if array.dtype.kind != "V":
        return array
    return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def dump_of(nnref, model, x):
    """Every tensor by its name, and the names of those in bfloat16."""
    with tempfile.TemporaryDirectory() as work:
        np.save(Path(work) / "x.npy", x)
        dump = Path(work) / "dump"
        call(nnref, "run", model, "-i", Path(work) / "x.npy", "--dump", dump)
        entries = json.loads((dump / "manifest.json").read_text())["tensors"]
        arrays = {entry["name"]: np.load(dump / entry["file"]) for entry in entries}
    narrow = {name for name, array in arrays.items() if array.dtype.kind == "V"}
    return {name: as_numbers(array) for name, array in arrays.items()}, narrow


def hold_bfloat16_as_float32(graph, narrow):
    """The runtime's Python interface takes no bfloat16, and it lacks Quark's operators."""
    nodes = []
    for node in graph.node:
        source, result = node.input[:1], node.output[0]
        if result in narrow:
            nodes.append(helper.make_node("Cast", source, [f"{result}#"], to=TensorProto.BFLOAT16))
            node = helper.make_node("Cast", [f"{result}#"], [result], to=TensorProto.FLOAT)
        elif narrow.intersection(source):
            node = helper.make_node("Identity", source, [result])
        nodes.append(node)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, [], graph.initializer))


def cut_at(model, tensors, narrow):
    """Makes each layer's output both an output of the graph and, for its readers, an input."""
    graph = model.graph
    hold_bfloat16_as_float32(graph, narrow)
    for node in graph.node:
        for k, name in enumerate(node.output):
            if name not in tensors:
                continue
            code = helper.np_dtype_to_tensor_dtype(tensors[name].dtype)
            node.output[k] = f"{name}#runtime"
            graph.output.append(helper.make_tensor_value_info(node.output[k], code, None))
            graph.input.append(helper.make_tensor_value_info(name, code, tensors[name].shape))
    return model.SerializeToString()


def steps_apart(actual, expected):
    if actual.dtype.kind != "f":
        return np.abs(actual.astype(int) - expected)
    # Where a sum cancels, float32's own error is many bfloat16 steps.
    error, floor = np.abs(actual - expected), 1e-6 * np.abs(expected).max()
    step = np.maximum(np.spacing(np.abs(expected)) * 65536, floor)
    return np.ceil(error / step).astype(int)


def check_layers(path, tensors, narrow):
    worst, moved, elements = 0.0, 0, 0
    results = run_runtime(cut_at(onnx.load(path), tensors, narrow), tensors)
    for output, expected in results.items():
        name = output.removesuffix("#runtime")
        actual = tensors[name]
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
        if actual.itemsize > 2 and name not in narrow:
            worst = max(worst, distance(actual, expected))
            assert worst <= TOLERANCE, f"{name} is off by {worst:.2g} of its peak"
            continue
        steps = steps_apart(actual, expected)
        allowed = max(1, MOST_STEPS_MOVED[actual.itemsize] * steps.size)
        assert steps.max() <= 1, f"{name} is {steps.max()} steps off"
        assert steps.sum() <= allowed, f"{name} differs in {steps.sum()} of {steps.size} elements"
        moved, elements = moved + steps.sum(), elements + steps.size
    return f"{len(results)} tensors, floats within {worst:.1g}, {moved} of {elements} steps differ"


def check_model(nnref, path, x, expected, *, drifts=False):
    tensors, narrow = dump_of(nnref, path, x)
    note = check_layers(path, tensors, narrow)
    if expected is not None:
        output = tensors[onnx.load(path).graph.output[0].name]
        error = distance(output, expected)
        agrees = output.argmax() == expected.argmax() if drifts else error <= TOLERANCE
        assert agrees, f"{path}: the output is off by {error:.2g} of its peak"
        note += f"; output within {error:.2g}"
    print(f"{path.parent.name}/{path.name}: {note}")


def read_pb(path):
    return numpy_helper.to_array(onnx.load_tensor(path))


def face_picture(shared):
    from PIL import Image

    picture = Image.open(shared / "models/inputs/astronaut_320.png").convert("RGB")
    bgr = np.asarray(picture.resize((640, 640)), np.float32)[..., ::-1]
    return (bgr - np.float32([104, 117, 123])).transpose(2, 0, 1)[None].copy()


def main(nnref, shared):
    folder = shared / "onnx"
    data_sets = sorted(folder.glob("*/test_data_set_*"))
    assert len(data_sets) == 5
    for data in data_sets:
        x, y = read_pb(data / "input_0.pb"), read_pb(data / "output_0.pb")
        check_model(nnref, data.parent / "model.onnx", x, y)

    quark = folder / "resnet8-quark"
    for form in ["f32", "xint8", "a8w8", "a16w8", "bf16_cast", "bf16_qdq"]:
        x, y = np.load(quark / "input.npy"), np.load(quark / f"output_{form}.npy")
        # With 16 bits, legal steps add up from layer to layer, so only the layers have a bound.
        path = quark / f"resnet8_{form}.onnx"
        check_model(nnref, path, x, y, drifts="16" in form)
    check_model(nnref, folder / "retinaface-int8-qdq/model.onnx", face_picture(shared), None)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
