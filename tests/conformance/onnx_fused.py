"""As onnx_operators.py, for attention and for what ONNX Runtime's optimizer and quantizer write.

onnx_fused.py NNREF SEED [ONLY]
"""

import itertools
import sys

import numpy as np
from onnx import helper
from onnx_operators import MICROSOFT, case, constant, image, ints, main, reals, rng


def fused(op, *inputs, **attributes):
    return case(MICROSOFT + op, 21, *inputs, **attributes)


def flags(*shape):
    """At least the first key is seen."""
    seen = ints(0, 2, *shape, dtype=np.int32)
    seen[..., 0] = 1
    return seen


def codes(*shape, dtype=np.uint8):
    """Of 7 bits, since ONNX Runtime's sums of larger pairs saturate without VNNI."""
    return ints(0, 128, *shape, dtype=dtype)


def steps(scale, zero=3):
    return constant(np.float32(scale)), constant(np.uint8(zero))


def product_cases():
    w, bias = constant(reals(6, 4, 3, 3)), constant(reals(6))
    activations = {"Relu": None, "Tanh": None, "Sigmoid": None, "LeakyRelu": [0.2]}
    for name, given in (activations | {"Clip": [-1.0, 2.0], "HardSigmoid": [0.3, 0.4]}).items():
        for z in (None, reals(2, 6, 4, 6)):
            yield fused("FusedConv", image(), w, bias, z, activation=name, activation_params=given)
    yield fused("FusedConv", image(), w, activation="Clip", activation_params=[0.0, 6.0])
    takes = {"Elu": "a", "HardSigmoid": "ab", "LeakyRelu": "a", "Selu": "ag", "Relu": ""}
    for name, letters in (takes | {"Softplus": "", "Softsign": "", "ThresholdedRelu": "a"}).items():
        given = {f"activation_{k}": 0.3 for k in ("alpha", "beta", "gamma") if k[0] in letters}
        yield fused(
            "FusedGemm", reals(3, 5), reals(4, 5), reals(4), activation=name, transB=1, **given
        )
    for batch_a, batch_b, a, b in itertools.product((0, 1), repeat=4):
        how = {"transBatchA": batch_a, "transBatchB": batch_b, "transA": a, "transB": b}
        yield fused("FusedMatMul", reals(3, 3, 3, 3), reals(3, 3, 3, 3), alpha=0.5, **how)
    yield fused("TransposeMatMul", reals(2, 4, 3), reals(4, 5), transA=1)


