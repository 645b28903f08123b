"""Holds nnref diff against the one-operator models of op_differential.py.

    single_layers.py NNREF SUITE [REGEX]

What LiteRT's optimized kernels and XNNPACK give must pass, and must not once one value is changed.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from stress_score import load_cases
from tflite_build import invoke, isolated


def verdict(nnref, folder, inputs, outputs):
    with tempfile.TemporaryDirectory() as dump:
        for number, output in enumerate(outputs):
            np.save(Path(dump, f"out{number}.npy"), output)
        words = [word for path in inputs for word in ("-i", path)]
        command = [nnref, "diff", folder / "model.tflite", dump, *words, "--json", "--threads", "1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return "trouble", done.stderr.strip()
    report = json.loads(done.stdout)
    return report["verdict"], report["summary"]


def spoiled(outputs):
    """The first value of the first output is 2% of the peak off, or 4 steps of 8 bits."""
    first = outputs[0].copy()
    values = first.reshape(-1)
    if first.dtype == np.bool_:
        values[0] = not values[0]
    elif first.dtype.kind == "f":
        values[0] += 0.02 * (np.abs(first).max() or 1)
    else:
        step = 4 if first.itemsize == 1 else 64
        values[0] = int(values[0]) + (step if values[0] < 64 else -step)
    return [first, *outputs[1:]]


def main(nnref, suite, only=""):
    n = Counter()
    for case in load_cases(Path(suite)):
        if not re.search(only, case["name"]):
            continue
        folder = Path(suite, case["name"])
        inputs = [folder / f"in{i}.npy" for i in range(case["inputs"])]
        model, feeds = (folder / "model.tflite").read_bytes(), [np.load(path) for path in inputs]
        for kernels in ("optimized", "xnnpack"):
            status, outputs = isolated(invoke, model, feeds, kernels)
            if status != "ok":
                continue
            got, why = verdict(nnref, folder, inputs, outputs)
            n.update(sound=1, alarms=got != "pass")
            if got != "pass":
                print(f"{case['name']} {kernels}: {got}: {why}")
        reference = [np.load(folder / f"want{i}.npy") for i in range(len(case["outputs"]))]
        got, why = verdict(nnref, folder, inputs, spoiled(reference))
        n.update(spoiled=1, missed=got != "fail")
        if got != "fail":
            print(f"{case['name']} spoiled: {got}: {why}")
    print(f"{n['alarms']} alarms on {n['sound']} outputs of LiteRT; ", end="")
    print(f"{n['missed']} of {n['spoiled']} spoiled ones missed")
    return n["alarms"] + n["missed"] > 0 or n["sound"] == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
