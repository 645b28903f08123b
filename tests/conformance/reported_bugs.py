"""Twenty bugs of real back ends, each written in NumPy after the public report that it cites.

    reported_bugs.py NNREF [SEED] [--only REGEX] [--keep DIR]

The sound twin must pass, and the faulty dump must fail at the bug's layer, with a cause that is
true of it or with `unknown`. A report gives the kind of bug; sizes and values are drawn here.
"""

import math
import re
import sys
from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from small_graphs import Graph, arguments, diff, folder_of, generator

BUGS = {}


def bug(report, causes):
    """The causes are those that are true of it. With `unknown` among them, none quite is."""

    def register(function):
        BUGS[function.__name__] = function, report, causes.split()
        return function

    return register


class Device(Graph):
    """A graph with what a device wrote for it: one layer under test, between sound ones."""

    def __init__(self, rng, faulty):
        super().__init__()
        self.rng, self.faulty, self.dump, self.op, self.output = rng, faulty, {}, None, None

    def normal(self, *shape, spread=1.0, dtype=np.float32):
        return self.rng.normal(0, spread, shape).astype(dtype)

    def wrote(self, kind, inputs, *values, **attributes):
        names = self.node(kind, inputs, len(values), **attributes)
        self.dump.update(zip(names, values, strict=True))
        self.output = names[0]
        return names[0]

    def activation(self, x):
        return self.wrote("Neg", [self.input(-x)], x)

    def layer(self, kind, inputs, y, *more, **attributes):
        y = y.astype(self.dump[inputs[0]].dtype)
        self.op = len(self.nodes)
        self.wrote("Neg", [self.wrote(kind, inputs, y, *more, **attributes)], -y)

    def dequantized(self, codes, scale, zero, **attributes):
        return self.node("DequantizeLinear", [codes, np.float32(scale), zero], **attributes)[0]

    def int8_activation(self, codes, scale, zero):
        encoding = np.float32(scale), np.int8(zero)
        x = self.input((codes.astype(np.float32) - zero) * encoding[0])
        return self.dequantized(self.wrote("QuantizeLinear", [x, *encoding], codes), *encoding)

    def int8_layer(self, kind, inputs, y, scale, zero, top=127, **attributes):
        encoding = np.float32(scale), np.int8(zero)
        codes = np.clip(np.rint(y / encoding[0]) + zero, -128, top).astype(int).astype(np.int8)
        self.op = len(self.nodes)
        (real,) = self.node(kind, inputs, **attributes)
        stored = self.wrote("QuantizeLinear", [real, *encoding], codes)
        back = (codes.astype(np.float32) - zero) * encoding[0]
        self.wrote("DequantizeLinear", [stored, *encoding], back)


def wide(x):
    return x.astype(np.float64)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def windows(x, fill):
    """Every 3x3 window of an NCHW tensor that is padded by one."""
    padded = np.pad(wide(x), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=fill)
    return sliding_window_view(padded, (3, 3), (2, 3))


@bug("apache/tvm 1218", "wrong-parameter")
def slope_fixed(d):
    """LeakyRelu's slope is 0.1, whatever the model says."""
    x = d.normal(1, 8, 10, 10)
    y = np.where(x < 0, wide(x) * np.float32(0.1 if d.faulty else 0.3), x)
    d.layer("LeakyRelu", [d.activation(x)], y, alpha=0.3)


@bug("apple/coremltools 2687", "approximation float16-overflow")
def softplus_cliff(d):
    """A float16 Softplus falls to 0 above 10.4."""
    x = d.normal(1, 16, 12, 12, spread=6, dtype=np.float16)
    y = np.logaddexp(0, wide(x))
    d.layer("Softplus", [d.activation(x)], np.where(d.faulty & (x > 10.395), 0, y))


@bug("kyutai-labs/pocket-tts 278", "wrong-function wrong-parameter")
def gelu_by_erf(d):
    """The exact GELU runs where the model has the one by tanh."""
    x = d.normal(1, 12, 96, spread=2)
    v = wide(x)
    by_tanh = np.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3))
    gate = np.vectorize(math.erf)(v / math.sqrt(2)) if d.faulty else by_tanh
    d.layer("Gelu", [d.activation(x)], v * (1 + gate) / 2, approximate="tanh")


