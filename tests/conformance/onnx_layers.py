"""Generated convolutions, pools, resizes, quantized operators and loops against ONNX Runtime.

Floats must agree to 1e-4 of the peak, and quantized results to one step in at most 2% of them.

usage: onnx_layers.py NNREF SEED
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_running import distance, run_nnref, run_runtime, write_dump

rng = np.random.default_rng(int(sys.argv[2]))


class Graph:
    """Arrays among a node's operands become initializers. Inputs have a symbolic first size."""

    def __init__(self, opset=21):
        self.nodes, self.constants, self.feeds, self.opset = [], [], {}, opset

    def input(self, array):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = array
        return name

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def __call__(self, op, *operands, **attributes):
        domain, _, op = op.rpartition(":")
        inputs, name = [self.name_of(x) for x in operands], f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], domain=domain, **attributes))
        return name

    def model(self):
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(x.dtype),
                [f"{name}_n", *x.shape[1:]] if x.ndim > 1 else x.shape,
            )
            for name, x in self.feeds.items()
        ]
        output = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "case", inputs, [output], self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def reals(*shape):
    return rng.normal(size=shape).astype(np.float32)


def codes(dtype, *shape, reach=60):
    middle = (np.iinfo(dtype).min + np.iinfo(dtype).max + 1) // 2
    return np.asarray(middle + rng.integers(-reach, reach, shape), dtype)


def scale(around, *shape):
    return np.asarray(around * rng.uniform(0.8, 1.25, shape), np.float32)


def steps(dtype, around=0.05):
    return scale(around), codes(dtype, reach=9)


def built(build, *arguments, opset=21, **attributes):
    graph = Graph(opset)
    build(graph, *arguments, **attributes)
    return f"{build.__name__}{arguments}{attributes}", graph


def on_image(g, op, rank, *operands, **attributes):
    """After a convolution, so that the operator meets an image that is stored channels-last."""
    x = g("Conv", g.input(reals(*[2, 3, 7, 6][:rank])), reals(*[4, 3, 1, 1][:rank]))
    return g(op, x, *operands, **attributes)


def convolution(g, op, rank, group, **attributes):
    shape = [8, 4 // group] if op == "Conv" else [4, 8 // group]
    on_image(g, op, rank, reals(*[*shape, 3, 2][:rank]), reals(8), group=group, **attributes)


def windows():
    for op, rank, group in itertools.product(["Conv", "ConvTranspose"], [3, 4], [1, 2, 4]):
        n = rank - 2
        yield built(convolution, op, rank, group, dilations=[2, 1][:n], pads=[1, 0, 2, 1][: 2 * n])
        for mode in ["SAME_UPPER", "SAME_LOWER"]:
            yield built(convolution, op, rank, group, strides=[2, 1][:n], auto_pad=mode)
    yield built(convolution, "ConvTranspose", 4, 1, strides=[3, 2], output_padding=[2, 1])
    window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 0, 1]}
    for op, ceil_mode in itertools.product(["MaxPool", "AveragePool"], [0, 1]):
        yield built(on_image, op, 4, ceil_mode=ceil_mode, **window)
    yield built(on_image, "AveragePool", 4, count_include_pad=1, **window)
    yield built(on_image, "LpPool", 4, p=3, **window)
    for op, rank in itertools.product(["GlobalAveragePool", "GlobalMaxPool"], [3, 4]):
        yield built(on_image, op, rank)
    yield built(on_image, "GlobalLpPool", 4, opset=17)


def resize(g, factors, **attributes):
    on_image(g, "Resize", 4, "", np.float32([1, 1, *factors]), **attributes)


