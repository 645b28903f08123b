"""Holds `nnref compare` against the published pairs, and against NumPy over LiteRT's tensors."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image

NNREF, MODELS, WORK = sys.argv[1], Path(sys.argv[2]) / "models", Path(sys.argv[3])
QUICK = "--quick" in sys.argv
FLOAT, INT8 = MODELS / "resnet8_f32.tflite", MODELS / "resnet8_int8.tflite"
PAIRS = [
    ("resnet8_f32", "resnet8_int8", "cat_32"),
    ("lstm_mnist_f32", "lstm_mnist_int8", "digit_28"),
    ("yolox_nano_f16", "yolox_nano_int8", "astronaut_320"),
    ("blazeface_f16", "blazeface_int8", "portrait_128"),
    ("facemesh_f16", "facemesh_int8", "face_192"),
]


def compare(*arguments):
    done = subprocess.run(
        [NNREF, "compare", *map(str, arguments), "--json", "--advice=0"], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def make_crops(count):
    """32x32 crops of the photographs, in a folder named after their number."""
    folder, random = WORK / str(count), np.random.default_rng(1)
    folder.mkdir()
    photos = [Image.open(p).convert("RGB") for p in sorted(MODELS.glob("inputs/*_[123]??.png"))]
    for i in range(count):
        photo = photos[i % len(photos)]
        side = int(random.integers(photo.width // 2, photo.width))
        x, y = random.integers(0, photo.width - side + 1, 2)
        photo.crop((x, y, x + side, y + side)).resize((32, 32)).save(folder / f"{i}.png")
    return folder


def check_pairs():
    for floating, quantized, picture in PAIRS:
        folder = WORK / picture
        folder.mkdir()
        shutil.copy(MODELS / "inputs" / f"{picture}.png", folder)
        models = [MODELS / f"{name}.tflite" for name in (floating, quantized)]
        report = compare(*models, "--inputs", folder, *["--rank-inputs", 0] * QUICK)
        layers = report["layers"]
        # A layer that was paired with the wrong partner would have a ratio near 0 dB. So has,
        # rightly, YOLOX's QUANTIZE of its scores to the scale of its boxes.
        lowest = min(x["accumulated_snr_db"] or 99 for x in layers if x["type"] != "QUANTIZE")
        print(f"{quantized}: {report['paired']} of {len(layers)} paired, lowest {lowest:.1f} dB")
        assert report["paired"] == len(layers) and lowest > 5 and report["ranking"]
    unrelated = [MODELS / "blazeface_f16.tflite", MODELS / "facemesh_int8.tflite"]
    done = subprocess.run([NNREF, "compare", *unrelated, "--inputs", folder], capture_output=True)
    assert done.returncode == 2 and b"%)" in done.stderr, done.stderr


def check_onnx():
    """Every layer pairs, also with a .tflite file's, which has another layout and other names."""
    quark, folder = MODELS.parent / "onnx" / "resnet8-quark", WORK / "onnx"
    folder.mkdir()
    shutil.copy(quark / "input.npy", folder)
    truth = np.load(quark / "output_f32.npy").astype(np.float64)
    for floating in (quark / "resnet8_f32.onnx", FLOAT):
        for kind in ("a8w8", "a16w8", "bf16_cast", "bf16_qdq"):
            report = compare(floating, quark / f"resnet8_{kind}.onnx", "--inputs", folder)
            wanted = decibels(energy(truth, np.load(quark / f"output_{kind}.npy")))
            found = report["outputs"][0]["snr_db"]
            print(f"{floating.name} and {kind}: {found:.2f} dB, stored answers {wanted:.2f} dB")
            assert all(x["exact"] or x["accumulated_snr_db"] > 10 for x in report["layers"])
            # The other kinds' stored answers differ from nnref's in their last places.
            assert kind != "a8w8" or abs(found - wanted) < 0.01


