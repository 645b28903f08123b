"""Holds single operators against ONNX Runtime, in the forms that ONNX's node cases lack.

    onnx_operators.py NNREF SEED [ONLY]

`run` must give ONNX Runtime's outputs, `diff` must pass them, and it must not pass them once a
value is changed. A case whose first input is an image also runs on one stored channels-last.
"""

import itertools
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import helper, numpy_helper
from onnx_running import call, distance, run_nnref, run_runtime, write_dump

rng = np.random.default_rng(int(sys.argv[2]))
MICROSOFT = "com.microsoft:"


@dataclass
class Case:
    """Arrays are run-time inputs, lists are constants, and None is an omitted input."""

    op: str
    opset: int
    inputs: tuple
    outputs: str
    attributes: dict


def case(op, opset, /, *inputs, outputs="y", **attributes):
    return Case(op, opset, inputs, outputs, attributes)


def reals(*shape, dtype=np.float32):
    return rng.normal(size=shape).astype(dtype)


def ints(low, high, *shape, dtype=np.int64):
    return rng.integers(low, high, shape).astype(dtype)


def constant(array):
    return [np.asarray(array)]


def image(dtype=np.float32):
    return reals(2, 4, 6, 8, dtype=dtype)


def pointwise_cases():
    functions = "Erf Softplus Mish Softsign HardSigmoid HardSwish Selu Celu Elu Gelu Sigmoid Tanh"
    for op in f"{functions} Tan Atan Sinh Cosh Asinh Sign Shrink ThresholdedRelu Round".split():
        yield case(op, 21, 3 * image())
    for op in ("Asin", "Acos", "Atanh"):
        yield case(op, 21, np.tanh(image()))
    yield case("Acosh", 21, np.cosh(image()))
    yield case("Gelu", 20, image(), approximate="tanh")
    for op in ("Gelu", "FastGelu", "QuickGelu"):
        yield case(MICROSOFT + op, 17, image())
    for op in ("BiasGelu", "FastGelu"):
        yield case(MICROSOFT + op, 17, image(), reals(8))
    yield case("Clip", 7, image(), min=-0.5, max=0.25)
    yield case("Clip", 13, image(), None, constant(np.float32(0.5)))
    yield case("PRelu", 9, image(), constant(reals(4, 1, 1)))
    yield case("Where", 16, reals(4, 1, 8) > 0, image(), reals(1))
    for dtype in (np.float16, np.float32, np.float64):
        for op in ("Add", "Sub", "Mul", "Div", "Max", "Mean", "Sum"):
            if (op, dtype) != ("Mean", np.float64):
                yield case(op, 13, image(dtype), reals(6, 1, dtype=dtype))
        yield case("Pow", 15, np.abs(image(dtype)), reals(8, dtype=dtype))
        for op in ("Exp", "Tanh", "Sigmoid", "Reciprocal", "Softmax"):
            yield case(op, 13, image(dtype))
    for dtype in (np.int8, np.uint16, np.int64):
        for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
            yield case(op, 18, ints(-99, 99, 3, 5, dtype=dtype), ints(-99, 99, 5, dtype=dtype))
        yield case("BitwiseNot", 18, ints(-99, 99, 5, dtype=dtype))


def moving_cases():
    yield case("Slice", 9, image(), starts=[1, -3], ends=[2**63 - 1, -1], axes=[1, 3])
    yield case("Slice", 13, image(), [-1, 1], [-99, 5], [1, -2], [-2, 3])
    yield case("Slice", 13, image(), [1, 1], [2, 3])
    yield case("Slice", 13, image(), [1, -9], [-9, -20], None, [-1, -1])
    yield case("Split", 11, image(), outputs="abc", axis=1, split=[1, 2, 1])
    yield case("Split", 18, image(), outputs="abc", axis=-1, num_outputs=3)
    yield case("Squeeze", 11, reals(1, 3, 1, 2), axes=[-2])
    yield case("Unsqueeze", 11, image(), axes=[-1, 1])
    yield case("Flatten", 11, image(), axis=4)
    yield case("Expand", 13, reals(3, 1), [2, 1, 4])
    yield case("Dropout", 7, image(), ratio=0.5)
    yield case("Pad", 7, image(), pads=[0, 1, 2, 3, 0, 0, 1, 2], value=1.5)
    yield case("Pad", 13, image(), [0, -1, 2, 0, 0, 0, -2, 1])
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield case("Pad", 19, image(), [1, 2, 3, 0], None, [-1, 2], mode=mode)
    for mode in ("DCR", "CRD"):
        yield case("DepthToSpace", 13, reals(2, 8, 3, 2), blocksize=2, mode=mode)
    yield case("SpaceToDepth", 13, image(), blocksize=2)
    for reduction in ("add", "mul", "max", "min"):
        updates = ints(-4, 4, 2, 3, 5, 8), reals(2, 3, 5, 8)
        yield case("ScatterElements", 18, image(), *updates, axis=1, reduction=reduction)
        updates = ints(-2, 2, 5, 2), reals(5, 6, 8)
        yield case("ScatterND", 18, image(), *updates, reduction=reduction)
    yield case("GatherND", 13, image(), ints(-4, 4, 2, 3, 2), batch_dims=1)
    yield case("NonZero", 13, ints(0, 2, 3, 4, 2))
    yield case("Range", 11, *(np.array(value, np.float32) for value in (9, -3.2, -0.3)))


