"""One-operator models of the builtins that op_recipes.py, among the shared tools, lacks."""

import ml_dtypes  # noqa: F401 (it gives NumPy the name "bfloat16")
import numpy as np
from flatbuffers import flexbuffers
from op_recipes import Case
from tflite_build import Graph, Quant, litert

schema = litert()[1]
FLOATS = ("float32", "float16", "bfloat16", "float64")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
COMPLEX = ("complex64", "complex128")
ANY = (*FLOATS, *INTEGERS, "bool")
# LiteRT's two operators on diagonals take any other type for float32.
DIAGONAL = ("float32", "int8", "uint8", "int32", "int64")
RECIPES = {}


def recipe(names, dtypes=ANY):
    def register(function):
        RECIPES.update({name: (function, dtypes) for name in names.split()})
        return function

    return register


class Draw(Case):
    """Its integers have no scale, and its options may be of the schema's second union."""

    def quant(self, dtype="", span=0):
        return None

    def values(self, shape, quant=None, dtype=""):
        dtype = dtype or self.dtype
        if dtype in COMPLEX:
            return np.asarray(self.rng.normal(size=(*shape, 2)) @ [1, 1j], dtype)
        if dtype in INTEGERS:
            return np.asarray(self.rng.integers(0 if dtype[0] == "u" else -9, 10, shape), dtype)
        if dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        return np.asarray(self.rng.normal(0, 2, shape), dtype)

    def longs(self, values):
        return self.const(np.array(values, np.int64))

    def indices(self, low, high, shape):
        return self.input(np.asarray(self.rng.integers(low, high, shape), np.int32))

    def sizes(self, count, low, high):
        return self.rng.integers(low, high + 1, count).tolist()

    def body(self, name):
        """A subgraph that joins two scalars, or without a name keeps the second."""
        graph = Graph()
        a, b = graph.input(self.values([])), graph.input(self.values([]))
        graph.outputs = [b]
        if name:
            graph.op(name, [a, b], [graph.tensor([], self.dtype)])
        self.callees = [graph]
        return 1

    def combiner(self):
        names = "MAXIMUM", "MINIMUM", "ADD", "MULTIPLY"
        return "STABLEHLO_" + self.pick(*names[: 2 if self.dtype in FLOATS[1:3] else 4])

    def model(self):
        moved = {}
        for g, graph in enumerate([self, *self.callees]):
            for k, op in enumerate(graph.ops):
                if hasattr(schema.BuiltinOptions2, op.table + "Options"):
                    moved[g, k] = op, op.table, op.options
                    op.table, op.options = "", {}
        model = super().model()
        for (g, k), (op, table, options) in moved.items():
            op.table, op.options = table, options
            written = model.subgraphs[g].operators[k]
            written.builtinOptions2Type = getattr(schema.BuiltinOptions2, table + "Options")
            written.builtinOptions2 = getattr(schema, table + "OptionsT")(**options)
        return model


@recipe("SIGN ZEROS_LIKE")
@recipe("MATRIX_DIAG", DIAGONAL)
def unary(c):
    c.emit([c.x(c.shape(1, 3))], c.out())


@recipe("ATAN2 BITWISE_XOR STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_AND")
@recipe("STABLEHLO_MAXIMUM STABLEHLO_MINIMUM")
def binary(c):
    shape = c.shape()
    c.emit([c.x(shape), c.x(shape)], c.out())


@recipe("RIGHT_SHIFT STABLEHLO_SHIFT_LEFT", INTEGERS)
def shift(c):
    shape = c.shape()
    counts = c.values(shape) * 5 if c.name == "RIGHT_SHIFT" else np.abs(c.values(shape)) % 8
    c.emit([c.input(c.values(shape) * 13), c.input(counts)], c.out())


@recipe("CUMSUM")
def cumsum(c):
    shape = c.shape()
    inputs = [c.x(shape), c.ints(c.axis(len(shape)))]
    c.emit(inputs, c.out(), "Cumsum", exclusive=c.chance(), reverse=c.chance())


