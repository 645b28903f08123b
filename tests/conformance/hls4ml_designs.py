"""Small networks in hls4ml's C simulation: `run` must give every bit, and `diff` the verdict.

hls4ml_designs.py NNREF CACHE [ONLY]
"""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper

QONNX = "qonnx.custom_op.general"


class Net:
    def __init__(self, *shape):
        self.rng = np.random.default_rng(7)
        self.x = self.rng.normal(0, 1, shape).astype(np.float32)
        self.nodes, self.constants, self.last = [], [], "x"

    def constant(self, values):
        self.constants.append(
            numpy_helper.from_array(np.asarray(values, np.float32), f"c{len(self.constants)}")
        )
        return self.constants[-1].name

    def normal(self, spread, *shape):
        return self.constant(self.rng.normal(0, spread, shape))

    def add(self, name, op, *operands, source=None, **attributes):
        inputs = [source or self.last, *operands]
        self.nodes.append(helper.make_node(op, inputs, [f"{name}.out"], name, **attributes))
        self.last = self.last if source else f"{name}.out"
        return f"{name}.out"

    def quant(self, name, scale, bits, source=None, signed=1):
        operands = map(self.constant, (scale, 0, bits))
        modes = {"signed": signed, "narrow": 0, "rounding_mode": "ROUND"}
        return self.add(name, "Quant", *operands, source=source, domain=QONNX, **modes)

    def model(self):
        ports = [
            helper.make_tensor_value_info(*p)
            for p in (("x", 1, self.x.shape), (self.last, 1, None))
        ]
        graph = helper.make_graph(self.nodes, "net", ports[:1], ports[1:], self.constants)
        opsets = [helper.make_opsetid("", 13), helper.make_opsetid(QONNX, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets)


def dense():
    net = Net(32, 16)
    net.add("fc1", "Gemm", net.normal(0.3, 32, 16), net.normal(0.3, 32), transB=1)
    net.add("relu1", "Relu")
    net.add("fc2", "MatMul", net.normal(0.3, 32, 24))
    net.add("bias2", "Add", net.normal(0.3, 24))
    net.add("relu2", "Relu")
    net.add("fc3", "Gemm", net.normal(0.2, 24, 10), net.normal(0.3, 10))
    return net


def convolutional():
    net = Net(4, 3, 10, 10)
    net.add("conv1", "Conv", net.normal(0.2, 6, 3, 3, 3), net.normal(0.2, 6), pads=[1] * 4)
    net.add(
        "norm",
        "BatchNormalization",
        *(net.constant(net.rng.uniform(a, a + 1, 6)) for a in (0.5, -0.5, -0.5, 0.5)),
    )
    net.add("relu1", "Relu")
    skip = net.add("max", "MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    net.add("conv2", "Conv", net.normal(0.15, 6, 6, 3, 3), net.normal(0.2, 6), pads=[1] * 4)
    net.add("sum", "Add", skip)
    net.add("average", "AveragePool", kernel_shape=[3, 3], strides=[2, 2])
    net.add("flat", "Flatten")
    net.add("fc", "Gemm", net.normal(0.15, 10, 24), net.normal(0.2, 10), transB=1)
    return net


def curved():
    net = Net(16, 16)
    net.add("fc1", "Gemm", net.normal(0.6, 16, 32), net.normal(0.3, 32))
    net.add("tanh", "Tanh")
    net.add("fc2", "Gemm", net.normal(0.7, 32, 16), net.normal(0.3, 16))
    net.add("sigmoid", "Sigmoid")
    return net


def classifier(spread=0.5):
    net = Net(24, 16)
    net.add("fc", "Gemm", net.normal(spread, 16, 10), net.normal(0.3, 10))
    net.add("softmax", "Softmax", axis=-1)
    return net


def quantized():
    net = Net(32, 16)
    net.quant("q0", 2**-4, 8)
    net.add("fc1", "MatMul", net.quant("w1", 2**-3, 4, net.normal(0.3, 16, 24)))
    net.add("relu", "Relu")
    net.quant("q1", 2**-2, 4, signed=0)
    net.add("fc2", "MatMul", net.quant("w2", 2**-3, 4, net.normal(0.3, 24, 10)))
    return net


def config(default, **layers):
    named = {name: {"Precision": types} for name, types in layers.items()}
    return {"Model": {"Precision": default}, "LayerName": named}


EVERY_MODE = config(
    "ap_fixed<14,5,AP_RND_CONV,AP_SAT>",
    x="ap_fixed<9,3,AP_RND_INF,AP_SAT_SYM>",
    fc1={"weight": "fixed<5,1,TRN_ZERO,SAT>", "accum": "ap_fixed<12,2,AP_RND_ZERO,AP_SAT>"},
    relu1="ap_ufixed<7,1,AP_RND_MIN_INF,AP_SAT_ZERO>",
    fc2={"weight": "ap_fixed<4,1>", "result": "ap_fixed<8,1,AP_RND,AP_SAT_SYM>"},
    fc3={"bias": "ap_int<2>", "accum": "ap_fixed<10,0>"},
)
WIDE_SUMS = {
    "Model": {"Precision": {"default": "ap_fixed<12,5,AP_RND>", "accum": "ap_fixed<30,10>"}}
}
AUTO = {"weight": "auto", "bias": "auto", "accum": "auto", "result": "auto"}
MIXED = config(
    "ap_fixed<14,6>",
    x="ap_fixed<9,4,AP_RND>",
    conv1={"weight": "ap_fixed<6,1,AP_RND_CONV>", "accum": "ap_fixed<20,8,AP_RND>"},
    relu1="ap_ufixed<8,4,AP_RND_CONV>",
    conv2={
        "weight": "ap_fixed<8,1,AP_TRN_ZERO>",
        "bias": "ap_fixed<4,1>",
        "accum": "ap_fixed<32,8>",
    },
    fc={"weight": "ap_fixed<10,1>", "result": "ap_fixed<18,6,AP_RND_INF>"},
)
OWN_TABLES = {
    "Model": {"Precision": "ap_fixed<18,6>"},
    "LayerName": {"tanh": {"TableSize": 4096, "table_t": "ap_fixed<14,2,AP_RND>"}},
}
OWN_SOFTMAX = {
    "Model": {"Precision": "ap_fixed<18,7,AP_RND>"},
    "LayerName": {
        "softmax": {
            "TableSize": 4096,
            "exp_table_t": "ap_ufixed<14,2,AP_RND>",
            "inv_inp_t": "ap_fixed<16,6>",
            "inv_table_t": "ap_fixed<16,4,AP_TRN,AP_SAT>",
        }
    },
}

# The network, its configuration, and what diff must say without it: a verdict, the layer whose
# accumulator is too narrow with its cause, or None where that is not asked.
DESIGNS = {
    "dense-16": (dense, config("ap_fixed<16,6>"), "pass"),
    "dense-10": (dense, config("ap_fixed<10,5,AP_RND,AP_SAT>"), "pass"),
    "conv-16": (convolutional, config("ap_fixed<16,6>"), "pass"),
    "conv-11": (convolutional, config("ap_fixed<11,6,AP_RND,AP_SAT>"), "pass"),
    "conv-wide-sums": (convolutional, WIDE_SUMS, "pass"),
    # Its last layer has formats of its own and 40 values, which are too few to prove them.
    "conv-mixed": (convolutional, MIXED, "incomplete"),
    "tables": (curved, config("ap_fixed<16,6>"), "pass"),
    "own-tables": (curved, OWN_TABLES, "pass"),
    "softmax": (classifier, config("ap_fixed<16,6>"), "pass"),
    "softmax-10": (classifier, config("ap_fixed<10,6,AP_RND,AP_SAT>"), "pass"),
    "own-softmax": (classifier, OWN_SOFTMAX, "pass"),
    "softmax-wraps": (
        lambda: classifier(2),
        config("ap_fixed<16,6>"),
        ("softmax", "reduced-precision"),
    ),
    "dense-every-mode": (dense, EVERY_MODE, None),
    "dense-auto": (dense, config("ap_fixed<16,6>", fc1=AUTO, relu1=AUTO, fc3=AUTO), "pass"),
    "qonnx": (quantized, config("ap_fixed<20,8>"), "pass"),
    "dense-wraps": (
        dense,
        config("ap_fixed<16,6>", fc2={"accum": "ap_fixed<12,2>"}),
        ("fc2", "accumulator-wrapped"),
    ),
    "conv-wraps": (
        convolutional,
        config("ap_fixed<16,6>", conv2={"accum": "ap_fixed<12,2>"}),
        ("conv2", "accumulator-wrapped"),
    ),
    "dense-saturates": (
        dense,
        config("ap_fixed<16,6>", fc2={"accum": "ap_fixed<12,2,AP_TRN,AP_SAT>"}),
        ("fc2", "accumulator-saturated"),
    ),
}


def captured(cache, name, net, settings):
    """The folder with the model, its input, its configuration and hls4ml's dump."""
    model, text = net.model().SerializeToString(), yaml.safe_dump({"HLSConfig": settings})
    folder = cache / f"{name}.{hashlib.sha256(model + text.encode()).hexdigest()[:8]}"
    if not (folder / "dump").is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.onnx").write_bytes(model)
        (folder / "config.yml").write_text(text)
        np.save(folder / "x.npy", net.x)
        command = [
            sys.executable,
            "-m",
            "nnref.capture",
            folder / "model.onnx",
            "--backend",
            "hls4ml",
        ]
        command += ["--option", f"config={folder}/config.yml", "-i", folder / "x.npy"]
        subprocess.run([*command, "-o", folder / "dump"], check=True, stdout=subprocess.DEVNULL)
    return folder


def tensors_of(dump):
    entries = json.loads((dump / "manifest.json").read_text())["tensors"]
    return {each["name"]: np.load(dump / each["file"]) for each in entries if each["name"] != "x"}


def check_bits(nnref, folder):
    with tempfile.TemporaryDirectory() as work:
        command = [nnref, "run", folder / "model.onnx", "-i", folder / "x.npy", "--dump", work]
        subprocess.run(
            [*command, "--profile", folder / "config.yml"], check=True, stdout=subprocess.DEVNULL
        )
        ours, theirs = tensors_of(Path(work)), tensors_of(folder / "dump")
    wrong = [name for name, values in theirs.items() if not np.array_equal(values, ours[name])]
    return len(theirs), [f"{name} differs" for name in wrong]


def check_verdict(nnref, folder, expected, *flags):
    command = [nnref, "diff", folder / "model.onnx", folder / "dump", "--json", *flags]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    nodes = onnx.load(folder / "model.onnx").graph.node
    faults = [(nodes[fault["op"]].name, fault["cause"]) for fault in report["faults"]]
    holds = report["verdict"] == expected if isinstance(expected, str) else faults == [expected]
    return (
        [] if holds else [f"diff {' '.join(map(str, flags[:1]))} says {report['verdict']} {faults}"]
    )


def main(nnref, cache, only=""):
    failed = 0
    for name, (make, settings, expected) in DESIGNS.items():
        if not re.search(only, name):
            continue
        folder = captured(Path(cache), name, make(), settings)
        count, problems = check_bits(nnref, folder)
        if expected:
            problems += check_verdict(nnref, folder, expected)
            given = "pass" if expected == "incomplete" else expected
            problems += check_verdict(nnref, folder, given, "--profile", folder / "config.yml")
        failed += bool(problems)
        print(
            f"{name}: {'FAIL ' + '; '.join(problems) if problems else f'all {count} tensors match'}"
        )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
