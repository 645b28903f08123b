"""Makes the pairs of models that repair.py mends, quantized by others' tools, and their inputs.

    repair_models.py SHARED FOLDER NAME...

Each NAME becomes a folder with float.*, quantized.*, and the inputs in given/ and fresh/.
"""

import re
import sys
from pathlib import Path

import numpy as np
from PIL import Image

SHARED, FOLDER = Path(sys.argv[1]), Path(sys.argv[2])
MODELS = SHARED / "models"
MOST_UNEVEN = 32


def crops(count, side, seed):
    """Of the photographs, mirrored and tinted at random; 0 to 255, with a batch axis."""
    random = np.random.default_rng(seed)
    photos = [Image.open(p).convert("RGB") for p in sorted(MODELS.glob("inputs/*_[123]??.png"))]
    for _ in range(count):
        photo = photos[random.integers(len(photos))]
        size = int(random.integers(photo.width // 2, photo.width))
        x, y = random.integers(0, photo.width - size + 1, 2)
        pixels = np.array(photo.crop((x, y, x + size, y + size)).resize((side, side)), np.float32)
        pixels = pixels[:, :: random.choice([-1, 1])] * random.uniform(0.8, 1.1, 3)
        yield pixels.clip(0, 255).round().astype(np.float32)[None]


def sentences(count, seed, vocabulary, length=24):
    """Runs of words from a licence, as BERT's tokens, padded to one length."""
    random = np.random.default_rng(seed)
    words = re.findall(r"[a-z]+", (MODELS / "LICENSE-Apache-2.0.txt").read_text().lower())
    tokens = [vocabulary[word] for word in words if word in vocabulary]
    for _ in range(count):
        size, start = (
            random.integers(length // 3, length - 1),
            random.integers(len(tokens) - length),
        )
        ids = np.zeros((1, length), np.int64)
        ids[0, : size + 2] = [
            vocabulary["[CLS]"],
            *tokens[start : start + size],
            vocabulary["[SEP]"],
        ]
        yield {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}


def save_inputs(folder, make, given, fresh):
    for name, count, seed in (("given", given, 2), ("fresh", fresh, 3)):
        (folder / name).mkdir(parents=True)
        for i, feed in enumerate(make(count, seed)):
            np.savez(folder / name / f"{i}.npz", **feed)


def factors(random, count):
    return (MOST_UNEVEN ** random.uniform(-0.5, 0.5, count)).astype(np.float32)


def quantize_onnx(folder, feeds, **options):
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    paths = folder / "float.onnx", folder / "quantized.onnx"
    quantization.quantize_static(*paths, Reader(), per_channel=False, **options)


def resnet8_onnx(folder):
    """Where a convolution feeds only another, one scales the channels and one undoes that."""
    import onnx
    from onnx import numpy_helper

    model = onnx.load(SHARED / "onnx" / "resnet8-quark" / "resnet8_f32.onnx")
    constants = {t.name: t for t in model.graph.initializer}
    random = np.random.default_rng(1)

    def only_reader(node, op_type):
        readers = [n for n in model.graph.node if node and node.output[0] in n.input]
        return readers[0] if [n.op_type for n in readers] == [op_type] else None

    def scale(name, by):
        array = numpy_helper.to_array(constants[name]) * by
        constants[name].CopyFrom(numpy_helper.from_array(array, name))

    for first in model.graph.node:
        second = only_reader(only_reader(first, "Relu"), "Conv")
        if first.op_type == "Conv" and second:
            by = factors(random, constants[first.input[1]].dims[0])
            scale(first.input[1], by[:, None, None, None])
            scale(first.input[2], by)
            scale(second.input[1], 1 / by[None, :, None, None])
    name = model.graph.input[0].name

    def make(count, seed):
        return ({name: x.transpose(0, 3, 1, 2).copy()} for x in crops(count, 32, seed))

    save_inputs(folder, make, 512, 2048)
    onnx.save(model, folder / "float.onnx")
    quantize_onnx(folder, make(64, 1))


def minilm(folder, kind):
    from huggingface_hub import hf_hub_download
    from onnxruntime import quantization

    repository = "Xenova/all-MiniLM-L6-v2"
    lines = Path(hf_hub_download(repository, "vocab.txt")).read_text().splitlines()
    vocabulary = {word: number for number, word in enumerate(lines)}
    save_inputs(folder, lambda count, seed: sentences(count, seed, vocabulary), 32, 64)
    (folder / "float.onnx").write_bytes(
        Path(hf_hub_download(repository, "onnx/model.onnx")).read_bytes()
    )
    if kind == "dynamic":
        quantization.quantize_dynamic(folder / "float.onnx", folder / "quantized.onnx")
    else:
        chosen = ["MatMul"] if kind == "products" else None
        quantize_onnx(folder, sentences(16, 1, vocabulary), op_types_to_quantize=chosen)


def read_tflite(name):
    from ai_edge_litert import schema_py_generated as schema

    return schema.ModelT.InitFromPackedBuf((MODELS / f"{name}.tflite").read_bytes(), 0)


def quantize_tflite(folder, model, side, black, white, given, fresh):
    """By AI Edge Quantizer, with one scale for each tensor and float inputs and outputs."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_quantizer import qtyping, quantizer

    graph = model.subgraphs[0]
    ports = [
        schema.TensorMapT(name, int(ids[0]))
        for name, ids in (("x", graph.inputs), ("y", graph.outputs))
    ]
    model.signatureDefs = [schema.SignatureDefT(ports[:1], ports[1:], "main", 0)]
    model.metadata = model.metadataBuffer = None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    name = graph.tensors[graph.inputs[0]].name.decode()

    def make(count, seed, key=name):
        return (
            {key: black + x * np.float32((white - black) / 255)} for x in crops(count, side, seed)
        )

    save_inputs(folder, make, given, fresh)
    (folder / "float.tflite").write_bytes(builder.Output())
    tool = quantizer.Quantizer(str(folder / "float.tflite"))
    operations = qtyping.TFLOperationName
    tool.add_static_config(
        ".*", operations.ALL_SUPPORTED, 8, 8, qtyping.QuantGranularity.TENSORWISE
    )
    for edge in (operations.INPUT, operations.OUTPUT):
        tool.update_quantization_recipe(".*", edge, algorithm_key="no_quantize")
    result = tool.quantize(tool.calibrate({"main": list(make(32, 1, "x"))}))
    (folder / "quantized.tflite").write_bytes(result.quantized_model)


def resnet8_tflite(folder):
    from ai_edge_litert import schema_py_generated as schema

    model, random = read_tflite("resnet8_f32"), np.random.default_rng(2)
    graph = model.subgraphs[0]

    def is_convolution(op):
        code = model.operatorCodes[op.opcodeIndex]
        return max(code.builtinCode, code.deprecatedBuiltinCode) == schema.BuiltinOperator.CONV_2D

    def scale(index, by):
        buffer = model.buffers[graph.tensors[index].buffer]
        values = buffer.data.view(np.float32).reshape(graph.tensors[index].shape) * by
        buffer.data = values.ravel().view(np.uint8)

    for first in filter(is_convolution, graph.operators):
        readers = [op for op in graph.operators if first.outputs[0] in op.inputs]
        if len(readers) == 1 and is_convolution(readers[0]):
            by = factors(random, graph.tensors[first.inputs[1]].shape[0])
            scale(first.inputs[1], by[:, None, None, None])
            scale(first.inputs[2], by)
            scale(readers[0].inputs[1], 1 / by)
    quantize_tflite(folder, model, 32, 0, 255, 512, 2048)


def mobilenet_v2(folder):
    """No float form is published with it, so the int8 model's real values make one."""
    from ai_edge_litert import schema_py_generated as schema

    model, types = read_tflite("mobilenet_v2_int8"), schema.TensorType
    graph = model.subgraphs[0]
    first, *graph.operators, last = graph.operators
    graph.inputs, graph.outputs = first.outputs, last.inputs
    for unused in (first.inputs[0], last.outputs[0]):
        graph.tensors[unused].shape = graph.tensors[unused].shapeSignature = [1]
        graph.tensors[unused].buffer = len(model.buffers)
        graph.tensors[unused].quantization, graph.tensors[unused].type = None, types.FLOAT32
    model.buffers.append(schema.BufferT(np.zeros(4, np.uint8)))
    for tensor in graph.tensors:
        quant, buffer = tensor.quantization, model.buffers[tensor.buffer]
        if quant is None or quant.scale is None:
            continue
        if buffer.data is not None:
            codes = buffer.data.view(np.int32 if tensor.type == types.INT32 else np.int8)
            shape = [1] * len(tensor.shape)
            shape[min(quant.quantizedDimension, len(shape) - 1)] = -1
            values = codes.reshape(tensor.shape) * quant.scale.reshape(shape)
            buffer.data = values.astype(np.float32).ravel().view(np.uint8)
        tensor.type, tensor.quantization = types.FLOAT32, None
    for code in model.operatorCodes:
        code.version = 1
    quantize_tflite(folder, model, 224, -1, 1, 64, 128)


def published(folder, floating, quantized, side, black, white, fresh=64):
    """A pair as it is. The inputs have no names, as those of the two models differ."""
    is_onnx, is_grey = quantized.suffix == ".onnx", side == 28
    for name, count, seed in (("given", 64 if side < 100 else 32, 2), ("fresh", fresh, 3)):
        (folder / name).mkdir(parents=True)
        for i, x in enumerate(crops(count, side, seed)):
            x = x.transpose(0, 3, 1, 2) if is_onnx else x.mean(-1) if is_grey else x
            np.save(folder / name / f"{i}.npy", black + x * np.float32((white - black) / 255))
    for name, path in (("float", floating), ("quantized", quantized)):
        (folder / name).with_suffix(path.suffix).write_bytes(path.read_bytes())


PUBLISHED = {
    "resnet8_int8": ("resnet8_f32", 32, 0, 255, 512),
    "lstm_mnist_int8": ("lstm_mnist_f32", 28, 0, 1, 512),
    "blazeface_int8": ("blazeface_f16", 128, -1, 1),
    "facemesh_int8": ("facemesh_f16", 192, 0, 1),
    "yolox_nano_int8": ("yolox_nano_f16", 320, 0, 255, 32),
    "yolox_nano_int16x8": ("yolox_nano_f16", 320, 0, 255, 16),
}
QUARK = SHARED / "onnx" / "resnet8-quark"
MAKERS = {
    "resnet8-onnx": resnet8_onnx,
    "resnet8-tflite": resnet8_tflite,
    "mobilenet-v2": mobilenet_v2,
    "minilm-products": lambda folder: minilm(folder, "products"),
    "minilm-whole": lambda folder: minilm(folder, "whole"),
    "minilm-dynamic": lambda folder: minilm(folder, "dynamic"),
}

for chosen in sys.argv[3:]:
    if chosen in PUBLISHED:
        twin, *pictures = PUBLISHED[chosen]
        published(
            FOLDER / chosen, MODELS / f"{twin}.tflite", MODELS / f"{chosen}.tflite", *pictures
        )
    elif (QUARK / f"{chosen}.onnx").exists():
        pair = QUARK / "resnet8_f32.onnx", QUARK / f"{chosen}.onnx"
        published(FOLDER / chosen, *pair, 32, 0, 255, 512)
    else:
        MAKERS[chosen](FOLDER / chosen)