def reducing_cases():
    kinds = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
    for kind, axes, keep in itertools.product(kinds, ([1], [-1, 2], [0, 3], [1, 2]), (0, 1)):
        yield case("Reduce" + kind, 18, np.abs(image()) + 0.5, axes, keepdims=keep)
    for kind in kinds:
        yield case("Reduce" + kind, 11, np.abs(reals(3, 4)), axes=[-1])
        yield case("Reduce" + kind, 18, np.abs(reals(3, 4)), ints(0, 1, 0))
    yield case("ReduceSum", 18, image(), noop_with_empty_axes=1)
    yield case("ReduceMax", 20, reals(5, 2) > 0, [1])
    yield case("ReduceL2", 18, ints(-9, 9, 4, 5, dtype=np.int32), [1])
    for op, opset, axis in itertools.product(
        ("Softmax", "LogSoftmax", "Hardmax"), (11, 13), (1, 3)
    ):
        yield case(op, opset, image(), axis=axis)
    yield case("TopK", 9, image(), outputs="vi", k=2, axis=1)
    yield case("CumSum", 14, image(), constant(2), exclusive=1, reverse=1)
    for p in (1, 2):
        yield case("LpNormalization", 13, image(), axis=1, p=p)
    yield case("LRN", 13, image(), size=3, alpha=0.5)
    yield case("InstanceNormalization", 13, reals(2, 3, 7), reals(3), reals(3))
    yield case("GroupNormalization", 21, image(), reals(4), reals(4), num_groups=2)
    yield case("MeanVarianceNormalization", 13, image())
    for equation, shapes in {
        "bhid,bhjd->bhij": ((2, 3, 4, 5), (2, 3, 6, 5)),
        "...ij,...jk": ((2, 1, 3, 4), (1, 5, 4, 2)),
        "iij,jk,kl->li": ((3, 3, 2), (2, 4), (4, 5)),
    }.items():
        yield case("Einsum", 12, *(reals(*shape) for shape in shapes), equation=equation)


def recurrent_cases():
    def weights(*shape):
        return constant(reals(*shape) / 3)

    for (op, gates), direction in itertools.product(
        {"RNN": 1, "GRU": 3, "LSTM": 4}.items(), ("forward", "reverse", "bidirectional")
    ):
        n = 2 if direction == "bidirectional" else 1
        inputs = reals(30, 3, 5), weights(n, gates * 4, 5), weights(n, gates * 4, 4)
        inputs += weights(n, gates * 8), np.array([30, 1, 17], np.int32), reals(n, 3, 4)
        inputs += (reals(n, 3, 4), weights(n, 12)) if op == "LSTM" else ()
        names = ["HardSigmoid", "Tanh", "LeakyRelu"][: max(gates - 1, 1)] * n
        own = {"RNN": {}, "GRU": {"linear_before_reset": 1}, "LSTM": {"input_forget": 1}}[op]
        functions = {
            "activations": names,
            "activation_alpha": [0.3] * 4,
            "activation_beta": [0.4] * 2,
        }
        for more in ({}, own, {"clip": 0.7}, functions):
            outputs = "yhc" if op == "LSTM" else "yh"
            yield case(op, 14, *inputs, outputs=outputs, hidden_size=4, direction=direction, **more)
    inputs = reals(8, 3, 5), weights(1, 16, 5), weights(1, 16, 4)
    yield case("LSTM", 14, *inputs, outputs="-h", hidden_size=4)
    for batch, n, per_row in itertools.product((1, 3), (1, 2), (False, True)):
        # Larger codes saturate ONNX Runtime's kernels on processors without VNNI.
        codes = [constant(ints(-63, 64, n, width, 16, dtype=np.int8)) for width in (5, 4)]
        shape = (n, 16)[: 1 + per_row]
        scales = constant(rng.uniform(4e-3, 8e-3, shape).astype(np.float32))
        scales = (scales, constant(np.zeros(shape, np.int8))) * 2
        names = ["HardSigmoid", "Tanh", "Tanh"]
        functions = {"activations": names, "activation_alpha": [0.3], "activation_beta": [0.4]}
        lengths = np.int32([7, 1, 4][:batch]) if per_row else None
        inputs = reals(9, batch, 5), *codes, weights(n, 32), lengths, reals(n, batch, 4) / 3
        yield case(
            MICROSOFT + "DynamicQuantizeLSTM",
            17,
            *inputs,
            None,
            None,
            *scales,
            outputs="yhc",
            hidden_size=4,
            direction=("forward", "bidirectional")[n - 1],
            **(functions if n == 1 and per_row else {}),
        )


