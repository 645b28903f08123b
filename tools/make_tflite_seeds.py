#!/usr/bin/env python3
"""Write small .tflite models for the fuzzer to start from. Needs ai-edge-litert.

Each has a few unconnected operators of one family, in float32 and in int8.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

Shape = tuple[int, ...]
IMAGE = (1, 4, 4, 2)
STRIDES = {"strideW": 1, "strideH": 1}


class Builder:
    """Tensors have the builder's type unless they are given another."""

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype
        self.bias_type = "float32" if dtype == "float32" else "int32"
        self.model = schema.ModelT()
        self.model.version = 3
        self.model.buffers = [schema.BufferT()]
        self.model.operatorCodes, self.model.subgraphs = [], []
        self.start_subgraph()

    def start_subgraph(self) -> None:
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model.subgraphs.append(self.graph)

    def tensor(self, shape: Shape, dtype: str = "", data: Any = None, state: bool = False) -> int:
        dtype = dtype or self.dtype
        tensor = schema.TensorT()
        tensor.shape, tensor.isVariable = list(shape), state
        tensor.type = getattr(schema.TensorType, dtype.upper())
        if dtype == "int8":
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [0.5], [0]
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.resize(np.array(data, dtype), shape).tobytes()
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, shape: Shape, dtype: str = "") -> int:
        index = self.tensor(shape, dtype)
        self.graph.inputs.append(index)
        return index

    def weights(self, *shape: int) -> int:
        return self.tensor(shape, data=[1, -2, 3])

    def bias(self, count: int) -> int:
        return self.tensor((count,), self.bias_type, [1, 2])

    def ints(self, values: Any) -> int:
        return self.tensor(np.shape(values), "int32", values)

    def op(
        self,
        name: str,
        inputs: list[int],
        /,
        *results: Shape | int,
        table: str = "",
        **options: Any,
    ) -> None:
        """A result is a shape, or a tensor that exists."""
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        op = schema.OperatorT()
        op.opcodeIndex, op.inputs = len(self.model.operatorCodes), inputs
        op.outputs = [r if isinstance(r, int) else self.tensor(r) for r in results]
        if hasattr(schema.BuiltinOptions2, f"{table}Options"):
            op.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{table}Options")
            op.builtinOptions2 = getattr(schema, f"{table}OptionsT")(**options)
        elif table:
            op.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            op.builtinOptions = getattr(schema, f"{table}OptionsT")(**options)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(op)
        self.graph.outputs += op.outputs

    def save(self, path: Path) -> None:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())


def products(b: Builder) -> None:
    x, w, bias = b.input(IMAGE), b.weights(2, 2, 2, 2), b.bias(2)
    b.op("CONV_2D", [x, w, bias], IMAGE, table="Conv2D", dilationWFactor=2, **STRIDES)
    depthwise = [x, b.weights(1, 2, 2, 2), bias]
    b.op("DEPTHWISE_CONV_2D", depthwise, IMAGE, table="DepthwiseConv2D", **STRIDES)
    b.op("TRANSPOSE_CONV", [b.ints(IMAGE), w, x, bias], IMAGE, table="TransposeConv", **STRIDES)
    b.op("FULLY_CONNECTED", [x, b.weights(2, 8), bias], (4, 2), table="FullyConnected")
    b.op("BATCH_MATMUL", [x, x], (1, 4, 4, 4), table="BatchMatMul", adjY=True)


def images(b: Builder) -> None:
    x, size, larger = b.input(IMAGE), b.ints([5, 6]), (1, 5, 6, 2)
    b.op("AVERAGE_POOL_2D", [x], IMAGE, table="Pool2D", filterWidth=2, filterHeight=3, **STRIDES)
    b.op("RESIZE_BILINEAR", [x, size], larger, table="ResizeBilinear", alignCorners=True)
    b.op("RESIZE_NEAREST_NEIGHBOR", [x, size], larger, table="ResizeNearestNeighbor")
    b.op("SPACE_TO_DEPTH", [x], (1, 2, 2, 8), table="SpaceToDepth", blockSize=2)
    b.op("SPACE_TO_BATCH_ND", [x, b.ints([2, 2]), b.ints([[0, 0], [1, 1]])], (4, 2, 3, 2))
    b.op("MIRROR_PAD", [x, b.ints([[0, 0], [1, 0], [1, 1], [0, 0]])], larger, table="MirrorPad")