@recipe("RANGE")
def steps(c):
    start, step = c.pick((0, 0.1), (1, 0.3), (5, -0.7)) if c.dtype in FLOATS else (2, 3)
    given = start, start + step * c.between(3, 20), step
    c.emit([c.const(np.array(value, c.dtype)) for value in given], c.out())


@recipe("BITCAST", (*FLOATS, *INTEGERS))
def bitcast(c):
    other = c.pick("uint8", "int16", "int32")
    ratio = np.dtype(other).itemsize // np.dtype(c.dtype).itemsize
    c.emit([c.x([3, ratio or 2])], c.out(other))


@recipe("BUCKETIZE")
def bucketize(c):
    c.emit([c.x(c.shape())], c.out("int32"), "Bucketize", boundaries=[-3, 0, 0, 1.5, 4])


@recipe("FAKE_QUANT", ("float32",))
def fake_quant(c):
    low, high = c.pick((-3.1, 2.7), (0.5, 4), (-5, -1))
    c.emit([c.x(c.shape(2))], c.out(), "FakeQuant", min=low, max=high, numBits=c.pick(4, 8, 16))


@recipe("ONE_HOT")
def one_hot(c):
    shape = c.shape(1, 3)
    inputs = [c.indices(-1, 6, shape), c.ints(5), c.x([]), c.x([])]
    c.emit(inputs, c.out(), "OneHot", axis=c.between(-1, len(shape)))


@recipe("WHERE")
def where(c):
    shape = c.shape(2)
    c.emit([c.input(c.values(shape) * c.values(shape, dtype="bool"))], c.out("int64"))


@recipe("UNIQUE")
def unique(c):
    index = c.pick("int32", "int64")
    x = c.input(c.rng.choice(c.values([6]), 15))
    code = getattr(schema.TensorType, index.upper())
    c.emit([x], [c.out(), c.out(index)], "Unique", idxOutType=code)


@recipe("REVERSE_SEQUENCE")
def reverse_sequence(c):
    shape = c.sizes(4, 2, 4)
    time, batch = c.rng.permutation(4)[:2].tolist()
    inputs = [c.x(shape), c.indices(0, shape[time] + 1, [shape[batch]])]
    c.emit(inputs, c.out(), "ReverseSequence", seqDim=time, batchDim=batch)


@recipe("MATRIX_SET_DIAG", DIAGONAL)
def set_diagonal(c):
    size = c.between(1, 4)
    c.emit([c.x([2, size, size + c.between(0, 2)]), c.x([2, size])], c.out())


@recipe("SCATTER_ND")
def scatter_nd(c):
    depth = c.between(1, 3)
    inputs = [c.indices(0, 3, [2, 4, depth]), c.x([2, 4, *[3, 4, 5][depth:]]), c.ints([3, 4, 5])]
    c.emit(inputs, c.out())


@recipe("SPARSE_TO_DENSE")
def sparse_to_dense(c):
    places, shape = c.pick(([[0, 1], [2, 0], [2, 3]], [3, 4]), ([1, 4, 5], [7]))
    inputs = [c.input(np.int32(places)), c.ints(shape), c.x(c.pick([], [3])), c.x([])]
    c.emit(inputs, c.out(), "SparseToDense", validateIndices=c.chance())


@recipe("SEGMENT_SUM")
def segment_sum(c):
    c.emit([c.x([6, 3]), c.input(np.int32([0, 0, 1, 2, 2, 2]))], c.out())


@recipe("UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN")
def unsorted_segments(c):
    c.emit([c.x([3, 2, 4]), c.indices(-1, 4, c.pick([3], [3, 2])), c.ints([5])], c.out())


@recipe("BROADCAST_ARGS", ("int32", "int64"))
def broadcast_args(c):
    c.emit([c.input(np.array(shape, c.dtype)) for shape in ([4, 1, 3], [5, 1])], c.out())