@bug("apache/tvm 11521", "resize-mode wrong-parameter")
def nearest_rounds_down(d):
    """A nearest Resize from half-pixel centres takes the floor, not the nearest cell."""
    x = d.normal(1, 4, 7, 7)
    source = (np.arange(16) + 0.5) * 7 / 16 - 0.5
    cells = np.clip(np.floor(source + (0 if d.faulty else 0.5)), 0, 6).astype(int)
    inputs = [d.activation(x), "", "", np.array([1, 4, 16, 16])]
    y = x[:, :, cells][..., cells]
    d.layer("Resize", inputs, y, mode="nearest", nearest_mode="round_prefer_ceil")


@bug("VeriSilicon/TIM-VX 304", "wrong-parameter reordered")
def depth_to_space_order(d):
    """DepthToSpace has only the order DCR, and the model asks for CRD."""
    x = d.normal(1, 12, 5, 6, dtype=np.float16)
    if d.faulty:
        y = x.reshape(2, 2, 3, 5, 6).transpose(2, 3, 0, 4, 1)
    else:
        y = x.reshape(3, 2, 2, 5, 6).transpose(0, 3, 1, 4, 2)
    d.layer("DepthToSpace", [d.activation(x)], y.reshape(1, 3, 10, 12), blocksize=2, mode="CRD")


@bug("sonos/tract 2654", "avgpool-count wrong-parameter")
def padding_not_counted(d):
    """AveragePool loses count_include_pad, and divides by the real cells alone."""
    x = d.normal(1, 6, 9, 9)
    counts = windows(np.ones_like(x), 0).sum((4, 5)) if d.faulty else 9
    shape = {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}
    d.layer("AveragePool", [d.activation(x)], windows(x, 0).sum((4, 5)) / counts, **shape)


@bug("tensorflow/tfjs 4854", "wrong-function wrong-parameter")
def maximum_starts_at_zero(d):
    """MaxPool starts from 0, which is a ReLU that the model does not have."""
    x = d.normal(1, 8, 12, 12) - np.float32(1.2)
    y = windows(x, -np.inf).max((4, 5), initial=0 if d.faulty else -np.inf)[..., ::2, ::2]
    d.layer("MaxPool", [d.activation(x)], y, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])


@bug("LBANN/lbann 2024", "wrong-function")
def unbiased_variance(d):
    """InstanceNormalization divides the squares by n - 1."""
    x, gain, bias = d.normal(2, 6, 7, 7), 1 + d.normal(6, spread=0.2), d.normal(6)
    variance = wide(x).var((2, 3), keepdims=True, ddof=int(d.faulty))
    y = (x - wide(x).mean((2, 3), keepdims=True)) / np.sqrt(variance + 1e-5)
    y = y * gain[:, None, None] + bias[:, None, None]
    d.layer("InstanceNormalization", [d.activation(x), gain, bias], y)


@bug("xlite-dev/LeetCUDA 317", "wrong-parameter")
def epsilon_in_the_count(d):
    """LayerNormalization adds epsilon to the number of values, and not to the variance."""
    x = d.normal(1, 10, 64, spread=0.03)
    gain, bias = 1 + d.normal(64, spread=0.2), d.normal(64, spread=0.2)
    centred = x - wide(x).mean(-1, keepdims=True)
    squares = (centred**2).sum(-1, keepdims=True)
    variance = squares / (64 + 1e-5) if d.faulty else squares / 64 + 1e-5
    y = centred / np.sqrt(variance) * gain + bias
    d.layer("LayerNormalization", [d.activation(x), gain, bias], y)


@bug("CNugteren/myGEMM 2", "term-dropped")
def last_tile_skipped(d):
    """A float16 MatMul sums whole tiles of 32, and its depth is 72."""
    x, w = d.normal(12, 72, dtype=np.float16), d.normal(72, 32, spread=0.2, dtype=np.float16)
    depth = 64 if d.faulty else 72
    d.layer("MatMul", [d.activation(x), w], wide(x)[:, :depth] @ wide(w)[:depth])