def detection_cases():
    boxes = rng.uniform(-8, 12, (9, 2)).astype(np.float32)
    boxes = np.hstack([boxes, boxes + rng.uniform(0, 14, (9, 2)).astype(np.float32)])
    sizes = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    for opset, mode, ratio in itertools.product((10, 16), ("avg", "max"), (0, 2)):
        numbers = ints(0, 2, 9)
        yield case(
            "RoiAlign", opset, image(), boxes, numbers, mode=mode, sampling_ratio=ratio, **sizes
        )
    rows = np.hstack([ints(0, 2, 9, 1, dtype=np.float32), boxes])
    for shape, scale in ([2, 3], 0.5), ([7, 3], 1.0):
        yield case("MaxRoiPool", 17, image(), rows, pooled_shape=shape, spatial_scale=scale)
    for centred in (0, 1):
        limits = [7], np.float32([0.2]), np.float32([-0.5])
        inputs = np.abs(reals(2, 20, 4)), reals(2, 3, 20)
        yield case("NonMaxSuppression", 11, *inputs, *limits, center_point_box=centred)


def attention_cases():
    def attend(steps, past, lengths, packed=False, extra=(), **attributes):
        parts = [reals(2, steps, heads * 32) for heads in (4, 2, 2)]
        parts = [np.concatenate(parts, -1), None, None] if packed else parts
        caches = [reals(2, 2, past, 32) for _ in range(2)]
        sizes = np.int32(lengths) - 1, np.array(max(lengths), np.int32)
        return case(
            MICROSOFT + "GroupQueryAttention",
            *(21, *parts, *caches, *sizes, *extra),
            outputs="ykv",
            num_heads=4,
            kv_num_heads=2,
            **attributes,
        )

    for packed, (steps, past, lengths) in itertools.product(
        (False, True), ((5, 0, [5, 5]), (1, 6, [7, 7]), (1, 6, [7, 4]))
    ):
        yield attend(steps, past, lengths, packed)
        yield attend(steps, past, lengths, packed, local_window_size=3, softcap=2.0, scale=0.3)
        yield attend(steps, past, lengths, packed, [None] * 3 + [reals(1, 4, steps, max(lengths))])
        for pairs, interleaved in ((16, 0), (8, 1)):
            tables = constant(reals(9, pairs) / 2), constant(reals(9, pairs) / 2)
            yield attend(
                steps, past, lengths, packed, tables, do_rotary=1, rotary_interleaved=interleaved
            )


def language_cases():
    for dtype in (np.float32, np.float16):
        x, skip, row = (reals(*shape, dtype=dtype) for shape in ((2, 5, 48), (2, 5, 48), (48,)))
        yield case("LayerNormalization", 17, x + 3, row, row[::-1].copy(), outputs="ymi")
        yield case("RMSNormalization", 23, x, row)
        yield case("SimplifiedLayerNormalization", 17, x, row, epsilon=0.01, stash_type=1)
        op = MICROSOFT + "SkipSimplifiedLayerNormalization"
        yield case(op, 17, x, skip, row, outputs="y--s", epsilon=1e-5)
        yield case(op, 17, x, skip[:1], row, -row, epsilon=0.1)
        op = MICROSOFT + "SkipLayerNormalization"
        yield case(op, 17, x, skip, row, row / 2, -row, outputs="y--s", epsilon=1e-5)
    for x, interleaved in itertools.product((reals(2, 5, 24), reals(2, 3, 5, 8)), (0, 1)):
        op, how = MICROSOFT + "RotaryEmbedding", {"interleaved": interleaved, "num_heads": 3}
        yield case(op, 17, x, ints(0, 9, 2, 5), reals(9, 4), reals(9, 4), interleaved=interleaved)
        yield case(
            op, 17, x, ints(0, 4, 1), reals(9, 2), reals(9, 2), rotary_embedding_dim=4, **how
        )
        yield case("RotaryEmbedding", 23, x, reals(9, 4), reals(9, 4), ints(0, 9, 2, 5), **how)
        yield case("RotaryEmbedding", 23, x, reals(2, 5, 4), reals(2, 5, 4), **how)