def moves(b: Builder) -> None:
    x, one, ones = b.input((2, 4)), b.ints(1), b.ints([1, 1])
    b.op("STRIDED_SLICE", [x, ones, b.ints([2, 4]), ones], (1, 3), table="StridedSlice", endMask=1)
    b.op("CONCATENATION", [x, x], (2, 8), table="Concatenation", axis=1)
    b.op("SPLIT_V", [x, b.ints([1, -1]), one], (2, 1), (2, 3), table="SplitV", numSplits=2)
    b.op("PACK", [x, x], (2, 2, 4), table="Pack", valuesCount=2, axis=1)
    b.op("TRANSPOSE", [x, b.ints([1, 0])], (4, 2))
    b.op("TILE", [x, b.input((2,), "int32")], (2, 8))
    b.op("GATHER", [x, b.input((2,), "int32")], (2, 2), table="Gather", axis=1)


def arithmetic(b: Builder) -> None:
    x, last = b.input((2, 4)), b.ints(-1)
    b.op("MUL", [x, b.weights(4)], (2, 4), table="Mul", fusedActivationFunction=3)
    b.op("LEAKY_RELU", [x], (2, 4), table="LeakyRelu", alpha=0.25)
    b.op("MEAN", [x, last], (2, 1), table="Reducer", keepDims=True)
    b.op("ARG_MAX", [x, last], b.tensor((2,), "int32"), table="ArgMax", outputType=2)
    b.op("TOPK_V2", [x, b.ints(2)], (2, 2), b.tensor((2, 2), "int32"))
    b.op("SELECT_V2", [b.input((4,), "bool"), x, x], (2, 4))


def recurrent(b: Builder) -> None:
    x, w, bias = b.input((1, 2), "float32"), b.weights(2, 2), b.tensor((2,), "float32", [1])
    steps = b.input((1, 3, 2), "float32")

    def state(size: int) -> int:
        return b.tensor((1, size), "float32", state=True)

    def result(*shape: int) -> int:
        return b.tensor(shape, "float32")

    b.op("RNN", [x, w, w, bias, state(2)], result(1, 2), table="RNN", fusedActivationFunction=4)
    b.op("SVDF", [x, w, w, bias, state(4)], result(1, 2), table="SVDF", rank=1)
    lstm = [steps, *[w] * 8, -1, -1, -1, *[bias] * 4, -1, -1, state(2), state(2)]
    name, table = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
    b.op(name, lstm, result(1, 3, 2), table=table, fusedActivationFunction=4)


def detection(b: Builder) -> None:
    threshold = b.tensor((), data=0.5)
    inputs = [b.input((3, 4)), b.input((3,)), b.ints(2), threshold, threshold]
    b.op("NON_MAX_SUPPRESSION_V4", inputs, b.tensor((2,), "int32"), b.tensor((), "int32"))


def control(b: Builder) -> None:
    x = b.input((1,))
    b.op("WHILE", [x], (1,), table="While", condSubgraphIndex=1, bodySubgraphIndex=2)
    b.op(
        "IF", [b.input((1,), "bool"), x], (1,), table="If", thenSubgraphIndex=2, elseSubgraphIndex=2
    )
    b.start_subgraph()
    b.op("LESS", [b.input((1,)), b.tensor((1,), data=4)], b.tensor((1,), "bool"))
    b.start_subgraph()
    b.op("ADD", [b.input((1,)), b.tensor((1,), data=1)], (1,), table="Add")


def indices(b: Builder) -> None:
    x, one, ids, zero = b.input((2, 2)), b.ints(1), b.ints([1, 0]), b.tensor((), data=0)
    rows, size = b.ints([[1], [0]]), b.ints([2, 2])
    b.op("DYNAMIC_UPDATE_SLICE", [x, b.weights(1, 2), b.input((2,), "int32")], (2, 2))
    b.op("SCATTER_ND", [rows, x, size], (2, 2))
    b.op("SPARSE_TO_DENSE", [ids, b.ints([3]), zero, zero], (3,))
    b.op("ONE_HOT", [ids, b.ints(2), zero, zero], (2, 2), table="OneHot", axis=-1)
    b.op("SEGMENT_SUM", [x, ids], (2, 2))
    b.op("UNSORTED_SEGMENT_MAX", [x, ids, b.ints(3)], (3, 2))
    b.op("MATRIX_SET_DIAG", [x, b.weights(2)], (2, 2))
    b.op("MATRIX_DIAG", [x], (2, 2, 2))
    b.op("REVERSE_SEQUENCE", [x, size], (2, 2), table="ReverseSequence", seqDim=1)
    b.op("CUMSUM", [x, one], (2, 2), table="Cumsum", reverse=True)
    b.op("UNIQUE", [b.input((3,))], (1,), b.tensor((3,), "int32"), table="Unique")
    b.op("WHERE", [x], b.tensor((1, 2), "int64"))
    b.op("BROADCAST_ARGS", [size, b.ints([1])], b.tensor((2,), "int32"))
    b.op("BUCKETIZE", [x], b.tensor((2, 2), "int32"), table="Bucketize", boundaries=[0, 1])