@bug("kraiskil/onnx2c 40", "offset bias-scale")
def bias_for_each_tap(d):
    """ConvTranspose adds its bias several times: here once for each tap that reaches a cell."""
    x, w, bias = d.normal(1, 4, 20), d.normal(4, 6, 3, spread=0.3), d.normal(6)
    y, taps = np.zeros((1, 6, 41)), np.zeros(41)
    for k in range(3):
        y[..., k : k + 40 : 2] += np.einsum("nci,co->noi", wide(x), w[..., k])
        taps[k : k + 40 : 2] += 1
    y += bias[:, None] * (taps if d.faulty else 1)
    d.layer("ConvTranspose", [d.activation(x), w, bias], y, strides=[2])


def four_bits(d, decode):
    x, codes = d.normal(1, 6, 96), d.rng.integers(0, 16, (24, 3, 32))
    scales = d.rng.uniform(0.01, 0.05, (24, 3, 1)).astype(np.float32)
    packed = (codes[..., ::2] | codes[..., 1::2] << 4).astype(np.uint8)
    w = (decode(codes) if d.faulty else codes - 8) * wide(scales)
    inputs = [d.activation(x), packed, scales.ravel()]
    d.layer("ms.MatMulNBits", inputs, x @ w.reshape(24, 96).T, K=96, N=24, bits=4, block_size=32)


@bug("ROCm/hip-ep 178", "weights-packing signedness")
def nibbles_signed(d):
    """MatMulNBits reads its nibbles as two's complement, not as offsets from 8."""
    four_bits(d, lambda codes: np.where(codes < 8, codes, codes - 16))


@bug("ROCm/hip-ep 134", "zero-point weights-packing")
def default_zero_point(d):
    """Without zero points, MatMulNBits takes 0 and not 8."""
    four_bits(d, lambda codes: codes)


def heads(x):
    return x.reshape(1, x.shape[1], -1, 16).transpose(0, 2, 1, 3)


def grouped_attention(d, partners, scale):
    q, k, v = d.normal(1, 10, 64), d.normal(1, 10, 32), d.normal(1, 10, 32)
    scores = wide(heads(q)) @ heads(k)[:, partners].swapaxes(2, 3) * scale
    y = softmax(np.where(np.tri(10), scores, -np.inf)) @ heads(v)[:, partners]
    inputs = [*map(d.activation, (q, k, v)), "", "", np.int32([9]), np.int32(10)]
    results = y.transpose(0, 2, 1, 3).reshape(q.shape), heads(k), heads(v)
    d.layer("ms.GroupQueryAttention", inputs, *results, num_heads=4, kv_num_heads=2)


@bug("tracel-ai/burn 5783", "wrong-parameter wrong-function")
def heads_tiled(d):
    """Query head h reads the keys and values of head h % 2, not h // 2."""
    grouped_attention(d, [0, 1, 0, 1] if d.faulty else [0, 0, 1, 1], 0.25)


@bug("BobMcDear/attorch 14", "wrong-parameter")
def attention_scale_fixed(d):
    """The scores are scaled by 0.5, whatever the size of a head."""
    grouped_attention(d, [0, 0, 1, 1], 0.5 if d.faulty else 0.25)


@bug("microsoft/onnxruntime 28379", "unknown wrong-function")
def mask_before_cap(d):
    """Attention adds its mask before the soft cap, so that masked keys leak in."""
    d.opset = 23
    q, k, v = (d.normal(1, 2, 10, 16) for _ in range(3))
    mask = np.where(np.tri(10), 0, -1e4).astype(np.float32)
    scores = wide(q) @ k.swapaxes(2, 3) / 4
    capped = 3 * np.tanh((scores + mask) / 3) if d.faulty else 3 * np.tanh(scores / 3) + mask
    d.layer("Attention", [*map(d.activation, (q, k, v)), mask], softmax(capped) @ v, softcap=3.0)


@bug("NVIDIA/Megatron-LM 453", "wrong-parameter")
def positions_ignored(d):
    """RotaryEmbedding counts from 0, where the positions of two packed texts start over."""
    x, given = d.normal(1, 2, 12, 16), np.array([[*range(5), *range(7)]])
    angles = np.outer(np.arange(32), 1e4 ** -(np.arange(8) / 8))
    tables = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    cos, sin = (table[np.arange(12) if d.faulty else given[0]] for table in tables)
    a, b = np.split(wide(x), 2, -1)
    y = np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)
    d.layer("ms.RotaryEmbedding", [d.activation(x), d.input(given), *tables], y)