def quantized_cases():
    x = codes(2, 6, 5, 4)
    for last in (0, 1):
        w, both = constant(codes(3, 4 if last else 6, 2, 2)), (*steps(0.1), *steps(0.125))
        yield fused(
            "QLinearConv", x, *steps(0.1), w, *steps(0.01, 60), *steps(0.7), channels_last=last
        )
        yield fused("QLinearGlobalAveragePool", x, *steps(0.1), *steps(0.0777), channels_last=last)
        pool = {"kernel_shape": [3, 3], "channels_last": last}
        yield fused("QLinearAveragePool", x, *steps(0.1), *steps(0.0777), **pool)
    yield fused("NhwcMaxPool", x, kernel_shape=[2, 3], strides=[2, 1])
    yield fused("QLinearWhere", x > 60, x, *steps(0.1), x[::-1].copy(), *steps(0.0777), *both[:2])
    for op in ("QLinearAdd", "QLinearMul"):
        yield fused(op, x, *steps(0.1), x[::-1].copy(), *steps(0.0777), *steps(0.4321))
    yield fused("QLinearSigmoid", x, *steps(0.03, 60), *steps(1 / 256, 0))
    yield fused("QLinearLeakyRelu", x, *steps(0.03, 60), *steps(0.0217, 60), alpha=0.3)
    yield fused("QLinearConcat", *steps(0.1), x, *steps(0.0777), axis=1)
    a, w = codes(3, 5), constant(codes(5, 5))
    yield fused("QGemm", a, *steps(0.1), w, *steps(0.02, 60), constant(ints(-99, 99, 5, dtype="i")))
    yield fused("MatMulIntegerToFloat", a, w, steps(0.1)[0], steps(0.2)[0])
    yield fused("DynamicQuantizeMatMul", reals(3, 5), w, *steps(0.02, 60))
    for axis, opset in ((1, 11), (1, 13), (-1, 13)):
        yield fused(
            "QLinearSoftmax", x // 127, *steps(0.1), *steps(1 / 256, 0), axis=axis, opset=opset
        )
    yield fused("QuantizeLinear", reals(3, 3), constant(np.float32([0.1, 0.2, 0.3])))
    yield fused("DequantizeLinear", codes(3, 3), constant(np.float32([0.1, 0.2, 0.3])))
    for bits, zeros in itertools.product((2, 4, 8), (False, True)):
        table = constant(ints(0, 256, 6, 8 * bits, dtype=np.uint8)), ints(-6, 6, 2, 3)
        points = constant(ints(0, 256, 6, bits // 2, dtype=np.uint8)) if zeros else None
        yield fused(
            "GatherBlockQuantized", *table, constant(reals(6, 4)), points, bits=bits, block_size=16
        )


def encoder_cases():
    x, w, bias = reals(2, 5, 12), constant(reals(12, 36) / 3), constant(reals(36))
    for causal, past in itertools.product((0, 1), (0, 3)):
        how = {"num_heads": 3, "unidirectional": causal, "outputs": "yp" if past else "y"}
        cache, total = reals(2, 2, 3, past, 4) if past else None, past + 5
        lists = np.int32([total, 2]), np.int32([total, 4, 0, 0 if causal else 1])
        for mask in (None, *lists, flags(2, total), flags(2, 5, total)):
            yield fused("Attention", x, w, bias, mask, cache, **how)
        scales = steps(0.01)[0], constant(np.float32(rng.uniform(0.01, 0.02, 36)))
        zeros = constant(np.uint8(60)), constant(np.full(36, 64, np.uint8))
        quantized = codes(2, 5, 12), constant(codes(12, 36)), bias, *scales
        yield fused("QAttention", *quantized, flags(2, total), *zeros, cache, **how)

        caches = [reals(2, 3, past, 4) if past else None for _ in range(2)]
        how["outputs"] = "ykv" if past else "y"
        for mask in (None, lists[0], flags(2, total), flags(2, 5, total)):
            added = reals(1, 3, 5, total) if mask is None else None
            yield fused("MultiHeadAttention", x, -x / 2, x**2, bias, mask, added, *caches, **how)
    sizes = {"qkv_hidden_sizes": [9, 9, 18], "scale": 0.3, "mask_filter_value": -2.0}
    yield fused("Attention", x, w, bias, flags(2, 5), None, reals(2, 1, 5, 5), num_heads=3, **sizes)
    yield fused("MultiHeadAttention", x, reals(2, 7, 12), reals(2, 7, 6), num_heads=3, scale=0.3)
    yield fused("MultiHeadAttention", x, reals(2, 3, 7, 4), reals(2, 3, 7, 4), bias, num_heads=3)

    words, kinds = ints(0, 9, 2, 5, dtype=np.int32), ints(0, 2, 2, 5, dtype=np.int32)
    shapes, mask = ((9, 8), (6, 8), (2, 8), (8,), (8,)), np.int32([[1] * 5, [1, 1, 1, 0, 0]])
    tables = [constant(reals(*shape)) for shape in shapes]
    yield fused("EmbedLayerNormalization", words, kinds, *tables, mask, outputs="yms", epsilon=0.1)
    tables[2] = None
    yield fused("EmbedLayerNormalization", words, None, *tables, None, words % 6, outputs="ym")
    scales, zeros = zip(*(steps(0.01 * k, 60 + k) for k in range(1, 6)), strict=True)
    tables = [constant(codes(*shape)) for shape in shapes]
    yield fused(
        "QEmbedLayerNormalization", words, kinds, *tables, mask, *scales, *zeros, outputs="ym"
    )


def decoder_cases():
    for causal, past, cap in itertools.product((0, 1), (0, 3), (0.0, 1.5)):
        parts = reals(2, 4, 5, 8), reals(2, 2, 5, 8), reals(2, 2, 5, 6)
        caches = [reals(2, 2, past, size) if past else None for size in (8, 6)]
        how = {"is_causal": causal, "softcap": cap, "outputs": "ykv" if past else "y"}
        for mask in (None, flags(2, 1, 5, past + 5) > 0, reals(5, past + 5)):
            yield case("Attention", 23, *parts, mask, *caches, **how)
    for steps, causal in itertools.product((4, 16), (0, 1)):
        parts = [reals(1, 2, steps, 16, dtype=np.float16) for _ in range(3)]
        yield case("Attention", 23, *parts, is_causal=causal)
    parts = [reals(2, 5, heads * 16) for heads in (4, 2, 2)]
    given = *parts, None, None, np.int32([4, 4]), np.array(5, np.int32)
    how = {"num_heads": 4, "kv_num_heads": 2, "outputs": "ykv"}
    yield fused("GroupQueryAttention", *given, *[None] * 4, reals(4), **how)
    yield fused("GroupQueryAttention", *given, smooth_softmax=1, **how)
    yield fused("GroupQueryAttention", *given, causal=0, **how)
    tables = constant(reals(12, 8) / 2), constant(reals(12, 8) / 2)
    yield fused("GroupQueryAttention", *given, *tables, ints(0, 6, 2, 5), do_rotary=1, **how)


def scan_body():
    nodes = [
        helper.make_node("Mul", ["state", "a"], ["product"]),
        helper.make_node("Add", ["product", "b"], ["next"]),
        helper.make_node("Tanh", ["next"], ["shown"]),
    ]
    ports = [
        [helper.make_tensor_value_info(name, 1, None) for name in names]
        for names in (("state", "a", "b"), ("next", "shown"))
    ]
    return helper.make_graph(nodes, "body", *ports)


def scan_cases():
    for first, second, last, backwards in itertools.product((0, 2), (1, -1), (0, 1, -1), (0, 1)):
        a, b = (np.moveaxis(reals(4, 2, 3), 0, axis).copy() for axis in (first, second))
        how = {"scan_input_axes": [first, second], "scan_input_directions": [backwards, 0]}
        how |= {"scan_output_axes": [last], "scan_output_directions": [1 - backwards]}
        yield case(
            "Scan", 21, reals(2, 3), a, b, outputs="sy", body=scan_body(), num_scan_inputs=2, **how
        )


FAMILIES = product_cases, quantized_cases, encoder_cases, decoder_cases, scan_cases

if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:], families=FAMILIES))