def resizes():
    grids = ["half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "asymmetric"]
    for factors, mode in itertools.product([(2, 4), (3, 0.5)], ["nearest", "linear", "cubic"]):
        for grid in [*grids, "align_corners"]:
            yield built(resize, factors, mode=mode, coordinate_transformation_mode=grid)
    for pick in ["round_prefer_ceil", "floor", "ceil"]:
        yield built(resize, (2, 2), nearest_mode=pick)
    yield built(resize, (0.6, 0.4), mode="linear", antialias=1)
    yield built(resize, (1.5, 1.5), mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5)
    for policy in ["stretch", "not_larger", "not_smaller"]:
        sizes = "", "", np.int64([4, 9])
        yield built(on_image, "Resize", 4, *sizes, axes=[2, 3], keep_aspect_ratio_policy=policy)
    for mode, factors in itertools.product(["nearest", "linear"], [(2, 2), (1.5, 3), (0.6, 0.7)]):
        yield built(on_image, "Resize", 4, np.float32([1, 1, *factors]), mode=mode, opset=10)
    yield built(on_image, "Upsample", 4, scales=[1.0, 1.0, 2.0, 3.0], opset=7)


def group(g, dtype, op, clamp):
    def dequantized(*shape):
        return g("DequantizeLinear", g.input(codes(dtype, *shape)), *steps(dtype))

    x = dequantized(2, 4, 6, 6)
    if op in ("Conv", "Depthwise", "ConvTranspose", "MatMul"):
        shape, axis = {"Depthwise": ((4, 1, 3, 3), 0), "MatMul": ((6, 4), 1)}.get(
            op, ((4, 4, 3, 3), int(op != "Conv"))
        )
        w = g("DequantizeLinear", codes(np.int8, *shape), scale(0.005, 4), axis=axis)
        bias = g("DequantizeLinear", codes(np.int8, 4), scale(0.01))
        if op == "Depthwise":
            y = g("Conv", x, w, bias, group=4)
        else:
            y = g(op, x, w) if op == "MatMul" else g(op, x, w, bias)
    elif op in ("Add", "Mul", "Concat"):
        y = g(op, x, dequantized(2, 4, 6, 6), **({"axis": 1} if op == "Concat" else {}))
    elif op == "Resize":
        y = g(op, x, "", np.float32([1, 1, 2, 2]), mode="linear")
    else:
        y = g(op, x, **({"kernel_shape": [3, 3]} if op in ("MaxPool", "AveragePool") else {}))
    if clamp:
        y = g("Clip", y, *map(np.float32, clamp))
    g("QuantizeLinear", y, *steps(dtype))


def groups():
    ops = ["Conv", "Depthwise", "ConvTranspose", "MatMul", "Add", "Mul", "Concat", "Resize"]
    ops += ["MaxPool", "AveragePool", "GlobalAveragePool", "Transpose", "Sigmoid", "Softmax"]
    types = itertools.cycle([np.int8, np.uint8, np.int16, np.uint16])
    for op, clamp in itertools.product(ops, [None, (0, 6), (-0.3, 1.1)]):
        yield built(group, next(types), op, clamp)


def qlinear(g, op, dtype, **attributes):
    def operand(*shape):
        return g.input(codes(dtype, *shape)), *steps(dtype)

    x, y = operand(2, 4, 5, 6), steps(dtype, 1 / 256 if op in ("Sigmoid", "Softmax") else 0.1)
    if op == "Concat":
        g("com.microsoft:QLinearConcat", *y, *x, *operand(2, 3, 5, 6), axis=1)
    else:
        other = operand(1, 4, 1, 6) if op in ("Add", "Mul") else ()
        g(f"com.microsoft:QLinear{op}", *x, *other, *y, **attributes)


def product(g, op, fixed, **attributes):
    def given(array):
        return array if fixed else g.input(array)

    is_conv = "Conv" in op
    x = g.input(codes(np.uint8, *((2, 3, 5, 6) if is_conv else (5, 6))))
    w = codes(np.uint8, *((4, 3, 2, 2) if is_conv else (6, 4)))
    sx, zx = map(given, steps(np.uint8))
    sw, zw = given(scale(0.01, 4)), given(codes(np.uint8, *(() if is_conv else (4,)), reach=5))
    sy, zy = map(given, steps(np.uint8))
    bias = codes(np.int32, 4, reach=900)
    operands = {
        "QLinearConv": (x, sx, zx, w, sw, zw, sy, zy, bias),
        "QLinearMatMul": (x, sx, zx, w, sw, zw, sy, zy),
        "com.microsoft:QGemm": (x, sx, zx, w, sw, zw, bias, sy, zy),
        "com.microsoft:MatMulIntegerToFloat": (x, w, sx, sw, zx, zw, reals(4)),
        "com.microsoft:DynamicQuantizeMatMul": (g.input(reals(5, 6)), w, sw, zw, reals(4)),
    }
    g(op, *operands.get(op, (x, w, zx, zw)), **attributes)


def quantized_operators():
    for dtype in [np.uint8, np.int8]:
        for op in ["Add", "Mul", "Concat", "Sigmoid", "GlobalAveragePool"]:
            yield built(qlinear, op, dtype)
        yield built(qlinear, "LeakyRelu", dtype, alpha=0.2)
        yield built(qlinear, "AveragePool", dtype, kernel_shape=[3, 3])
    ops = ["QLinearConv", "QLinearMatMul", "ConvInteger", "MatMulInteger"]
    ops += ["com.microsoft:MatMulIntegerToFloat", "com.microsoft:DynamicQuantizeMatMul"]
    for op, fixed in itertools.product(ops, [True, False]):
        yield built(product, op, fixed)
    for alpha in [1.0, 0.5]:
        yield built(product, "com.microsoft:QGemm", True, alpha=alpha)


def loop(g, turns):
    """Scans an image that it convolves on even turns, with weights from two graphs further out."""
    weights, x = g.name_of(reals(3, 3, 1, 1)), g.input(reals(1, 3, 2, 2))
    body = onnx.parser.parse_graph(f"""
        body (int64 i, bool c, float[1,3,2,2] v)
            => (bool more, float[1,3,2,2] w, float[1,3,2,2] s) {{
            two = Constant<value_int = 2>()
            rest = Mod(i, two)
            odd = Cast<to = 9>(rest)
            w = If(odd) <then_branch = a () => (float[1,3,2,2] p) {{ p = Add(v, {x}) }},
                         else_branch = b () => (float[1,3,2,2] q) {{ q = Conv(v, {weights}) }}>
            more = Identity(c)
            s = Tanh(w)
        }}""")
    inputs = [g.input(np.asarray(turns, np.int64)), g.name_of(True), x]
    g.nodes.append(helper.make_node("Loop", inputs, ["last", "all"], body=body))
    g("Add", "all", "last")


def agrees(actual, expected):
    if expected.dtype.kind == "f" or expected.itemsize > 2 or actual.shape != expected.shape:
        return distance(actual, expected) <= 1e-4
    moved = np.abs(actual.astype(int) - expected)
    return actual.dtype == expected.dtype and moved.max() <= 1 and moved.mean() <= 0.02


def main(nnref):
    cases = [*windows(), *resizes(), *groups(), *quantized_operators()]
    cases += [built(loop, turns) for turns in (1, 4)]
    failures = 0
    for name, graph in cases:
        with tempfile.TemporaryDirectory() as work:
            path = Path(work) / "case.onnx"
            onnx.save(graph.model(), path)
            try:
                ((output, expected),) = run_runtime(path, graph.feeds).items()
                files = write_dump(Path(work) / "inputs", graph.feeds)
                assert agrees(run_nnref(nnref, path, files, [output])[output], expected), "differs"
            except Exception as error:
                failures += 1
                print(f"{name}: {error}")
    print(f"{len(cases)} generated graphs: {len(cases) - failures} match ONNX Runtime")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
