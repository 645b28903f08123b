"""Holds the builtins of tflite_recipes.py against LiteRT, in every type that LiteRT runs.

    tflite_builtins.py NNREF SEED DRAWS [ONLY]

`run` must give LiteRT's outputs. `diff` must pass them, and not once a value is changed.
"""

import collections
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from onnx_running import Refusal, call
from tflite_recipes import RECIPES, Draw
from tflite_running import difference, generator, run_litert, run_nnref, write_dump


def with_a_fault(y):
    changed = y.copy()
    k = np.argmin(np.abs(y.astype(np.complex128)))
    if y.dtype.kind in "iub":
        changed.flat[k] = not y.flat[k]
    else:
        changed.flat[k] += np.abs(y).max() / 4 + 0.5
    return changed


def check(nnref, case, expected, work):
    path = work / "model.tflite"
    path.write_bytes(case.pack())
    if problem := difference(run_nnref(nnref, path, case), expected):
        return problem
    tensors = case.feeds | dict(zip(case.outputs, expected, strict=True))
    if len(case.ops) > 1 or not case.feeds or expected[0].size == 0:
        return None
    call(nnref, "diff", path, write_dump(work / "sound", tensors))
    tensors[case.outputs[0]] = with_a_fault(expected[0])
    call(nnref, "diff", path, write_dump(work / "faulty", tensors), exits=(1,))
    return None


def drawn(name, dtype, rng):
    """A case with its outputs' shapes, and those outputs; or None for them if LiteRT refuses."""
    case = Draw(name, dtype, "plain", rng)
    RECIPES[name][0](case)
    expected = run_litert(case.pack(), list(case.feeds.values()))
    for index, value in zip(case.outputs, expected or (), strict=False):
        case.tensors[index].shape = value.shape
    return case, expected


def main(nnref, seed, draws, only=""):
    names = [name for name in RECIPES if re.search(only, name)]
    types, failed, total = collections.defaultdict(set), 0, 0
    for name, dtype in [(each, dtype) for each in names for dtype in RECIPES[each][1]]:
        for number in range(int(draws)):
            case, expected = drawn(name, dtype, generator(seed, name, dtype, number))
            if expected is None:
                break
            try:
                with tempfile.TemporaryDirectory() as work:
                    problem = check(nnref, case, expected, Path(work))
            except (Refusal, RuntimeError) as error:
                problem = str(error)
            types[name].add(dtype)
            total += 1
            if problem:
                failed += 1
                print(f"FAIL {name} {dtype} {number}: {problem}")
    untried = [name for name in names if not types[name]]
    if untried:
        print("FAIL: LiteRT ran no case of", *untried)
    pairs = sum(map(len, types.values()))
    print(
        f"{total - failed} of {total} models agree with LiteRT: {pairs} pairs of operator and type"
    )
    return failed > 0 or bool(untried)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