def packed_cases():
    def product(bits, block, zeros=None, dtype=np.float32, **attributes):
        blocks = -(-80 // block)
        codes = ints(0, 256, 7, blocks, block * bits // 8, dtype=np.uint8)
        points = {
            "packed": constant(ints(0, 256, 7 * -(-blocks * bits // 8), dtype=np.uint8)),
            "float": constant(reals(7 * blocks) + 8),
        }.get(zeros)
        scales, bias = constant(reals(7 * blocks, dtype=dtype)), constant(reals(7, dtype=dtype))
        inputs = reals(2, 3, 80, dtype=dtype), constant(codes), scales, points, None, bias
        op = MICROSOFT + "MatMulNBits"
        return case(op, 21, *inputs, K=80, N=7, bits=bits, block_size=block, **attributes)

    for bits, block, zeros in itertools.product((2, 4, 8), (16, 32, 128), (None, "packed")):
        yield product(bits, block, zeros)
    yield product(4, 32, "float")
    yield product(4, 32, dtype=np.float16)
    yield product(4, 32, accuracy_level=4)


def build(c, channels_last):
    feeds, constants, names, nodes = {}, [], [], []
    for k, value in enumerate(c.inputs):
        names.append("" if value is None else f"x{k}")
        if isinstance(value, list):
            array = value[0] if isinstance(value[0], np.ndarray) else np.int64(value)
            constants.append(numpy_helper.from_array(array, names[k]))
        elif value is not None:
            feeds[names[k]] = value
    if channels_last:
        nodes.append(helper.make_node("MaxPool", ["x0"], ["image"], kernel_shape=[1, 1]))
        names[0] = "image"
    domain, _, op = c.op.rpartition(":")
    outputs = [name.strip("-") for name in c.outputs]
    nodes.append(helper.make_node(op, names, outputs, domain=domain, **c.attributes))
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs if name]
    imports = [helper.make_opsetid("", c.opset), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "case", declared, results, constants)
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds


def first_array(c):
    return c.inputs[0][0] if isinstance(c.inputs[0], list) else c.inputs[0]


def tolerance(c):
    if c.attributes.get("accuracy_level") == 4:
        return 2e-2  # ONNX Runtime rounds the input to int8
    return {"float16": 2e-3, "float64": 1e-13}.get(first_array(c).dtype.name, 1e-5)


def with_a_fault(y):
    changed = y.copy()
    changed.flat[y.size // 2] += np.abs(y).max() / 4 + 0.01
    return changed


def check(nnref, c, channels_last, work):
    model, feeds = build(c, channels_last)
    path = work / "model.onnx"
    path.write_bytes(model.SerializeToString())
    expected = run_runtime(path, feeds)
    actual = run_nnref(nnref, path, write_dump(work / "inputs", feeds), expected)
    for name, y in expected.items():
        if (error := distance(actual[name], y)) > tolerance(c):
            return f"{name} is off by {error:.3g} of its peak"
    write_dump(work / "sound", feeds | expected)
    call(nnref, "diff", path, work / "sound")
    name, y = next(iter(expected.items()))
    if y.dtype.kind == "f":
        write_dump(work / "faulty", feeds | expected | {name: with_a_fault(y)})
        call(nnref, "diff", path, work / "faulty", exits=(1,))
    return None


FAMILIES = pointwise_cases, moving_cases, reducing_cases, recurrent_cases, detection_cases
FAMILIES += attention_cases, language_cases, packed_cases


def main(nnref, _seed, only="", families=FAMILIES):
    total = failed = 0
    for number, c in enumerate(c for family in families for c in family()):
        is_image = first_array(c).ndim == 4 and first_array(c).dtype == np.float32
        for channels_last in (False, True)[: 1 + is_image] if re.search(only, c.op) else ():
            try:
                with tempfile.TemporaryDirectory() as work:
                    problem = check(nnref, c, channels_last, Path(work))
            except Exception as error:
                problem = str(error)
            total += 1
            if problem:
                failed += 1
                layout = ", channels-last" if channels_last else ""
                print(f"FAIL {number}: {c.op}-{c.opset} {c.attributes}{layout}: {problem}")
    print(f"{total - failed} of {total} single operators agree with ONNX Runtime")
    return failed > 0 or total == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
