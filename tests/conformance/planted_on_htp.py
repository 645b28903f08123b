"""Plants the benchmark's kinds of fault in HTP's dumps: coarse arithmetic must excuse none.

planted_on_htp.py CAPTURES PATTERN, after backends.py. Each case replaces one layer's output, and
is judged together with all of HTP's own layers but those that read it.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import nnref
import numpy as np
from backends import MODELS
from fault_bench import KINDS, visible
from fault_kinds import Layer, Model, narrow

INTEGER = ("patchwork_int8", "resnet8_int8", "kws_int8", "vww_int8", "blazeface_int8")
DUMPS = [
    *(f"htp-{soc}.{name}" for name in INTEGER for soc in ("SM8350", "SM8650")),
    "htp-SM8350.mobilenet_v1_025_uint8",
    "htp-SM8650.patchwork_f32",
]


def plant(model, values, ops, kind, rng):
    """A layer, what is wrong with it and its output; None if no layer shows this kind."""
    precision = "f16" if model.is_float else "f32"
    values = {tensor: narrow(x, precision) for tensor, x in values.items()}
    for op in map(int, rng.permutation(ops)):
        layer = Layer(model, op, values, "reference", precision)
        if not (variants := list(layer.variants(kind, rng))):
            continue
        text, compute = variants[rng.integers(len(variants))]
        wrong, right = compute(), layer.compute() if layer.computable() else layer.healthy
        if visible(layer, wrong, right) and visible(layer, wrong, layer.healthy):
            return op, text, wrong
    return None


def try_dump(folder, counts):
    path = MODELS[folder.name.partition(".")[2]][0]
    model, rng = Model(path), np.random.default_rng(list(folder.name.encode()))
    entries = json.loads((folder / "manifest.json").read_text())["tensors"]
    values = {entry["index"]: np.load(folder / entry["file"]) for entry in entries}
    faulty = {fault.op for fault in nnref.diff(path, folder).faults}
    sound = [op for op in range(len(model.ops)) if op not in faulty]
    for kind in KINDS:
        if not (planted := plant(model, values, sound, kind, rng)):
            continue
        op, text, wrong = planted
        tensor = int(model.ops[op].outputs[0])
        judged = tuple(other for other in sound if tensor not in model.ops[other].inputs)
        faults = nnref.diff(path, values | {tensor: wrong}, ops=judged).faults
        is_located = [fault.op for fault in faults] == [op]
        is_named = is_located and faults[0].cause == kind
        counts.update(planted=1, located=int(is_located), named=int(is_named))
        counts[kind] += 1
        if not is_named:
            print(f"{folder.name}: op {op}, {kind} ({text}): {[*map(str, faults)]}", flush=True)


def main():
    captures, pattern, counts = Path(sys.argv[1]), sys.argv[2], Counter()
    for name in DUMPS:
        if re.search(pattern, name):
            try_dump(captures / name, counts)
    kinds = sum(kind in counts for kind in KINDS)
    print(
        f"{counts['planted']} faults of {kinds} kinds planted in HTP's dumps: "
        f"{counts['located']} located, {counts['named']} named"
    )
    is_complete = bool(pattern) or kinds == len(KINDS)
    is_named = counts["named"] >= 0.95 * counts["planted"]
    return int(not (is_complete and is_named and counts["located"] == counts["planted"]))


if __name__ == "__main__":
    sys.exit(main())
