"""ONNX models with 16-bit activations, from ONNX Runtime's quantizer with its settings for QNN.

uint16_models.py SHARED FOLDER writes NAME.onnx and its input NAME.npy. Three models are published;
two are seeded, and have the operators of mobile networks and of transformers that those lack.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, version_converter
from onnxruntime import quantization
from onnxruntime.quantization.execution_providers.qnn import get_qnn_qdq_config
from onnxruntime.tools.onnx_model_utils import make_input_shape_fixed
from small_graphs import Graph


class Seeded(Graph):
    def __init__(self):
        super().__init__(opset=20)
        self.rng = np.random.default_rng(16)

    def normal(self, spread, *shape):
        return np.float32(self.rng.normal(0, spread, shape))

    def op(self, kind, *inputs, **attributes):
        return self.node(kind, inputs, **attributes)[0]

    def conv(self, x, ins, outs, side=1, group=1, **attributes):
        shape = (outs, ins // group, side, side)
        weights = self.normal(np.sqrt(2 / np.prod(shape[1:])), *shape)
        bias, pads = self.normal(0.2, outs), [side // 2] * 4
        return self.op("Conv", x, weights, bias, group=group, pads=pads, **attributes)

    def dense(self, x, ins, outs):
        product = self.op("MatMul", x, self.normal(ins**-0.5, ins, outs))
        return self.op("Add", product, self.normal(0.2, outs))

    def finish(self, output):
        with tempfile.NamedTemporaryFile() as file:
            self.save(Path(file.name), {output: None})
            return onnx.shape_inference.infer_shapes(onnx.load(file.name)), self.feeds["x0"]


def mobile():
    g = Seeded()
    x = g.op("HardSwish", g.conv(g.input(g.normal(1, 1, 3, 48, 48)), 3, 16, 3, strides=[2, 2]))
    wide = g.op("Clip", g.conv(x, 16, 64), np.float32(0), np.float32(6))
    wide = g.op("LeakyRelu", g.conv(wide, 64, 64, 5, group=64), alpha=0.1)
    gate = g.op("Relu", g.conv(g.op("GlobalAveragePool", wide), 64, 16))
    wide = g.op("Mul", wide, g.op("Sigmoid", g.conv(gate, 16, 64)))
    x = g.op("Add", x, g.conv(wide, 64, 16))
    pools = [g.op(f"{k}Pool", x, kernel_shape=[2, 2], strides=[2, 2]) for k in ("Max", "Average")]
    low = g.op("Tanh", g.conv(g.op("Concat", *pools, axis=1), 32, 16, 3))
    resized = g.op("Resize", low, "", np.float32([1, 1, 2, 2]), mode="linear")
    spread = g.op("ConvTranspose", low, g.normal(0.25, 16, 16, 2, 2), strides=[2, 2])
    x = g.op("PRelu", g.op("Sub", resized, spread), abs(g.normal(0.3, 16, 1, 1)))
    return g.finish(g.op("Softmax", g.conv(x, 16, 8), axis=1))


def transformer():
    g, tokens, width, heads = Seeded(), 32, 128, 4

    def norm(x):
        return g.op("LayerNormalization", x, 1 + g.normal(0.1, width), g.normal(0.1, width))

    def by_head(x, *order):
        split = g.op("Reshape", g.dense(x, width, width), np.int64([1, tokens, heads, -1]))
        return g.op("Transpose", split, perm=order)

    x = g.input(g.normal(1, 1, tokens, width))
    for _ in range(2):
        y = norm(x)
        scores = g.op("MatMul", by_head(y, 0, 2, 1, 3), by_head(y, 0, 2, 3, 1))
        shares = g.op("Softmax", g.op("Mul", scores, np.float32((width / heads) ** -0.5)))
        y = g.op("Transpose", g.op("MatMul", shares, by_head(y, 0, 2, 1, 3)), perm=[0, 2, 1, 3])
        y = g.op("Reshape", y, np.int64([1, tokens, width]))
        x = g.op("Add", x, g.dense(y, width, width))
        y = g.op("Gelu", g.dense(norm(x), width, 4 * width))
        x = g.op("Add", x, g.dense(y, 4 * width, width))
    return g.finish(x)


def published(path, x):
    model = onnx.load(path)
    constants = {each.name for each in model.graph.initializer}
    for each in [each for each in model.graph.input if each.name in constants]:
        model.graph.input.remove(each)
    model.ir_version = max(model.ir_version, 7)
    make_input_shape_fixed(model.graph, model.graph.input[0].name, x.shape)
    if model.opset_import[0].version < 13:
        model = version_converter.convert_version(model, 13)
    return model, x


def zoo(folder):
    tensor = onnx.load_tensor(folder / "test_data_set_0" / "input_0.pb")
    return published(folder / "model.onnx", numpy_helper.to_array(tensor))


class OneInput(quantization.CalibrationDataReader):
    def __init__(self, model, x):
        self.feeds = iter([{model.graph.input[0].name: x}])

    def get_next(self):
        return next(self.feeds, None)


def quantize(model, x, path, **weights):
    onnx.save(model, path)
    wide = quantization.QuantType.QUInt16
    config = get_qnn_qdq_config(path, OneInput(model, x), activation_type=wide, **weights)
    quantization.quantize(path, path, config)
    np.save(path.with_suffix(".npy"), x)


def main(shared, folder):
    logging.disable(logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    quark = shared / "onnx" / "resnet8-quark"
    models = {
        "mnist": zoo(shared / "onnx" / "mnist-8"),
        "super_resolution": zoo(shared / "onnx" / "super-resolution-10"),
        "resnet8": published(quark / "resnet8_f32.onnx", np.load(quark / "input.npy")),
        "mobile": mobile(),
        "transformer": transformer(),
    }
    for name, (model, x) in models.items():
        quantize(model, x, folder / f"{name}.onnx", weight_type=quantization.QuantType.QInt8)
    by_channel = {"weight_type": quantization.QuantType.QInt8, "per_channel": True}
    quantize(*models["mobile"], folder / "mobile_by_channel.onnx", **by_channel)
    for name in ("mnist", "resnet8", "transformer"):  # the quantizer's default
        quantize(*models[name], folder / f"{name}_unsigned_weights.onnx")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
