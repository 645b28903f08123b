#!/usr/bin/env python3
"""Derive three models from digits_int8.tflite. Needs ai-edge-litert.

Two, for NPU tests, compute what the original does, with one tensor on a range that is symmetric
about zero, as symmetric quantizers choose it. An activation then has work to do that saturation
does not do. The third is badly quantized, for `compare` to repair.
"""

from __future__ import annotations

import argparse
import copy
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def make_symmetric(tensor: Any) -> None:
    """From 0..max to -max..max."""
    tensor.quantization.scale = tensor.quantization.scale * 2
    tensor.quantization.zeroPoint = [0]


def coarsen_bias(model: Any, layer: Any, factor: int) -> None:
    """A bias's scale follows that of its layer's input."""
    bias = model.subgraphs[0].tensors[layer.inputs[2]]
    bias.quantization.scale = bias.quantization.scale * factor
    buffer = model.buffers[bias.buffer]
    buffer.data = np.rint(buffer.data.view("<i4") / factor).astype("<i4").view(np.uint8)


def fuse_relu6(model: Any) -> None:
    """The first convolution ends in a fused ReLU6."""
    graph = model.subgraphs[0]
    first, second = graph.operators[:2]
    first.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.RELU6
    output = graph.tensors[first.outputs[0]]
    make_symmetric(output)
    output.name = "conv1/Relu6"
    coarsen_bias(model, second, 2)


def widen_range(model: Any) -> None:
    """Op 2's range is as wide as one outlier among the calibration inputs would make it."""
    graph = model.subgraphs[0]
    output = graph.tensors[graph.operators[2].outputs[0]]
    output.quantization.scale = output.quantization.scale * 128
    coarsen_bias(model, graph.operators[3], 128)


def split_relu(model: Any) -> None:
    """The second convolution's RELU becomes a layer that doubles its input's resolution."""
    graph = model.subgraphs[0]
    conv = graph.operators[1]
    conv.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.NONE
    between = copy.deepcopy(graph.tensors[conv.outputs[0]])
    make_symmetric(between)
    between.name = "conv2/BiasAdd"
    graph.tensors.append(between)

    code, relu = schema.OperatorCodeT(), schema.OperatorT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.RELU
    code.version = 2
    relu.opcodeIndex = len(model.operatorCodes)
    model.operatorCodes.append(code)
    relu.outputs = conv.outputs
    relu.inputs = conv.outputs = [len(graph.tensors) - 1]
    graph.operators.insert(2, relu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("testdata", type=Path)
    folder = parser.parse_args().testdata
    for name, change in (("relu6", fuse_relu6), ("rescale", split_relu), ("outlier", widen_range)):
        model = schema.ModelT.InitFromPackedBuf((folder / "digits_int8.tflite").read_bytes(), 0)
        change(model)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        (folder / f"digits_{name}_int8.tflite").write_bytes(builder.Output())


if __name__ == "__main__":
    main()