@recipe("DYNAMIC_UPDATE_SLICE")
def update_slice(c):
    shape = c.shape()
    update = [c.between(1, size) for size in shape]
    c.emit([c.x(shape), c.x(update), c.indices(-1, 5, [len(shape)])], c.out())


@recipe("RFFT2D", ("float32",))
def rfft2d(c):
    lengths = c.ints([c.pick(1, 2, 8), c.pick(2, 16, 64)])
    c.emit([c.x([2, c.between(1, 9), c.between(2, 40)]), lengths], c.out("complex64"))


@recipe("REAL IMAG COMPLEX_ABS", COMPLEX)
def complex_to_real(c):
    c.emit([c.x(c.shape())], c.out("float32" if c.dtype == "complex64" else "float64"))


@recipe("complex:RESHAPE complex:TRANSPOSE complex:EXPAND_DIMS", COMPLEX)
@recipe("complex:MUL complex:CAST complex:SHAPE", COMPLEX)
def complex_operands(c):
    c.name = c.name.removeprefix("complex:")
    x = c.x([2, 3, 4])
    if c.name == "MUL":
        c.emit([x, c.x([3, 1])], c.out(), "Mul")
    elif c.name == "CAST":
        real = c.op("CAST", [x], [c.tensor([2, 3, 4], "float32")])
        c.emit([real], c.out())
    elif c.name == "SHAPE":
        c.emit([x], c.out("int32"), "Shape", outType=schema.TensorType.INT32)
    else:
        argument = {"RESHAPE": [4, -1], "TRANSPOSE": [2, 0, 1], "EXPAND_DIMS": -1}[c.name]
        c.emit([x, c.ints(argument)], c.out())


