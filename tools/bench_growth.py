"""How nnref's time and memory grow with its work, as ratios that hold on any machine.

    bench_growth.py NNREF MOBILENET_V2_INT8 [ROW...]

Time is CPU time on one thread, and memory the peak resident size, each of the whole process and the
least of three runs. The exit status is 1 if a ratio is past its limit.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter
from onnx import helper, numpy_helper

ROUNDS = 3
Command = list[object]


class Cost(NamedTuple):
    s: float
    MiB: float


def write_chain(path: Path, layers: int, shape: list[int], quantized: bool) -> Path:
    """Convolutions with weights of their own, each followed by a residual Add; or one alone."""
    random, channels = np.random.default_rng(0), shape[1]
    nodes: list[Any] = []
    constants: dict[str, Any] = {"scale": np.float32(1 / 32), "step": np.float32(1 / 2048)}
    constants["zero"] = np.int8(0)

    def add(op: str, inputs: list[str], name: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name=name, **attributes))
        return name

    def stored(name: str) -> str:
        if not quantized:
            return name
        codes = add("QuantizeLinear", [name, "scale", "zero"], f"{name}_codes")
        return add("DequantizeLinear", [codes, "scale", "zero"], f"{name}_real")

    last = stored("x")
    for n in range((layers + 1) // 2):
        codes = random.integers(-127, 128, (channels, channels, 3, 3), np.int8)
        codes //= 1 if layers == 1 else 32  # or thousands of sums would overflow
        weights = f"w{n}"
        constants[weights] = codes if quantized else codes * constants["step"]
        if quantized:
            weights = add("DequantizeLinear", [weights, "step", "zero"], f"w{n}_real")
        result = stored(add("Conv", [last, weights], f"c{n}", pads=[1] * 4))
        last = result if layers == 1 else stored(add("Add", [last, result], f"a{n}"))
    x, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in ("x", last))
    initializers = [numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items()]
    graph = helper.make_graph(nodes, "chain", [x], [y], initializers)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


class Growth:
    def __init__(self, nnref: Path, mobilenet: Path, scratch: Path) -> None:
        self.nnref, self.mobilenet, self.scratch = nnref, mobilenet, scratch

    def cost(self, command: Command, status: int) -> Cost:
        """GNU time gives the memory, since a child of Python would start with Python's."""
        peak = self.scratch / "peak"
        words = ["time", "-q", "-f%M", f"-o{peak}", self.nnref, *command, "--threads=1"]
        child = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)
        _, ending, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(ending)
        if child.returncode != status:
            sys.exit(f"nnref {' '.join(map(str, command))} exited with {child.returncode}")
        return Cost(usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)

    def least(self, command: Command, status: int = 0) -> Cost:
        costs = [self.cost(command, status) for _ in range(ROUNDS)]
        return Cost(*map(min, zip(*costs, strict=True)))

    def dump(self, model: Path) -> Path:
        folder = self.scratch / f"{model.stem}_dump"
        self.cost(["run", model, "--random=1", "--dump", folder], 0)
        return folder

    def spoiled(self, dump: Path, spoil: Callable[[Any], Any], skipped: int) -> Path:
        """A copy in which the int8 tensors after the first `skipped` are changed."""
        copy = Path(shutil.copytree(dump, f"{dump}_spoiled"))
        files = sorted(copy.glob("t*.npy"), key=lambda file: file.stat().st_mtime_ns)
        for file in [file for file in files if np.load(file).dtype == np.int8][skipped:]:
            np.save(file, np.clip(spoil(np.load(file).astype(int)), -128, 127).astype(np.int8))
        return copy

    def dumps(self) -> list[Cost]:
        dump = self.dump(self.mobilenet)
        return [self.least(["diff", self.mobilenet, *[dump] * count]) for count in (10, 100)]

    def noise(self) -> list[Cost]:
        dump, random = self.dump(self.mobilenet), np.random.default_rng(0)
        noisy = self.spoiled(dump, lambda x: x + random.integers(-6, 7, x.shape), 0)
        command: Command = ["diff", self.mobilenet]
        return [self.least([*command, dump]), self.least([*command, noisy], 1)]

    def with_other_weights(self, op: int) -> Path:
        """A dump of a MobileNet whose weights are noisy in this layer, which no cause explains."""
        interpreter = Interpreter(str(self.mobilenet))
        weights = interpreter.get_tensor(interpreter._get_ops_details()[op]["inputs"][1])
        noise = np.random.default_rng(0).integers(-20, 21, weights.shape)
        noisy = np.clip(weights + noise, -127, 127).astype(np.int8)
        played = self.scratch / f"op{op}.tflite"
        played.write_bytes(self.mobilenet.read_bytes().replace(weights.tobytes(), noisy.tobytes()))
        manifest = self.dump(played) / "manifest.json"
        tensors = json.loads(manifest.read_text())["tensors"]
        manifest.write_text(json.dumps({"format": 1, "tensors": tensors}))
        return manifest.parent

    def search(self) -> list[Cost]:
        """The slowest of eight convolutions, the largest among them."""
        ops = Interpreter(str(self.mobilenet))._get_ops_details()
        convolutions = [op["index"] for op in ops if "CONV" in op["op_name"]]
        command: Command = ["diff", self.mobilenet]
        faulty = [self.with_other_weights(op) for op in convolutions[:5] + convolutions[20::15]]
        slowest = max(self.least([*command, dump], 1) for dump in faulty)
        return [self.least([*command, self.dump(self.mobilenet)]), slowest]

    def fault(self) -> list[Cost]:
        """No cause explains this fault, so all are tried."""
        model = write_chain(self.scratch / "large.onnx", 1, [1, 8, 342, 608], quantized=True)
        dump, random = self.dump(model), np.random.default_rng(0)
        faulty = self.spoiled(dump, lambda x: x + random.integers(-20, 21, x.shape), 1)
        return [self.least(["diff", model, dump]), self.least(["diff", model, faulty], 1)]

    def chain(self, layers: int, quantized: bool) -> Path:
        path = self.scratch / f"chain{layers}_{quantized:d}.onnx"
        return write_chain(path, layers, [1, 8, 8, 8], quantized)

    def compare(self) -> list[Cost]:
        inputs = self.scratch / "inputs"
        inputs.mkdir()
        np.save(inputs / "0.npy", np.random.default_rng(0).uniform(-1, 1, (1, 8, 8, 8)))
        pairs = ([self.chain(layers, False), self.chain(layers, True)] for layers in (200, 2000))
        return [self.least(["compare", *p, "--inputs", inputs, "--rank-inputs=0"]) for p in pairs]

    def layers(self) -> list[Cost]:
        models = (self.chain(layers, quantized=True) for layers in (2000, 20000))
        return [self.least(["diff", model, self.dump(model)]) for model in models]