def volumes(b: Builder) -> None:
    shape = (1, 2, 2, 2, 2)
    x, w, strides = b.input(shape), b.weights(2, 1, 2, 2, 2), STRIDES | {"strideD": 1}
    b.op("CONV_3D", [x, w, b.bias(2)], shape, table="Conv3D", **strides)
    b.op("CONV_3D_TRANSPOSE", [b.ints(shape), w, x], shape, table="Conv3D", **strides)


def signals(b: Builder) -> None:
    x, spectrum, turned = b.input((2, 4)), *(b.tensor((2, 3), "complex64") for _ in range(2))
    b.op("RFFT2D", [x, b.ints([2, 5])], spectrum)
    b.op("MUL", [spectrum, spectrum], turned, table="Mul")
    b.op("TRANSPOSE", [turned, b.ints([1, 0])], b.tensor((3, 2), "complex64"))
    b.op("COMPLEX_ABS", [turned], (2, 3))
    b.op("IMAG", [turned], (2, 3))
    b.op("ATAN2", [x, x], (2, 4))
    b.op("SIGN", [x], (2, 4))
    b.op("BITCAST", [x], b.tensor((2, 4, 2), "int16"))
    b.op("FAKE_QUANT", [x], (2, 4), table="FakeQuant", min=-1, max=2, numBits=4)
    b.op("RANGE", [b.tensor((), data=value) for value in (0, 2, 0.5)], (4,))
    w = b.tensor((8,), "int8", [27, -100])
    b.graph.tensors[w].shape, b.graph.tensors[w].type = [1, 32], schema.TensorType.INT2
    spec = list(flexbuffers.Dumps({"spec": "cint2_fp32_int4_e8m0_drq", "act_dilation": 1.5}))
    b.op("FULLY_CONNECTED", [b.input((1, 32)), w], (1, 1), table="FullyConnected", quantSpec=spec)


def stablehlo(b: Builder) -> None:
    x, zero, corners, ones = b.input((3, 2)), b.tensor((), data=0), b.ints([[2], [0]]), [1, 1]
    pads = {"edgePaddingLow": [-1, 0], "edgePaddingHigh": [0, 1], "interiorPadding": [1, 0]}
    b.op("STABLEHLO_PAD", [x, zero], (4, 3), table="StablehloPad", **pads)
    gather = {
        "offsetDims": [1],
        "collapsedSliceDims": [0],
        "startIndexMap": [0],
        "sliceSizes": [1, 2],
    }
    b.op(
        "STABLEHLO_GATHER",
        [x, corners],
        (2, 2),
        table="StablehloGather",
        indexVectorDim=1,
        **gather,
    )
    b.op(
        "STABLEHLO_SCATTER",
        [x, corners, b.weights(2, 2)],
        (3, 2),
        table="StablehloScatter",
        updateWindowDims=[1],
        insertedWindowDims=[0],
        scatterDimsToOperandDims=[0],
        indexVectorDim=1,
        updateComputationSubgraphIndex=1,
    )
    b.op(
        "STABLEHLO_REDUCE_WINDOW",
        [x, zero],
        (2, 1),
        table="StablehloReduceWindow",
        windowDimensions=[2, 2],
        windowStrides=ones,
        baseDilations=ones,
        padding=[0] * 4,
        bodySubgraphIndex=1,
    )
    b.op(
        "STABLEHLO_COMPOSITE",
        [x, x],
        (3, 2),
        table="StableHLOComposite",
        decompositionSubgraphIndex=1,
    )
    b.op(
        "STABLEHLO_CASE",
        [b.input((), "int32"), zero, zero],
        (),
        table="StablehloCase",
        branchSubgraphIndices=[1, 1, 1],
    )
    b.start_subgraph()
    b.op("STABLEHLO_ADD", [b.input(()), b.input(())], ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    families: list[Callable[[Builder], None]] = [products, images, moves, arithmetic, recurrent]
    families += [indices, volumes]
    for dtype, more in (("float32", [detection, control, signals, stablehlo]), ("int8", [])):
        for family in families + more:
            builder = Builder(dtype)
            family(builder)
            builder.save(folder / f"{family.__name__}_{dtype}.tflite")


if __name__ == "__main__":
    main()
