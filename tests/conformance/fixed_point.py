"""Designs with random formats in each layer: diff must infer them, and must not excuse a bug.

fixed_point.py NNREF SEED DESIGNS
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

ROUNDINGS = [
    np.floor,
    np.floor,
    np.trunc,
    np.rint,
    lambda v: np.floor(v + 0.5),
    lambda v: np.sign(v) * np.floor(abs(v) + 0.5),
]
SIZES = (20, 32, 24, 12)
BATCH = 12
FAULTY = 1  # of the three Gemms, which is op 2


def random_format(rng, least, most):
    one, rounding = 2.0 ** rng.integers(least, most + 1), ROUNDINGS[rng.integers(len(ROUNDINGS))]
    return lambda v: rounding(np.float64(v) * one) / one


def changed(values, where, change):
    values = values.copy()
    values[where] = change(values[where])
    return values


def step_of(y):
    return next(2.0**-bits for bits in range(40) if not (y * 2.0**bits % 1).any())


# What each does to the weights, the bias, the sums or the result, and its cause if that is asked.
BUGS = {
    "bias dropped": ({"bias": lambda b: 0 * b}, None),
    "one weight": ({"weights": lambda w: changed(w, (3, 5), lambda v: v + 0.25)}, None),
    "last term dropped": ({"weights": lambda w: changed(w, -1, lambda v: 0 * v)}, None),
    "gain of 2%": ({"sums": lambda s: s * 1.02}, None),
    "one value by 2 steps": (
        {"result": lambda y: changed(y, (1, 2), lambda v: v + 2 * step_of(y))},
        None,
    ),
    "one channel by a step": (
        {"result": lambda y: changed(y, np.s_[:, 3], lambda v: v + step_of(y))},
        None,
    ),
    "shifted": ({"result": lambda y: np.roll(y, 1)}, None),
    "zeros": ({"result": lambda y: 0 * y}, None),
    "off the grid": ({"result": lambda y: y * 1.001}, None),
    "wraps": ({"sums": lambda s: (s + 2) % 4 - 2}, "accumulator-wrapped"),
    "saturates": ({"result": lambda y: np.clip(y, -2, 2 - step_of(y))}, "accumulator-saturated"),
}


class Design:
    def __init__(self, rng):
        self.x = np.float32(rng.normal(0, 1, (BATCH, SIZES[0])))
        self.input = random_format(rng, 4, 12)
        self.layers = [
            {
                "w": np.float32(rng.normal(0, 1.7 / np.sqrt(ins), (ins, outs))),
                "b": np.float32(rng.normal(0, 0.4, outs)),
                "weights": random_format(rng, 3, 12),
                "bias": random_format(rng, 3, 12),
                "sums": random_format(rng, 8, 24),
                "result": random_format(rng, 5, 12),
                "relu": random_format(rng, 4, 12),
            }
            for ins, outs in zip(SIZES, SIZES[1:], strict=False)
        ]

    def model(self):
        nodes, constants, last = [], [], "x"
        for k, layer in enumerate(self.layers):
            constants += [numpy_helper.from_array(layer[name], f"{name}{k}") for name in "wb"]
            nodes.append(helper.make_node("Gemm", [last, f"w{k}", f"b{k}"], [f"sum{k}"]))
            nodes.append(helper.make_node("Relu", [f"sum{k}"], [last := f"relu{k}"]))
        ports = [
            helper.make_tensor_value_info(*p) for p in (("x", 1, self.x.shape), (last, 1, None))
        ]
        graph = helper.make_graph(nodes, "design", ports[:1], ports[1:], constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])

    def dump(self, bug):
        tensors, x = {"x": self.x}, self.input(self.x)
        for k, layer in enumerate(self.layers):
            spoil = {name: lambda v: v for name in layer} | (bug if k == FAULTY else {})
            w, b = (spoil[name](layer[name](layer[name[0]])) for name in ("weights", "bias"))
            sums = spoil["sums"](layer["sums"](x[..., None] * w).sum(1) + layer["sums"](b))
            y = tensors[f"sum{k}"] = np.float32(spoil["result"](layer["result"](sums)))
            x = tensors[f"relu{k}"] = np.float32(layer["relu"](np.maximum(y, 0)))
        return tensors

    def is_coarse(self):
        """Whether a layer loses 15% of its values, so that diff must ask for its formats."""
        tensors, x, pairs = self.dump({}), self.x, []
        for k, layer in enumerate(self.layers):
            sums = tensors[f"sum{k}"]
            pairs.append((sums, x @ layer["w"] + layer["b"]))
            pairs.append((x := tensors[f"relu{k}"], np.maximum(sums, 0)))
        return any(np.linalg.norm(y - exact) >= 0.15 * np.linalg.norm(exact) for y, exact in pairs)


def diff(nnref, work, tensors, *flags):
    np.savez(work / "dump.npz", **tensors)
    command = [nnref, "diff", work / "model.onnx", work / "dump.npz", "--json", *flags]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    return report["verdict"], {fault["op"]: fault["cause"] for fault in report["faults"]}


def trials(nnref, work, design):
    """Each trial's name, whether it holds, and what diff said."""
    onnx.save(design.model(), work / "model.onnx")
    sound, saved = design.dump({}), work / "profile.json"
    for flag in ("--save-profile", "--profile"):
        said = diff(nnref, work, sound, flag, saved)
        must_ask = flag == "--save-profile" and design.is_coarse()
        yield f"sound, with {flag}", said[0] == ("incomplete" if must_ask else "pass"), said
    for name, (bug, cause) in BUGS.items():
        tensors = design.dump(bug)
        if all(np.array_equal(tensors[key], sound[key]) for key in sound):
            continue
        said = _, faults = diff(nnref, work, tensors)
        yield name, min(faults, default=None) == 2 * FAULTY, said
        if cause:
            yield f"{name}: its cause", faults.get(2 * FAULTY) == cause, said


def main(nnref, seed, designs):
    held, tried = Counter(), Counter()
    for n in range(int(designs)):
        with tempfile.TemporaryDirectory() as work:
            design = Design(np.random.default_rng([int(seed), n]))
            for name, holds, said in trials(nnref, Path(work), design):
                held[name] += holds
                tried[name] += 1
                if not holds:
                    print(f"FAIL design {n}, {name}: {said}")
    print(f"seed {seed}:", "; ".join(f"{name} {held[name]}/{tried[name]}" for name in tried))
    return int(held != tried)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
