"""nnref-nnapi on one-operator models: it refuses each, or gives what LiteRT gave.

usage: nnapi_runner.py PROGRAM CASES WORK_FOLDER

This tests the translation. NNAPI rounds in its own way, so a few steps count as the same.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

PROGRAM, CASES, WORK = map(Path, sys.argv[1:])
FEWEST_OPERATORS = 70


def agrees(path, wanted, drift):
    got = np.fromfile(path, wanted.dtype).astype(np.float64)
    wanted, is_float = wanted.ravel().astype(np.float64), wanted.dtype.kind == "f"
    slack = 1e-4 * np.abs(wanted[np.isfinite(wanted)]).max(initial=0) if is_float else 2 + drift
    return got.size == wanted.size and np.allclose(got, wanted, 0, slack, equal_nan=True)


def main():
    ran, wrong, refused = Counter(), [], 0
    for case in json.loads((CASES / "cases.json").read_text()):
        folder = CASES / case["name"]
        for k in range(case["inputs"]):
            np.load(folder / f"in{k}.npy").tofile(WORK / f"in{k}.bin")
        words = [PROGRAM, "--device", "nnapi-reference", folder / "model.tflite", WORK, WORK]
        status = subprocess.run(words, capture_output=True).returncode
        refused += status == 2
        if status == 2:
            continue
        ran[case["group"]] += 1
        if status != 0 or not all(
            agrees(WORK / f"out{k}.bin", np.load(folder / f"want{k}.npy"), case.get("drift") or 0)
            # Of equal values, NNAPI's TOPK_V2 picks the last.
            for k in range(1 if case["group"] == "TOPK_V2" else len(case["outputs"]))
        ):
            wrong.append(case["name"])
    print(f"nnref-nnapi: {ran.total()} models of {len(ran)} operators ran, {refused} were refused")
    print(f"{len(wrong)} differ from LiteRT: {wrong}")
    return int(bool(wrong) or len(ran) < FEWEST_OPERATORS)


if __name__ == "__main__":
    sys.exit(main())
