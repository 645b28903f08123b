"""An ONNX graph as hls4ml takes it: channels last, with every attribute and shape spelt out.

QONNX's clean-up does the same, but renames, moves and merges nodes. Here each keeps its place, so
that a trace can be given back under the original's names. A Gemm stays one Dense layer, as it does
when hls4ml reads the Keras or PyTorch model behind it.
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..._errors import Error
from ..backends import Array

_WINDOWED = ("Conv", "MaxPool", "AveragePool")
_RESHAPING = ("Flatten", "Reshape", "Identity", "Dropout")
_QUANTIZING = ("Quant", "IntQuant", "BipolarQuant")
_BROADCASTING = ("Add", "Sub", "Mul", "Div", "PRelu", *_QUANTIZING)
# hls4ml 1.3 reads the last two as channels-first, whatever their domain says.
_NOT_FOR_IMAGES = (
    "Transpose",
    "Softmax",
    "MatMul",
    "Pad",
    "Resize",
    "GlobalAveragePool",
    "GlobalMaxPool",
)

Shape = tuple[int, ...]


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _infer_shapes(model: onnx.ModelProto, inputs: dict[str, Shape]) -> dict[str, Shape]:
    plain = copy.deepcopy(model)
    graph = plain.graph
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.extend(helper.make_tensor_value_info(name, 1, s) for name, s in inputs.items())
    for node in graph.node:
        if node.op_type in _QUANTIZING:
            node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))
    found = onnx.shape_inference.infer_shapes(plain, strict_mode=True).graph.value_info
    shapes = {v.name: tuple(d.dim_value for d in v.type.tensor_type.shape.dim) for v in found}
    return {**inputs, **shapes}


class Design:
    def __init__(self, original: onnx.ModelProto, inputs: dict[str, Shape]) -> None:
        graph = original.graph
        self.names: dict[str, str] = {}  # what a configuration may call a layer, in lower case
        self.added: list[str] = []  # layers that only change the layout
        self.dense: dict[str, tuple[Array, Array]] = {}  # each Gemm's weights and bias
        self._shapes = _infer_shapes(original, inputs)
        self._constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._quantized: dict[str, onnx.NodeProto] = {}  # constants behind a quantizer
        self._has_images = any(node.op_type in _WINDOWED for node in graph.node)
        self._graph = helper.make_graph([], "design", [], [])
        self._tensors: dict[str, str] = {}
        self._nodes: list[onnx.NodeProto] = []
        for name in inputs:
            self.names[name.lower()] = self._tensors[name] = f"x{len(self._tensors)}"
            self._graph.input.append(self._info(self._tensors[name], self._shapes[name]))
        for index, node in enumerate(graph.node):
            self._take(index, node)
        read = {name for node in self._graph.node for name in node.input}
        last = [node.output[0] for node in self._graph.node if node.output[0] not in read]
        self._graph.output.extend([v for v in self._graph.value_info if v.name in last])
        self.model = helper.make_model(self._graph)

    def _order(self, rank: int) -> list[int]:
        return [0, *range(2, rank), 1] if self._has_images and rank > 2 else list(range(rank))

    def laid_out(self, values: Array) -> Array:
        return values.transpose(self._order(values.ndim))

    def _info(self, name: str, shape: Shape) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, 1, [shape[d] for d in self._order(len(shape))])

    def _emit(self, op: str, inputs: list[str], shape: Shape, **attributes: Any) -> onnx.NodeProto:
        count = len(self._graph.node)
        self._graph.node.append(
            helper.make_node(op, inputs, [f"t{count}"], f"n{count}", **attributes)
        )
        self._graph.value_info.append(helper.make_tensor_value_info(f"t{count}", 1, shape))
        made: onnx.NodeProto = self._graph.node[-1]
        return made

    def _operand(self, name: str, rank: int = 0) -> str:
        """A constant is copied for each reader; with a rank, in the layout of such a tensor."""
        if name in self._tensors:
            return self._tensors[name]
        if node := self._quantized.get(name):
            shape = self._shapes[name]
            shape = (1,) * (rank - len(shape)) + shape
            shape = tuple(shape[d] for d in self._order(len(shape))) if rank else shape
            inputs = [self._operand(each, rank) for each in node.input]
            return str(self._emit(node.op_type, inputs, shape, **_attributes(node)).output[0])
        values = self._constants[name]
        if rank > 2 and values.size > 1:
            values = self.laid_out(values.reshape((1,) * (rank - values.ndim) + values.shape))
        own = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(values, own))
        self._graph.value_info.append(helper.make_tensor_value_info(own, 1, values.shape))
        return own

    def _as_dense(self, node: onnx.NodeProto) -> tuple[Array, Array]:
        given, operands = _attributes(node), [name for name in node.input[1:] if name]
        is_plain = (given.get("alpha", 1), given.get("beta", 1), given.get("transA", 0)) == (
            1,
            1,
            0,
        )
        if not is_plain or not all(name in self._constants for name in operands):
            raise Error(
                f'hls4ml cannot take the Gemm of "{node.output[0]}"; make it a MatMul and an Add'
            )
        weights = self._constants[operands[0]]
        weights = weights.T if given.get("transB") else weights
        bias = self._constants[operands[1]].ravel() if operands[1:] else 0
        return weights, np.zeros(weights.shape[1], np.float32) + bias

    def _window(self, node: onnx.NodeProto, axes: int) -> dict[str, Any]:
        given = _attributes(node)
        if given.pop("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID"):
            raise Error(f'hls4ml needs the pads of "{node.output[0]}", and ignores auto_pad')
        usual: dict[str, Any] = {
            "strides": [1] * axes,
            "dilations": [1] * axes,
            "pads": [0, 0] * axes,
        }
        if node.op_type == "Conv":
            weights = node.input[1]
            shape = self._shapes.get(weights) or self._constants[weights].shape
            usual.update(group=1, kernel_shape=shape[2:])
        return {**usual, **given}

    def _transposed(self, name: str, shape: Shape, order: list[int]) -> str:
        node = self._emit("Transpose", [name], tuple(shape[d] for d in order), perm=order)
        self.added.append(node.name)
        return str(node.output[0])

    def _take(self, index: int, node: onnx.NodeProto) -> None:
        op, output = node.op_type, node.output[0]
        if op == "Constant":
            self._constants[output] = numpy_helper.to_array(_attributes(node)["value"])
        elif op in _QUANTIZING and node.input[0] in self._constants:
            self._quantized[output] = node
        elif op in ("Identity", "Dropout") and node.input[0] in self._tensors:
            self._tensors[output] = self._tensors[node.input[0]]
            self._nodes.append(node)
        else:
            made = self._translate(node)
            self._tensors[output] = made.output[0]
            self._nodes.append(node)
            for name in filter(None, (output, f"#{index}", node.name)):
                self.names[name.lower()] = made.name

    def _translate(self, node: onnx.NodeProto) -> onnx.NodeProto:
        op, attributes, shape = node.op_type, _attributes(node), self._shapes.get(node.output[0])
        if not shape or 0 in shape:
            raise Error(f'hls4ml needs the shape of "{node.output[0]}", which is not fixed')
        rank, order = len(shape), self._order(len(shape))
        if self._has_images and rank > 2 and op in (*_NOT_FOR_IMAGES, *_RESHAPING):
            raise Error(
                f'nnref-capture cannot give hls4ml the {op} of "{node.output[0]}" on an image'
            )
        operands = node.input[:1] if op == "Gemm" else [name for name in node.input if name]
        ranks = [
            rank * (op in _BROADCASTING or (op, k) == ("Conv", 1)) for k in range(len(operands))
        ]
        inputs = list(map(self._operand, operands, ranks))
        if op in _RESHAPING and self._has_images and len(source := self._shapes[operands[0]]) > 2:
            there = self._order(len(source))
            back = [there.index(d) for d in range(len(source))]
            inputs[0] = self._transposed(inputs[0], tuple(source[d] for d in there), back)
        if op in _WINDOWED:
            attributes = self._window(node, rank - 2)
        if op == "Concat":
            attributes["axis"] = order.index(attributes["axis"] % rank)
        made = self._emit(op, inputs, tuple(shape[d] for d in order), **attributes)
        if op in (*_WINDOWED, "BatchNormalization"):
            made.domain = "qonnx.custom_op.channels_last"
        if op == "Gemm":
            self.dense[made.name] = self._as_dense(node)
        return made

    def tensors(self, traces: dict[str, Array]) -> dict[str, Array]:
        """The original's tensors, but for those inside what hls4ml made one layer."""
        found: dict[str, Array] = {}
        for node in self._nodes:
            source, output = node.input[0], node.output[0]
            shape, own = self._shapes[output], traces.get(self._tensors[output])
            if own is not None:
                order = self._order(len(shape))
                found[output] = own.reshape([shape[d] for d in order]).transpose(np.argsort(order))
            elif source in found and node.op_type in _RESHAPING:
                found[output] = found[source].reshape(shape)
            elif merged := [name for name in node.input if name in found]:
                found[output] = found.pop(merged[0])  # the layer before has taken over its work
        return found