def litert(path):
    interpreter = Interpreter(
        str(path),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    return interpreter


def real(interpreter, index):
    values = interpreter.get_tensor(index).astype(np.float64)
    quant = interpreter.get_tensor_details()[index]["quantization_parameters"]
    if not len(quant["scales"]):
        return values
    shape = [-1] + [1] * (values.ndim - 1)
    return (values - quant["zero_points"].reshape(shape)) * quant["scales"].reshape(shape)


def convolve(x, weights, bias, stride):
    side, size = x.shape[1] // stride, weights.shape[1]
    total = max((side - 1) * stride + size - x.shape[1], 0)
    x = np.pad(x[0], [(total // 2, total - total // 2)] * 2 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(x, (size, size), (0, 1))[::stride, ::stride]
    return np.einsum("yxcij,oijc->yxo", windows, weights, optimize=True)[None] + bias


def float_layer(kind, options, x):
    if kind == "CONV_2D":
        y = convolve(*x, options.strideW)
    elif kind == "FULLY_CONNECTED":
        y = x[0] @ x[1].T + x[2]
    elif kind == "ADD":
        y = x[0] + x[1]
    elif kind == "AVERAGE_POOL_2D":
        y = x[0].mean((1, 2), keepdims=True)
    elif kind == "SOFTMAX":
        y = np.exp(x[0]) / np.exp(x[0]).sum()
    else:
        y = x[0].reshape(1, -1)
    return np.maximum(y, 0) if getattr(options, "fusedActivationFunction", 0) else y


def run_both(f, q, picture):
    pixels = np.asarray(Image.open(picture)).astype(np.int32)[None]
    f.set_tensor(0, pixels.astype(np.float32))
    q.set_tensor(0, (pixels - 128).astype(np.int8))
    f.invoke()
    q.invoke()


def ideal(kind, f, f_op, q, q_op):
    """The float layer on what the quantized one read."""
    varying = 2 if kind == "ADD" else 1
    x = [real(q, t) for t in q_op.inputs[:varying]] + [real(f, t) for t in f_op.inputs[varying:]]
    return float_layer(kind, f_op.builtinOptions, x)


def energy(truth, values, axis=None):
    return np.array([np.sum(truth**2, axis), np.sum((values - truth) ** 2, axis)])


def decibels(sums):
    return 10 * np.log10(sums[0] / sums[1])


def graph_of(data):
    """Its arrays are views of `data`."""
    model = schema.ModelT.InitFromObj(schema.Model.GetRootAs(data, 0))
    return model, model.subgraphs[0]


def check_figures(folder):
    report = compare(FLOAT, INT8, "--inputs", folder)
    layers, f, q = report["layers"], litert(FLOAT), litert(INT8)
    f_ops, q_ops = (graph_of(path.read_bytes())[1].operators for path in (FLOAT, INT8))
    own, accumulated, agreeing = np.zeros((16, 2)), np.zeros((16, 2)), []
    codes, clipped = [[] for _ in layers], [[] for _ in layers]
    for path in folder.iterdir():
        run_both(f, q, path)
        for i, (a, b) in enumerate(zip(f_ops, q_ops, strict=True)):
            truth, values = real(f, a.outputs[0]), real(q, b.outputs[0])
            own[i] += energy(ideal(layers[i]["type"], f, a, q, b), values)
            accumulated[i] += energy(truth, values)
            scale, zero = q.get_tensor_details()[b.outputs[0]]["quantization"]
            clipped[i].append(np.mean(np.abs(truth / scale + zero + 0.5) > 128))
            codes[i].append(q.get_tensor(b.outputs[0]).astype(int))
        agreeing.append(truth.argmax() == values.argmax())

    gaps = []
    for i, layer in enumerate(layers):
        gaps.append(layer["accumulated_snr_db"] - decibels(accumulated[i]))
        assert layer["exact"] == (own[i][1] == 0)
        if not layer["exact"]:
            gaps.append(layer["own_snr_db"] - decibels(own[i]))
        if layer["type"] in ("CONV_2D", "FULLY_CONNECTED"):
            a, b = real(f, f_ops[i].inputs[1]), real(q, q_ops[i].inputs[1])
            by_channel = energy(a.reshape(len(a), -1), b.reshape(len(a), -1), 1)
            gaps += list(layer["weights"]["channel_snr_db"] - decibels(by_channel))
        assert abs(layer["range_used"] - np.ptp(codes[i]) / 255) < 1e-5
        assert abs(layer["clipped"] - np.mean(clipped[i])) < 1e-5
    assert abs(report["outputs"][0]["top1_agreement"] - np.mean(agreeing)) < 1e-5
    print(f"ResNet-8: {len(gaps)} ratios within {np.abs(gaps).max():.5f} dB of NumPy's")
    assert np.abs(gaps).max() < 0.01


def coarsened(index, operand):
    """ResNet-8 as a quantizer would write it, had it chosen that scale 16 times too large."""
    data = bytearray(INT8.read_bytes())
    model, graph = graph_of(data)

    def coarsen(tensor, dtype=None):
        graph.tensors[tensor].quantization.scale *= 16
        if dtype:
            values = model.buffers[graph.tensors[tensor].buffer].data.view(dtype)
            values[:] = np.round(values / 16)

    op = graph.operators[index]
    if operand == "weights":
        coarsen(op.inputs[1], np.int8)
        coarsen(op.inputs[2], np.int32)
    else:
        coarsen(op.outputs[0])
        for reader in graph.operators:
            if len(reader.inputs) == 3 and reader.inputs[0] == op.outputs[0]:
                coarsen(reader.inputs[2], np.int32)
    path = WORK / "coarse.tflite"
    path.write_bytes(data)
    return path


def harms(path, layers, folder):
    """For each layer, the noise in the float model's logits from that layer's own error alone."""
    f, q, total = litert(FLOAT), litert(path), np.zeros(15)
    f_ops, q_ops = (graph_of(p.read_bytes())[1].operators[:15] for p in (FLOAT, path))
    for picture in folder.iterdir():
        run_both(f, q, picture)
        clean = {t: real(f, t) for op in f_ops for t in [*op.inputs, *op.outputs]}
        for i, (a, b) in enumerate(zip(f_ops, q_ops, strict=True)):
            error = real(q, b.outputs[0]) - ideal(layers[i]["type"], f, a, q, b)
            values = clean | {a.outputs[0]: clean[a.outputs[0]] + error}
            for layer, op in zip(layers[i + 1 : 15], f_ops[i + 1 :], strict=True):
                x = [values[t] for t in op.inputs]
                values[op.outputs[0]] = float_layer(layer["type"], op.builtinOptions, x)
            signal, noise = energy(clean[f_ops[-1].outputs[0]], values[f_ops[-1].outputs[0]])
            total[i] += noise / signal
    return total


def check_ranking(folder):
    """Where another layer ranks above the coarse one, NumPy has to find it more harmful too."""
    # The pool and the RESHAPE share op 11's scale, and the SOFTMAX's is fixed.
    cases = [(op, "output") for op in (*range(11), 14)]
    cases += [(op, "weights") for op in (0, 1, 2, 4, 5, 6, 8, 9, 10, 14)]
    cases, firsts = cases[:: 5 if QUICK else 1], 0
    for op, operand in cases:
        path = coarsened(op, operand)
        report = compare(FLOAT, path, "--inputs", folder)
        layers, (first, second) = report["layers"], report["ranking"][:2]
        assert min(layers, key=lambda x: x["own_snr_db"] or 999)["op"] == op, (op, operand)
        firsts += first["op"] == op
        if first["op"] != op:
            truth = harms(path, layers, folder)
            ratio = truth[first["op"]] / truth[op]
            print(f"  op {op}'s {operand}: by NumPy, op {first['op']} does {ratio:.2f}x its harm")
            assert second["op"] == op and abs(first["share"] / second["share"] / ratio - 1) < 0.01
    print(f"a 16 times too coarse scale ranks first in {firsts} of {len(cases)} cases")


make_crops(100)
make_crops(1000)
check_pairs()
check_onnx()
check_figures(make_crops(20))
check_ranking(make_crops(8))
