#!/usr/bin/env python3
"""Write small ONNX models for the fuzzer to start from. Needs onnx.

Together they have each kind of operand, attribute and subgraph that the front end reads.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import onnx


def filled(declaration: str, count: int) -> str:
    """An initializer of small positive numbers."""
    return f"{declaration} = {{{','.join(str(1 + i % 3) for i in range(count))}}}"


def linear_pair(name: str, result: str, scale: str = "s", zero: str = "z") -> str:
    return (
        f"{name}q = QuantizeLinear({name}, {scale}, {zero})\n"
        f"{result} = DequantizeLinear({name}q, {scale}, {zero})"
    )


IMAGE = "float[1,2,4,4] x"

# The opset and the graph of each, in ONNX's text form.
GRAPHS = {
    "convolutions": (
        13,
        f"""({IMAGE}) => (float y) <{filled("float[2,1,3,3] w", 18)}, {filled("float[2] b", 2)}> {{
        c = Conv<group=2, pads=[1,1,1,1], dilations=[1,1]>(x, w, b)
        n = BatchNormalization<epsilon=0.01>(c, b, b, b, b)
        t = ConvTranspose<strides=[2,2], output_padding=[1,1]>(n, w)
        p = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(t)
        a = AveragePool<kernel_shape=[3,3], auto_pad="SAME_UPPER">(p)
        y = GlobalAveragePool(a) }}""",
    ),
    "images": (
        18,
        f"""({IMAGE}) => (float y) <float[4] s = {{1,1,2,1.5}}, int64[8] p = {{0,0,1,1,0,0,1,1}},
            {filled("float[2] b", 2)}> {{
        r = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , s)
        e = Pad<mode="reflect">(r, p)
        n = InstanceNormalization(e, b, b)
        l = LRN<size=3>(n)
        d = SpaceToDepth<blocksize=2>(l)
        y = DepthToSpace<blocksize=2, mode="CRD">(d) }}""",
    ),
    "volumes": (
        22,
        f"""(float[1,2,2,3,3] x) => (float y) <{filled("float[2,1,2,1,2] w", 8)}> {{
        c = Conv<group=2, pads=[1,0,0,0,0,1], dilations=[1,1,1]>(x, w)
        t = ConvTranspose<group=2, strides=[2,1,1], output_padding=[1,0,0]>(c, w)
        p, i = MaxPool<kernel_shape=[2,2,2], storage_order=0>(t)
        u = MaxUnpool<kernel_shape=[2,2,2]>(p, i)
        y = AveragePool<kernel_shape=[1,2,2], ceil_mode=1>(u) }}""",
    ),
    "sampling": (
        22,
        f"""({IMAGE}, float[1,2,3] theta) => (float y) <int64[4] size = {{1,2,4,4}},
            {filled("float[2,2,1,1] w", 4)}, int64[3] flat = {{1,8,4}}, int64[2] image = {{3,3}},
            int64[2] block = {{2,2}}> {{
        g = AffineGrid<align_corners=1>(theta, size)
        s = GridSample<mode="cubic", padding_mode="reflection">(x, g)
        d = DeformConv<strides=[1,1]>(s, w, x)
        r = Reshape(d, flat)
        c = Col2Im<dilations=[1,1]>(r, image, block)
        y = Det(c) }}""",
    ),
    "signals": (
        29,
        """(float[1,12,1] x) => (float y, float m, int64 n) <int64 six = {6}, int64 two = {2},
            int64 rate = {8000}, float low = {20}, float high = {3000}> {
        w = HannWindow<periodic=0>(six)
        s = STFT(x, two, w)
        d = DFT<inverse=1, onesided=1>(s, six)
        g = Swish(d)
        e = Expm1(g)
        p = CumProd<reverse=1>(e, two)
        l = LogCumSumExp<axis=1>(p)
        y = Log1p(l)
        m = MelWeightMatrix(two, six, rate, low, high)
        b = BitCast<to=6>(x)
        u, f, i, n = Unique<axis=1>(b) }""",
    ),
    "old": (
        7,
        f"""({IMAGE}) => (float y) {{
        u = Upsample<scales=[1.0,1.0,2.0,2.0]>(x)
        s = Slice<starts=[1], ends=[5], axes=[2]>(u)
        p = Pad<pads=[0,0,1,0,0,0,0,1], value=1.0>(s)
        c = Clip<min=0.5, max=1.5>(p)
        a, b = Split<axis=1, split=[1,1]>(c)
        q = Squeeze<axes=[1]>(a)
        m = ReduceMean<axes=[1], keepdims=0>(q)
        y = Softmax(m) }}""",
    ),
    "qdq": (
        21,
        f"""({IMAGE}) => (float y) <float s = {{0.5}}, int8 z = {{-3}}, uint16 u = {{9}},
            {filled("int8[2,2,1,1] k", 4)}, float[2] ks = {{0.25,0.5}}, int32[2] i = {{5,-5}},
            float[2] bs = {{0.125,0.25}}> {{
        {linear_pair("x", "a")}
        w = DequantizeLinear<axis=0>(k, ks)
        b = DequantizeLinear<axis=0>(i, bs)
        c = Conv(a, w, b)
        r = Relu(c)
        {linear_pair("r", "d")}
        e = Add(a, d)
        {linear_pair("e", "f", zero="u")}
        g = Sigmoid(f)
        {linear_pair("g", "y")} }}""",
    ),
    "qlinear": (
        13,
        f"""(uint8[1,2,4,4] x, float[2,4] f) => (uint8 y, int32 i, int32 j) <float s = {{0.5}},
            uint8 z = {{3}}, {filled("uint8[2,2,1,1] w", 4)}, {filled("uint8[4,2] m", 8)}> {{
        c = QLinearConv(x, s, z, w, s, z, s, z)
        a = com.microsoft.QLinearAdd(c, s, z, x, s, z, s, z)
        p = QLinearMatMul(a, s, z, m, s, z, s, z)
        y = com.microsoft.QLinearGlobalAveragePool<channels_last=0>(p, s, z, s, z)
        i = ConvInteger(x, w, z, z)
        d, ds, dz = DynamicQuantizeLinear(f)
        j = MatMulInteger(d, m, dz, z) }}""",
    ),
    "shapes": (
        17,
        """(float[1,2,4] x) => (float y) <int64[1] one = {1}, int64[1] last = {-1}, int64 k = {0},
            int64 step = {1}, int64 end = {8}> {
        s = Shape<start=0>(x)
        n = Gather(s, k)
        v = Unsqueeze(n, last)
        t = Concat<axis=0>(v, last)
        r = Reshape(x, t)
        c = ConstantOfShape<value=float[1] {2}>(one)
        i = Range(k, end, step)
        f = Cast<to=1>(i)
        e = Expand(c, one)
        g = Greater(r, f)
        w = Where(g, r, e)
        y = Slice(w, last, one, one, last) }""",
    ),
    "indices": (
        18,
        """(float[3,3] x, int64[2,1] i) => (float y, int64 n, float c) <int64[1] k = {2},
            int64[2] twice = {1,2}, int64 axis = {1}, float[2] hot = {0,1}> {
        g = GatherND(x, i)
        s = ScatterND<reduction="add">(x, i, g)
        e = GatherElements<axis=1>(s, i)
        u = ScatterElements(s, i, e)
        l = Trilu<upper=0>(u)
        v, j = TopK(l, k)
        t = Tile(v, twice)
        y = CumSum<reverse=1>(t, axis)
        a = ArgMax<axis=1, select_last_index=1>(x)
        c = OneHot(a, k, hot)
        n = NonZero(x) }""",
    ),
    "products": (
        20,
        f"""(float[2,4] x) => (float y) <{filled("float[4,4] w", 16)}, {filled("float[4] b", 4)}> {{
        g = Gemm<transB=1, alpha=0.5>(x, w, b)
        n = LayerNormalization(g, b, b)
        a = Gelu<approximate="tanh">(n)
        t = Transpose<perm=[1,0]>(a)
        m = MatMul(w, t)
        e = Einsum<equation="ij,jk->ik">(m, x)
        h = Cast<to=10>(e)
        d = Cast<to=11>(h)
        r = ReduceL2<keepdims=0>(d)
        y = Cast<to=1>(r) }}""",
    ),
    "recurrent": (
        14,
        f"""(float[2,1,2] x) => (float y, float g, float r) <{filled("float[2,4,2] w", 16)},
            {filled("float[2,4,1] u", 8)}, {filled("float[1,3,2] gw", 6)}, int32[1] n = {{2}},
            {filled("float[1,3,1] gu", 3)}, float[1,1,2] rw = {{1,2}}, float[1,1,1] ru = {{1}}> {{
        y, h, c = LSTM<hidden_size=1, direction="bidirectional">(x, w, u, , n)
        g = GRU<hidden_size=1, linear_before_reset=1>(x, gw, gu)
        r = RNN<hidden_size=1, activations=["Relu"]>(x, rw, ru) }}""",
    ),
    "control": (
        16,
        """(float[2] x, bool c) => (float y, float all) <int64 n = {3}> {
        a = If<then_branch = yes () => (float[2] p) { p = Neg(x) },
               else_branch = no () => (float[2] q) { q = Constant<value_floats=[1.0,2.0]>() }>(c)
        y, all = Loop<body = turn (int64 i, bool go, float[2] v)
                             => (bool on, float[2] w, float[2] s) {
            on = Identity(go)
            w = Add(v, x)
            s = Mul(w, w) }>(n, c, a) }""",
    ),
    "attention": (
        29,
        f"""(float[1,2,4] x, float[1,1,1,2] past) => (float y, float k, float v, float s)
            <bool[2,3] m = {{1,1,0,1,0,1}}, {filled("float[2,1,2] w", 4)}, int64[1] at = {{1}},
             {filled("float[2,4,2] g", 16)}, int64[2,1] e = {{1,0}}, int64[2] flat = {{2,4}}> {{
        r = Reshape(x, flat)
        p = GroupedMatMul(r, g, e)
        h = Transpose<perm=[1,0,2]>(p)
        a, k, v = Attention<q_num_heads=2, kv_num_heads=1, is_causal=1, softcap=2.0,
                            left_window_size=1>(x, h, h, m, past, past)
        c, held = CausalConvWithState<activation="silu">(a, w)
        l, s = LinearAttention<q_num_heads=2, kv_num_heads=2, update_rule="gated">(c, x, a, , x)
        t = TensorScatter<mode="circular">(x, l, at)
        y = SwiGLU(t, x) }}""",
    ),
    "fused": (
        17,
        f"""(int32[1,3] words) => (float y) <{filled("float[4,2] t", 8)}, float[2] b = {{1,2}},
            {filled("float[2,6] w", 12)}, {filled("float[3,3,1] f", 9)}, int32[1,3] m = {{1,1,0}},
            {filled("uint8[4,8] c", 32)}, {filled("float[4,1] cs", 4)}> {{
        e, n = com.microsoft.EmbedLayerNormalization(words, , t, t, , b, b, m)
        a = com.microsoft.Attention<num_heads=2, unidirectional=1>(e, w, , n)
        h = com.microsoft.MultiHeadAttention<num_heads=1>(a, e, e, , m)
        v = com.microsoft.FusedConv<activation="Clip", activation_params=[0.0,2.0]>(h, f, , a)
        g = com.microsoft.GatherBlockQuantized<block_size=16>(c, words, cs)
        p = com.microsoft.FusedMatMul<transA=1>(v, g)
        r = Flatten<axis=2>(p)
        y = com.microsoft.FusedGemm<transB=1, activation="Elu", activation_alpha=0.5>(r, r) }}""",
    ),
    "functions": (
        29,
        """(float[2,3] x) => (float y, uint8 codes) <int64 n = {2}> {
        s, all = local.Sums<k=0.5>(x)
        y = CastLike(s, all)
        b = Greater(all, x)
        c = Cast<to=2>(b)
        p = Pack<radix=3, group_size=2, axis=0>(c)
        codes = Unpack<radix=3, group_size=2, axis=0>(p, n) }
        <domain: "local", opset_import: ["" : 29, "local" : 1]>
        Sums <k> (a) => (last, each) {
            first = ReduceMax<keepdims=0>(a)
            last, each = Scan<num_scan_inputs=1, scan_input_directions=[1], body = turn
                              (float m, float[3] e) => (float next, float[3] shown) {
                shown = local.Leak<slope: float = @k>(e)
                next = ReduceSum<keepdims=0>(shown) }>(first, a) }
        <domain: "local", opset_import: ["" : 29]>
        Leak <slope: float = 0.1> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }""",
    ),
    "narrow": (
        25,
        f"""({IMAGE}) => (float y, float h) <float s = {{0.5}}, float8e4m3fn z = {{0}},
            float[1,5] box = {{0,0,0,2,3}}, {filled("int8[1,2,4] w", 8)}, float[1] ws = {{0.1}},
            {filled("int8[1,1,4] r", 4)}, int8[1] wz = {{0}}, int64[3] steps = {{-1,1,2}}> {{
        q = QuantizeLinear<saturate=0>(x, s, z)
        e = Cast<to=24, round_mode="nearest">(s)
        d = DequantizeLinear<output_dtype=1>(q, e)
        f = Cast<to=23>(d)
        g = CastLike(f, x)
        y = MaxRoiPool<pooled_shape=[2,2]>(g, box)
        t = Reshape(y, steps)
        h = com.microsoft.DynamicQuantizeLSTM<hidden_size=1>(t, w, r, , , , , , ws, wz, ws, wz)
        }}""",
    ),
    "decoder": (
        17,
        f"""(float[1,1,16] x, float[1,1,1,16] past) => (float y, float k, float v)
            <{filled("float[16] g", 16)}, {filled("uint8[16,1,8] w", 128)}, int64[1,1] at = {{1}},
             {filled("float[2,8] t", 16)}, int32[1] seen = {{1}}, int32 total = {{2}}> {{
        n = SimplifiedLayerNormalization<axis=-1>(x, g)
        q = com.microsoft.MatMulNBits<K=16, N=16, bits=4, block_size=16>(n, w, g)
        r = com.microsoft.RotaryEmbedding(q, at, t, t)
        a, k, v = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(
            r, r, q, past, past, seen, total)
        y = com.microsoft.SkipSimplifiedLayerNormalization(a, x, g) }}""",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, (opset, graph) in GRAPHS.items():
        local = ', "local" : 1' if "local." in graph else ""
        imports = f'["" : {opset}, "com.microsoft" : 1{local}]'
        model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> {name} {graph}")
        for value in model.graph.output:
            value.type.tensor_type.ClearField("shape")
        # The parser writes typed fields, and exporters write raw data.
        for tensor in model.graph.initializer[::2]:
            array = np.asarray(onnx.numpy_helper.to_array(tensor))
            tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
        onnx.save(model, folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