@recipe("CONV_3D CONV_3D_TRANSPOSE", FLOATS)
def conv_3d(c):
    cells, taps = np.array(c.sizes(3, 5, 8)), np.array(c.sizes(3, 1, 3))
    strides, dilations, padding = c.sizes(3, 1, 2), c.sizes(3, 1, 2), c.between(0, 1)
    options = {f"stride{axis}": size for axis, size in zip("DHW", strides, strict=True)}
    options |= {f"dilation{a}Factor": size for a, size in zip("DHW", dilations, strict=True)}
    w = c.x([*taps, 3, 4], const=True)
    if c.name == "CONV_3D":
        inputs = [c.x([2, *cells, 3]), w, c.x([4], const=True)]
    else:
        positions = -((cells - padding * (taps - 1) * dilations) // -np.array(strides))
        inputs = [c.ints([2, *cells, 3]), w, c.x([2, *positions, 4]), c.x([3], const=True)]
    inputs = inputs[: len(inputs) - c.chance(0.3)]
    c.emit(inputs, c.out(), "Conv3D", padding=padding, **options, **c.activation())


@recipe("DILATE")
def dilate(c):
    c.emit([c.x(c.sizes(3, 1, 4)), c.ints(c.sizes(3, 1, 3)), c.x([])], c.out(), "Dilate")


@recipe("STABLEHLO_PAD")
def stablehlo_pad(c):
    lists = {"edgePaddingLow": c.sizes(3, -1, 2), "edgePaddingHigh": c.sizes(3, -1, 2)}
    inputs = [c.x(c.sizes(3, 3, 5)), c.x([])]
    c.emit(inputs, c.out(), "StablehloPad", interiorPadding=c.sizes(3, 0, 2), **lists)


@recipe("REDUCE_WINDOW")
def reduce_window(c):
    function = c.between(5, 6) if c.dtype == "bool" else c.between(1, 4)
    window = [c.longs(c.sizes(2, 1, 2)) for _ in range(3)]
    inputs = [c.x(c.sizes(2, 4, 7)), c.x([], const=True), *window]
    c.emit(inputs, c.out(), "ReduceWindow", reduceFunction=function)


@recipe("STABLEHLO_REDUCE_WINDOW")
def stablehlo_reduce_window(c):
    names = "windowDimensions", "windowStrides", "baseDilations", "windowDilations"
    lists = {name: c.sizes(2, 1, 2) for name in names} | {"padding": c.sizes(4, -1, 2)}
    inputs = [c.x(c.sizes(2, 6, 8)), c.x([], const=True)]
    body = c.body(c.combiner())
    c.emit(inputs, c.out(), "StablehloReduceWindow", bodySubgraphIndex=body, **lists)


def windows(c):
    """Indices, and the lists that a gather and a scatter share, for an operand of [4, 5, 3]."""
    flat, index_axis = c.between(0, 2), c.between(0, 2)
    shape = [2, 3]
    shape.insert(index_axis, 2)
    axes = sorted(c.rng.permutation(4)[:2].tolist())
    return c.indices(0, 4, shape), axes, [flat], c.rng.permutation(3)[:2].tolist(), index_axis


@recipe("STABLEHLO_GATHER")
def stablehlo_gather(c):
    indices, *lists = windows(c)
    names = "offsetDims", "collapsedSliceDims", "startIndexMap", "indexVectorDim"
    options = dict(zip(names, lists, strict=True))
    sizes = [1 if d in lists[1] else c.between(1, 3) for d in range(3)]
    y = c.tensor([1] * 4, c.dtype)
    c.emit([c.x([4, 5, 3]), indices], y, "StablehloGather", sliceSizes=sizes, **options)


@recipe("STABLEHLO_SCATTER")
def stablehlo_scatter(c):
    indices, *lists = windows(c)
    names = "updateWindowDims", "insertedWindowDims", "scatterDimsToOperandDims", "indexVectorDim"
    options = dict(zip(names, lists, strict=True))
    shape = [2, 3]
    for axis in lists[0]:
        shape.insert(axis, 2)
    options["updateComputationSubgraphIndex"] = c.body(c.pick("", c.combiner(), c.combiner()))
    c.emit([c.x([4, 5, 3]), indices, c.x(shape)], c.out(), "StablehloScatter", **options)


def scaling(c, shape):
    """A subgraph of two operators."""
    graph = Graph()
    x = graph.input(c.values(shape))
    product = graph.op(
        "MUL", [x, graph.const(c.values(shape))], [graph.tensor(shape, c.dtype)], "Mul"
    )
    graph.op("ADD", [product, x], [graph.tensor(shape, c.dtype)], "Add")
    return graph


@recipe("STABLEHLO_COMPOSITE", ("float32", "int32"))
def composite(c):
    shape = c.shape()
    c.callees = [scaling(c, shape)]
    c.emit([c.x(shape)], c.out(), "StableHLOComposite", decompositionSubgraphIndex=1)
    c.ops[0].options |= {"name": "test.scale", "compositeAttributes": list(flexbuffers.Dumps({}))}


@recipe("STABLEHLO_CASE", ("float32", "int32"))
def case(c):
    shape = c.shape()
    c.callees = [scaling(c, shape) for _ in range(3)]
    inputs = [c.indices(-1, 4, []), c.x(shape)]
    c.emit(inputs, c.out(), "StablehloCase", branchSubgraphIndices=[1, 2, 3])


@recipe("quant_spec:FULLY_CONNECTED", ("float32",))
def quant_spec(c):
    c.name = "FULLY_CONNECTED"
    units, depth = c.between(2, 9), 32 * c.between(1, 4)
    packed = c.rng.integers(0, 256, units * depth // 4, np.uint8)
    scales = Quant(c.rng.uniform(0.01, 0.3, units).astype(np.float32))
    inputs = [c.x([3, depth]), c.tensor([units, depth], "int2", scales, data=packed)]
    name = c.pick("c", "") + "int2_fp32_int4_e8m0_drq"
    spec = list(flexbuffers.Dumps({"spec": name, "act_dilation": c.pick(0.0, 0.5, 1.5)}))
    inputs.append(c.x([units], const=True) if c.chance() else -1)
    c.emit(inputs, c.out(), "FullyConnected", quantSpec=spec, **c.activation())