ROWS = {
    "dumps": ("Memory for 100 dumps of MobileNet V2, over that for 10", "MiB", 1.3),
    "noise": ("Time with every layer off by up to 6 steps, over a sound dump's", "s", 30),
    "search": ("Time with one fault in MobileNet V2, over a sound dump's", "s", 4),
    "fault": ("Memory with one fault in a 342x608x8 layer, over none", "MiB", 3),
    "compare": ("Time of `compare --rank-inputs 0` for 2,000 layers, over 200", "s", 15),
    "layers": ("Time of `diff` for 20,000 ONNX layers, over 2,000", "s", 15),
}


def print_table(nnref: Path, mobilenet: Path, rows: list[str]) -> bool:
    """Whether every ratio is within its limit."""
    print("\n### Growth of `diff` and `compare`\n")
    print("| Work | Ratio | At most | From, to |\n| --- | --: | --: | --: |")
    holds = True
    for row in rows or ROWS:
        title, unit, limit = ROWS[row]
        with tempfile.TemporaryDirectory() as scratch:
            costs = getattr(Growth(nnref, mobilenet, Path(scratch)), row)()
        small, large = (getattr(cost, unit) for cost in costs)
        holds &= large <= limit * small
        ratio = f"{large / small:.1f}{'' if large <= limit * small else ', too much'}"
        print(f"| {title} | {ratio} | {limit} | {small:.3g} to {large:.3g} {unit} |", flush=True)
    return holds


if __name__ == "__main__":
    if len(sys.argv) < 3 or set(sys.argv[3:]) - set(ROWS):
        sys.exit(f"{__doc__}\nThe rows are {', '.join(ROWS)}.")
    sys.exit(not print_table(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