@bug("microsoft/onnxruntime 29727", "unknown signedness")
def softmax_wraps(d):
    """An int8 Softmax clamps at uint8's 255, so that a probability of 1 is stored as -128."""
    codes = d.rng.integers(-40, 0, (24, 10)).astype(np.int8)
    codes[::4, 3] = 110
    y, top = softmax(codes * float(np.float32(0.1))), 255 if d.faulty else 127
    d.int8_layer("Softmax", [d.int8_activation(codes, 0.1, 0)], y, 1 / 256, -128, top)


@bug("pytorch/executorch 20655", "unknown")
def zero_point_subtracted_in_int8(d):
    """An int8 Add subtracts the zero points before it widens, and the differences wrap."""
    a, b = d.rng.integers(-128, 128, (2, 1, 8, 8, 8))
    left, right = ((c.astype(np.int8) if d.faulty else c) for c in (a + 30, b + 12))
    y = wide(left) * np.float32(0.021) + wide(right) * np.float32(0.034)
    inputs = [d.int8_activation(np.int8(a), 0.021, -30), d.int8_activation(np.int8(b), 0.034, -12)]
    d.int8_layer("Add", inputs, y, 0.057, -18)


@bug("tensorflow/tensorflow 25506", "unknown output-scale wrong-weight")
def scales_of_another_layer(d):
    """Kernels are cached by channel 0's scale alone, so an int8 Conv gets another's scales."""
    codes = d.rng.integers(-128, 128, (1, 6, 10, 10)).astype(np.int8)
    w, bias = d.rng.integers(-127, 128, (8, 6, 3, 3)), d.rng.integers(-9000, 9000, 8)
    scales, others = d.rng.uniform(0.002, 0.004, (2, 8)).astype(np.float32)
    others[0] = scales[0]
    sums = np.einsum("nchwij,ocij->nohw", windows(wide(codes) + 5, 0), w) + bias[:, None, None]
    y = sums * np.float32(0.02) * (others if d.faulty else scales)[:, None, None]
    inputs = [
        d.int8_activation(codes, 0.02, -5),
        d.dequantized(np.int8(w), scales, np.zeros(8, np.int8), axis=0),
        d.dequantized(np.int32(bias), scales * np.float32(0.02), np.zeros(8, np.int32), axis=0),
    ]
    d.int8_layer("Conv", inputs, y, 0.07, 3, pads=[1] * 4)


def judged(nnref, name, seed, folder):
    """The outcome, and diff's words."""
    function, _, causes = BUGS[name]
    reports = []
    for twin in "sound", "faulty":
        d = Device(generator(seed, name), twin == "faulty")
        function(d)
        d.save(folder / "model.onnx", {d.output: d.dump[d.output]})
        np.savez(folder / f"{twin}.npz", **d.feeds, **d.dump)
        reports.append(diff(nnref, folder / "model.onnx", folder / f"{twin}.npz"))
    sound, faulty = reports
    if sound["verdict"] != "pass":
        return "FALSE ALARM", f"{sound['verdict']}: {sound['summary']}"
    if faulty["verdict"] != "fail":
        return "FALSE PASS", f"{faulty['verdict']}: {faulty['summary']}"
    if [fault["op"] for fault in faulty["faults"]] != [d.op]:
        return "WRONG OP", faulty["summary"]
    cause = faulty["first_fault"]["cause"]
    if cause == "unknown":
        return "rightly unknown" if cause in causes else "unknown", faulty["summary"]
    return "named" if cause in causes else "WRONG CAUSE", faulty["summary"]


def main():
    given, counts = arguments(__doc__), Counter()
    for name in (name for name in BUGS if re.search(given.only, name)):
        with folder_of(name, given.keep) as folder:
            outcome, words = judged(given.nnref, name, given.seed, folder)
        counts[outcome] += 1
        print(f"{outcome}: {name} (after {BUGS[name][1]}): {words}")
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return not counts or any(outcome.isupper() for outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
