"""nnref probe on nnref itself under secret profiles, and on LiteRT's three kernel sets.

usage: probe.py WORK_FOLDER SEED COUNT [PATTERN]
"""

import json
import os
import random
import re
import resource
import subprocess
import sys
from pathlib import Path

import nnref
import numpy as np
from nnref import _native

SHARED, WORK, NNREF = Path(os.environ["SHARED"]), Path(sys.argv[1]), _native.find("nnref")
QUARK = SHARED / "onnx/resnet8-quark"
CAT = ["-i", SHARED / "models/inputs/cat_32.png", "--range", "0,255"]
MODELS = {
    "int8": (SHARED / "models/resnet8_int8.tflite", CAT),
    "f32": (SHARED / "models/resnet8_f32.tflite", CAT),
    "qdq": (QUARK / "resnet8_a8w8.onnx", ["-i", QUARK / "input.npy"]),
    "onnx": (QUARK / "resnet8_f32.onnx", ["-i", QUARK / "input.npy"]),
}
MOST_RUNS = 40
RULES = ["single", "single-even", "single-away", "floor", "truncate", "double", "double-up"]
RULES += ["float32", "float64"]
ROUNDINGS = ["nearest-even", "nearest-away", "toward-zero", "downward", "to-odd"]
BASES = ["litert", "litert-optimized", "xnnpack", "tflite-2.19", "tflite-micro", "nnapi", "onnx"]
FLOAT_BASES = ["bf16-truncate", "fpga-bf16", "arm-bfdot", "nvidia-volta", "nvidia-hopper"]


def sometimes(rng, chance, choices, usual=None):
    return rng.choice(choices) if rng.random() < chance else usual


def secret_order(rng):
    return {
        "lanes": rng.choice([1, 1, 2, 4, 8, 16, 32, 64, rng.randint(3, 40)]),
        "join": rng.choice(["chain", "tree"]),
        "lane_accumulators": rng.random() < 0.5,
        "bias": rng.choice(["first", "last"]),
        "channels": rng.choice(["innermost", "outermost"]),
    }


def secret_integer(rng):
    changes = []
    for family in ("conv", "fully-connected", "add"):
        change = {"families": [family], "rule": rng.choice(RULES)}
        if not change["rule"].startswith("float"):
            change["multiplier_bits"] = rng.choice([32, 16, rng.randint(8, 31)])
        change["derivation"] = rng.choice(["float64", "float32-product", "float32"])
        if rng.random() < 0.5:
            change["algorithm"] = rng.choice(["reference", "reference", "optimized", "real"])
        changes.append(change)
    for family in ("average-pool", "softmax"):
        if rng.random() < 0.3:
            changes.append({"families": [family], "algorithm": rng.choice(["real", "optimized"])})
    integer = {"rescale": changes, "overflow": rng.choice(["wrap", "saturate"])}
    integer["accumulator_bits"] = sometimes(rng, 0.6, range(16, 31))
    integer["product_bits"] = sometimes(rng, 0.15, range(12, 17))
    integer["rounding"] = rng.choice(ROUNDINGS[:3])
    return {"base": rng.choice(BASES), "order": secret_order(rng), "integer": integer}


def secret_engine(rng):
    kind = rng.choice(["none", "none", "none", "operands", "blocks", "split"])
    if kind == "operands":
        return {"operands": rng.choice(["f16", "bf16", "tf32", "e5m2", "e4m3", "bfp16", "mxint8"])}
    if kind == "split":
        terms, partial = rng.choice([8, 16, 32, 64, 128]), rng.choice(["f16", "bf16", "f32"])
        return {"split": {"terms": terms, "partial": partial}}
    if kind == "blocks":
        block = {"operands": rng.choice(["f16", "bf16", "tf32"])}
        block |= {"terms": rng.choice([2, 4, 8, 16, 32]), "fraction_bits": rng.randint(13, 28)}
        return {"block_sums": [block | {"rounding": sometimes(rng, 0.3, ROUNDINGS, "toward-zero")}]}
    return {}


