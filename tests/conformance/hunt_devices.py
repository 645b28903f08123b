"""Mock devices for hunt.py: LiteRT or ONNX Runtime, on a model that a bug has changed.

A fusion bug holds where a layer of one kind feeds one of another, and no output lies between.
"""

from dataclasses import dataclass

import flatbuffers
import numpy as np
import onnx
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx import numpy_helper

KINDS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def run_litert(content, inputs, kernels=OpResolverType.BUILTIN_REF):
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for port, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def run_ort(content, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(content, options)
    return session.run(None, {p.name: x for p, x in zip(session.get_inputs(), inputs, strict=True)})


class Tflite:
    def __init__(self, path):
        self.model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        self.graph = self.model.subgraphs[0]
        self.layers, self.output_count = self.graph.operators, len(self.graph.outputs)

    def kind(self, op):
        code = self.model.operatorCodes[op.opcodeIndex]
        return KINDS[max(code.builtinCode, code.deprecatedBuiltinCode)]

    def fused_readers(self, op):
        if op.outputs[0] in self.graph.outputs:
            return []
        return [other for other in self.layers if op.outputs[0] in other.inputs]

    def edit(self, op, position, change):
        tensor = self.graph.tensors[op.inputs[position]]
        dtype = {0: np.float32, 2: np.int32, 9: np.int8}[tensor.type]
        buffer = self.model.buffers[tensor.buffer]
        values = np.frombuffer(bytes(buffer.data), dtype).reshape(tensor.shape)
        buffer.data = np.frombuffer(change(values).astype(dtype).tobytes(), np.uint8)

    def drop_bias(self, op):
        self.edit(op, 2, np.zeros_like)

    def transpose_weights(self, op):
        self.edit(op, 1, lambda w: w.transpose(0, 2, 1, 3))

    def use_one_scale(self, op):
        for position in (1, 2):
            scales = self.graph.tensors[op.inputs[position]].quantization
            scales.scale = np.full_like(scales.scale, scales.scale[0])

    def shift_zero_point(self, op):
        scales = self.graph.tensors[op.outputs[0]].quantization
        scales.zeroPoint = scales.zeroPoint + 9

    def drop_activation(self, op):
        op.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.NONE

    def drop_upper_clamp(self, op):
        if op.builtinOptions.fusedActivationFunction == schema.ActivationFunctionType.RELU6:
            op.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.RELU

    def halve_beta(self, op):
        op.builtinOptions.beta /= 2

    def content(self):
        builder = flatbuffers.Builder(1024)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def run(self, inputs):
        return run_litert(self.content(), inputs)


class Onnx:
    GLUE = ("QuantizeLinear", "DequantizeLinear")

    def __init__(self, path):
        self.model = onnx.load(path)
        self.graph = self.model.graph
        self.layers, self.output_count = list(self.graph.node), len(self.graph.output)

    def kind(self, node):
        return node.op_type

    def fused_readers(self, node):
        if node.output[0] in (port.name for port in self.graph.output):
            return []
        readers = [other for other in self.layers if node.output[0] in other.input]
        return [
            layer
            for other in readers
            for layer in (self.fused_readers(other) if other.op_type in self.GLUE else [other])
        ]

    def edit(self, node, position, change):
        name = node.input[position]
        name = next((other.input[0] for other in self.layers if name in other.output), name)
        tensor = next(each for each in self.graph.initializer if each.name == name)
        tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor)), name))

    def drop_bias(self, node):
        self.edit(node, 2, np.zeros_like)

    def transpose_weights(self, node):
        self.edit(node, 1, lambda w: w.transpose(0, 1, 3, 2))

    def drop_activation(self, node):
        del node.input[1:]
        node.op_type = "Identity"

    def drop_upper_clamp(self, node):
        del node.input[2:]

    def run(self, inputs):
        return run_ort(self.model.SerializeToString(), inputs)


def load(path):
    return (Onnx if path.suffix == ".onnx" else Tflite)(path)


@dataclass
class Fusing:
    first: str
    second: str
    bug: str  # a method of the two classes above
    in_second: bool = False
    needs_one_output: bool = False  # like an SDK that fuses nothing in a model with more

    def __call__(self, path, inputs):
        model = load(path)
        pairs = [
            (first, second)
            for first in model.layers
            if model.kind(first) == self.first
            for second in model.fused_readers(first)
            if model.kind(second) == self.second
        ]
        if model.output_count == 1 or not self.needs_one_output:
            for layer in {
                id(pair[self.in_second]): pair[self.in_second] for pair in pairs
            }.values():
                getattr(model, self.bug)(layer)
        return model.run(inputs)


def sound(path, inputs):
    return load(path).run(inputs)


def without_upper_clamp(path, inputs):
    model = load(path)
    for op in model.layers:
        if model.kind(op) in ("CONV_2D", "Clip"):
            model.drop_upper_clamp(op)
    return model.run(inputs)
