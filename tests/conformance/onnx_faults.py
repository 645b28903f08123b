"""Plants each kind of the fault benchmark in ONNX Runtime's dump of a QDQ model.

    onnx_faults.py NNREF WORK SEED

NumPy computes the faulty layer, and ONNX Runtime every layer before and after it.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto, helper, numpy_helper
from onnx_dumps import nnref, run

WEIGHTED = (
    "bias-dropped bias-scale per-channel-as-per-tensor zero-point rounding-truncated "
    "accumulator-saturated"
)
CONVOLVED = WEIGHTED + " activation-dropped pad-value channel-tail weights-transposed"


def windows(x, size, stride, pads, fill):
    padded = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=fill)
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def along_channels(values, like):
    return values.reshape(-1, *[1] * (like.ndim - 2))


class Network:
    """A QDQ graph, with a NumPy function for each layer: (codes by name, fault) -> real values."""

    def __init__(self, rng):
        self.rng, self.nodes, self.constants = rng, [], []
        self.steps, self.codes, self.layers = {}, {}, {}
        self.input = rng.uniform(-1, 2, (1, 8, 16, 16)).astype("f4")
        self.quantize("x", "input", self.input)

    def constant(self, name, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(self, kind, inputs, output, **attributes):
        self.nodes.append(helper.make_node(kind, inputs, [output], f"{output}_node", **attributes))
        return output

    def quantize(self, name, source, real, margin=0.25):
        low, high = min(real.min(), -margin * real.max()), max(real.max(), 0) * 1.05
        scale = np.float32((high - low) / 255)
        zero = np.int8(np.clip(round(-128 - low / scale), -128, 127))
        zero += np.int8(20 * (abs(zero) < 10))  # or stored 0 would be sound padding
        self.steps[name] = float(scale), int(zero)
        steps = [self.constant(f"{name}_scale", scale), self.constant(f"{name}_zero", zero)]
        self.node("QuantizeLinear", [source, *steps], name)
        self.node("DequantizeLinear", [name, *steps], f"{name}_real")
        self.codes[name] = self.stored(name, real, None)

    def stored(self, name, real, fault):
        scale, zero = self.steps[name]
        rounded = (np.floor if fault == "rounding-truncated" else np.rint)(real / scale)
        codes = np.clip(rounded + zero, -128, 127).astype("i1")
        if fault == "channel-tail":
            codes[:, 16:] = 0
        return codes

    def real(self, codes, name, fault=None):
        scale, zero = self.steps[name]
        return (codes[name] - float(0 if fault == "zero-point" else zero)) * scale

    def layer(self, name, kind, inputs, compute, faults, relu=False, **attributes):
        def activated(codes, fault):
            real = compute(codes, fault)
            return np.maximum(real, 0) if relu and fault != "activation-dropped" else real

        inputs = [f"{each}_real" if each in self.steps else each for each in inputs]
        self.layers[name] = len(self.nodes), activated, faults.split()
        result = self.node(kind, inputs, f"{name}_float", **attributes)
        result = self.node("Relu", [result], f"{name}_relu") if relu else result
        self.quantize(name, result, activated(self.codes, None))

    def dequantized(self, name, codes, scales):
        parts = {"codes": codes, "scale": scales, "zero": np.zeros(len(scales), codes.dtype)}
        inputs = [self.constant(f"{name}_{key}", value) for key, value in parts.items()]
        return self.node("DequantizeLinear", inputs, name, axis=0)

    def weighted(self, name, kind, x, shape, summed, faults, **attributes):
        w = self.rng.integers(-127, 128, shape).astype("i1")
        bias = self.rng.integers(-20000, 20000, shape[0]).astype("i4")
        scales = self.rng.uniform(0.001, 0.003, shape[0]).astype("f4")
        scale, zero = self.steps[x]

        def compute(codes, fault):
            centred = codes[x] - float(0 if fault == "zero-point" else zero)
            sums = summed(centred, w.astype("f8"), fault)
            sums = np.clip(sums, -32768, 32767) if fault == "accumulator-saturated" else sums
            added = bias * {"bias-dropped": 0, "bias-scale": 3}.get(fault, 1)
            used = scales[:1] if fault == "per-channel-as-per-tensor" else scales
            return (sums + along_channels(added, sums)) * along_channels(used, sums) * scale

        inputs = [x, self.dequantized(f"{name}_w", w, scales)]
        inputs.append(self.dequantized(f"{name}_b", bias, scales * np.float32(scale)))
        self.layer(name, kind, inputs, compute, faults, **attributes)

    def convolution(self, name, x, stride, pads, depthwise=False):
        def summed(centred, w, fault):
            sides = pads[2:] + pads[:2] if fault == "pad-side" else pads
            fill = -self.steps[x][1] if fault == "pad-value" else 0
            w = w.swapaxes(2, 3) if fault == "weights-transposed" else w
            formula = "noyxhw,oihw->noyx" if depthwise else "niyxhw,oihw->noyx"
            return np.einsum(formula, windows(centred, 3, stride, sides, fill), w)

        shape = (20, 1 if depthwise else self.codes[x].shape[1], 3, 3)
        faults = CONVOLVED + " pad-side" * (pads[0] != pads[2])
        window = {"strides": [stride] * 2, "pads": pads, "group": 20 if depthwise else 1}
        self.weighted(name, "Conv", x, shape, summed, faults, relu=True, **window)

    def model(self, replaced):
        """With every layer as an output, and the `replaced` ones as inputs."""
        nodes = [node for node in self.nodes if node.output[0] not in replaced]
        fed = [helper.make_tensor_value_info(name, TensorProto.INT8, None) for name in replaced]
        exposed = [name for name in self.steps if name not in replaced]
        outputs = [helper.make_tensor_value_info(name, TensorProto.INT8, None) for name in exposed]
        given = helper.make_tensor_value_info("input", TensorProto.FLOAT, self.input.shape)
        graph = helper.make_graph(nodes, "faults", [given, *fed], outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def doubled(x, aligned):
    for axis in (2, 3):
        size = x.shape[axis]
        at = np.linspace(0, size - 1, 2 * size) if aligned else (np.arange(2 * size) - 0.5) / 2
        x = np.apply_along_axis(lambda row, at=at: np.interp(at, np.arange(len(row)), row), axis, x)
    return x


def build(rng):
    net = Network(rng)

    def added(codes, fault):
        return net.real(codes, "conv", fault) + net.real(codes, "wide")

    def averaged(codes, fault):
        fill = 0 if fault == "avgpool-count" else np.nan
        return np.nanmean(windows(net.real(codes, "add"), 3, 1, [1] * 4, fill), (4, 5))

    def largest(codes, fault):
        pads = [1, 1, 0, 0] if fault == "pad-side" else [0, 0, 1, 1]
        return windows(net.real(codes, "add"), 3, 2, pads, -np.inf).max((4, 5))

    def resized(codes, fault):
        return doubled(net.real(codes, "max"), fault == "resize-mode")

    def unscaled(codes, fault, source, result):
        if fault != "requantize-skipped":
            return net.real(codes, source)
        return net.real({result: codes[source]}, result)

    def joined(codes, fault):
        parts = [unscaled(codes, fault, part, "concat") for part in ("average", "resize", "conv")]
        return np.concatenate(parts, 1)

    def mean(codes, fault):
        return unscaled(codes, fault, "concat", "mean").mean((2, 3))

    net.convolution("conv", "x", 2, [0, 0, 1, 1])
    net.convolution("depthwise", "conv", 1, [1] * 4, depthwise=True)
    net.convolution("wide", "depthwise", 1, [1] * 4)
    net.layer("add", "Add", ["conv", "wide"], added, "zero-point rounding-truncated channel-tail")
    window = {"kernel_shape": [3, 3], "pads": [1] * 4}
    net.layer("average", "AveragePool", ["add"], averaged, "avgpool-count channel-tail", **window)
    window = {"kernel_shape": [3, 3], "pads": [0, 0, 1, 1], "strides": [2, 2]}
    net.layer("max", "MaxPool", ["add"], largest, "pad-side channel-tail", **window)
    factors = net.constant("factors", np.array([1, 1, 2, 2], "f4"))
    net.layer("resize", "Resize", ["max", "", factors], resized, "resize-mode", mode="linear")
    parts = ["average", "resize", "conv"]
    net.layer("concat", "Concat", parts, joined, "requantize-skipped", axis=1)
    net.layer("mean", "ReduceMean", ["concat"], mean, "requantize-skipped", axes=[2, 3], keepdims=0)
    net.weighted("dense", "Gemm", "mean", (96, 60), lambda x, w, _: x @ w.T, WEIGHTED, transB=1)
    return net


def verdict(net, work, replaced):
    onnx.save(net.model(replaced), work / "run.onnx")
    tensors = run(work / "run.onnx", {"input": net.input} | replaced) | replaced
    np.savez(work / "dump.npz", input=net.input, **tensors)
    return tensors, nnref("diff", work / "model.onnx", work / "dump.npz")


def main():
    work, net = Path(sys.argv[2]), build(np.random.default_rng(int(sys.argv[3])))
    work.mkdir(parents=True, exist_ok=True)
    onnx.save(net.model({}), work / "model.onnx")
    healthy, report = verdict(net, work, {})
    assert report["verdict"] == "pass", report["summary"]

    planted, located, named, kinds = 0, 0, 0, set()
    for name, (op, compute, faults) in net.layers.items():
        sound = net.stored(name, compute(healthy, None), None).astype(int)
        assert abs(sound - healthy[name]).max() <= 1, f"NumPy's {name} is not ONNX Runtime's"
        for fault in faults:
            wrong = net.stored(name, compute(healthy, fault), fault)
            if abs(wrong - sound).max() < 2 and abs((wrong - sound).sum()) < 24:
                continue  # within rounding, which the benchmark discards too
            found = verdict(net, work, {name: wrong})[1]["first_fault"] or {}
            planted += 1
            located += found.get("op") == op
            named += (found.get("op"), found.get("cause")) == (op, fault)
            kinds.add(fault)
            if (found.get("op"), found.get("cause")) != (op, fault):
                print(f"{fault} in {name}, op {op}: got op {found.get('op')}, {found.get('cause')}")
    print(
        f"{planted} faults of {len(kinds)} kinds in a QDQ model: {located} located, {named} named"
    )
    sys.exit(named < planted or len(kinds) < 14)


if __name__ == "__main__":
    main()