def secret_float(rng):
    if base := sometimes(rng, 0.15, FLOAT_BASES):
        return {"base": base}
    precision = rng.choice(["f32", "f32", "f32", "f16", "f16", "bf16", "bf16", "tf32", "e6m9"])
    accumulator = sometimes(rng, 0.4, [precision, f"e8m{rng.randint(12, 30)}"], "f32")
    real = {"precision": precision, "accumulator": accumulator}
    real["product"] = rng.choice(["exact", "f32", accumulator])
    real["flush_subnormals"] = rng.random() < 0.4
    real["rounding"] = {
        stage: sometimes(rng, 0.25, ROUNDINGS, "nearest-even")
        for stage in ("inputs", "weights", "results", "arithmetic")
    }
    real["reciprocal_bits"] = sometimes(rng, 0.25, range(8, 17))
    if family := sometimes(rng, 0.3, ["softmax", "average-pool", "fully-connected"]):
        real["by_family"] = {family: {"accumulator": rng.choice(["f16", "bf16", "f32"])}}
    return {"order": secret_order(rng), "real": real, "matrix": secret_engine(rng)}


def layers_under(model, inputs, profile):
    folder = WORK / "dump"
    words = [NNREF, "run", model, *inputs, "--threads=1", "--profile", profile, "--dump", folder]
    subprocess.run(words, check=True, capture_output=True)
    return [np.load(file).tobytes() for file in sorted(folder.glob("*.npy"))]


def secret_case(name, kind, rng):
    model, picture = MODELS[kind]
    secret = WORK / f"{name}.json"
    arithmetic = secret_integer(rng) if kind in ("int8", "qdq") else secret_float(rng)
    secret.write_text(json.dumps({"format": 2, **arithmetic}))
    runner = [NNREF, "runner", "--threads=1", "--profile", secret]
    report = nnref.probe(model, runner, output=WORK / name, threads=1)
    differing = sum(
        wanted != got
        for inputs in (picture, ["--random", "7"])
        for wanted, got in zip(
            layers_under(model, inputs, secret),
            layers_under(model, inputs, report.profile),
            strict=True,
        )
    )
    missed = [family["family"] for family in report["families"] if not family["bit_for_bit"]]
    text = f"{report.runs} runs, {differing} layers differ" + (f", {missed} not" if missed else "")
    return differing == 0 and not missed and report.runs <= MOST_RUNS, text


def litert_case(name, kernels, rules):
    """`rules` are those that shared/NUMERICS.md reads from LiteRT's sources."""
    import hunt_devices
    from ai_edge_litert.interpreter import OpResolverType

    def device(path, inputs):
        return hunt_devices.run_litert(path.read_bytes(), inputs, OpResolverType[kernels])

    report = nnref.probe(MODELS["int8"][0], device, output=WORK / name, threads=1)
    found = {family["family"]: family["arithmetic"].split(",")[0] for family in report["families"]}
    is_right = [found["conv"], found["fully-connected"]] == [f"rule {rule}" for rule in rules]
    return is_right and report.bit_for_bit, f"{report.runs} runs, {report['built_in']}, {found}"


def cases(seed, count):
    for number in range(count):
        kind, name = ["int8", "f32", "qdq", "onnx"][number % 4], f"secret-{seed}-{number}"
        yield f"{name}-{kind}", secret_case, (kind, random.Random(name))
    yield "litert-reference", litert_case, ("BUILTIN_REF", ["double", "float64"])
    yield "litert-optimized", litert_case, ("BUILTIN_WITHOUT_DEFAULT_DELEGATES", ["double-up"] * 2)
    yield "litert-xnnpack", litert_case, ("BUILTIN", ["float32"] * 2)


def main():
    failures = 0
    for name, check, arguments in cases(int(sys.argv[2]), int(sys.argv[3])):
        if re.search("".join(sys.argv[4:]), name):
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            is_right, text = check(name, *arguments)
            seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
            failures += not is_right
            print(f"{'ok' if is_right else 'WRONG':6}{name}: {text}; {seconds:.1f} s", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
