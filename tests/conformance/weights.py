"""Holds the weighted and spatial operations against LiteRT, where op_differential.py does not.

That is dynamic range, int4 weights, int16 with an int32 bias, and the optimized and XNNPACK
kernels. Each case is a seeded one-op model. Integers must match bit for bit, and floats to 1e-5 of
the largest value. A model that LiteRT refuses is skipped, but a form that gets no case fails.
Needs the shared tools on PYTHONPATH.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from op_differential import calibrate, float_twin
from op_recipes import MODES, RECIPES, Case
from stress_score import dumped
from tflite_build import Quant, Tensor, invoke, isolated, litert, pack

WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL")
SPATIAL = ("AVERAGE_POOL_2D", "MAX_POOL_2D", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
PROFILES = {"reference": "litert", "optimized": "litert-optimized", "xnnpack": "xnnpack"}


def weights_of(case: Case) -> Tensor:
    return case.tensors[case.ops[0].inputs[1]]


def make_constant(case: Case) -> None:
    index = case.ops[0].inputs[1]
    if index in case.feeds:
        case.tensors[index].data = case.feeds.pop(index)


def keep_one_batch_axis(case: Case) -> None:
    """With more, LiteRT's dynamic-range BATCH_MATMUL can take other rows' scales."""
    for index in case.ops[0].inputs:
        tensor = case.tensors[index]
        first = (0,) * max(len(tensor.shape) - 3, 0)
        tensor.shape = tensor.shape[len(first) :]
        if index in case.feeds:
            case.feeds[index] = case.feeds[index][first]
        else:
            tensor.data = tensor.data[first]


def quantize_weights(case: Case, reach: int) -> None:
    """Turns a float case into a dynamic-range one."""
    make_constant(case)
    weights, op = weights_of(case), case.ops[0]
    axis = 3 if case.name == "DEPTHWISE_CONV_2D" else 0
    # These two kernels read one scale for each channel, however many there are.
    per_channel = case.name in ("DEPTHWISE_CONV_2D", "TRANSPOSE_CONV") or (
        case.name != "BATCH_MATMUL" and case.chance()
    )
    is_grouped = case.name == "CONV_2D" and weights.shape[3] != case.tensors[op.inputs[0]].shape[3]
    count = weights.shape[axis] if per_channel or is_grouped else 1
    scales = np.array(
        [case.scale(2 ** case.rng.uniform(-2, 1) / reach) for _ in range(count)], np.float32
    )
    weights.data = case.rng.integers(-reach, reach + 1, weights.shape).astype(np.int8)
    weights.dtype, weights.quant = "int8", Quant(scales, 0, axis)
    if case.name == "BATCH_MATMUL":
        keep_one_batch_axis(case)
    if case.name in ("FULLY_CONNECTED", "BATCH_MATMUL"):
        op.options["asymmetricQuantizeInputs"] = case.chance()


def dynamic(case: Case) -> None:
    quantize_weights(case, 127)


def dynamic_int4(case: Case) -> None:
    quantize_weights(case, 7)


def dynamic_uint8(case: Case) -> None:
    """As early converters wrote it: per-tensor int8 weights, labelled uint8."""
    dynamic(case)
    weights = weights_of(case)
    weights.dtype, weights.data = "uint8", weights.data.view(np.uint8)
    weights.quant = Quant(weights.quant.scale[0])


def int4(case: Case) -> None:
    weights = weights_of(case)
    weights.data = case.rng.integers(-7, 8, weights.shape).astype(np.int8)


def int32_bias(case: Case) -> None:
    for tensor in case.tensors:
        if tensor.dtype == "int64":
            tensor.dtype, tensor.data = "int32", tensor.data.astype(np.int32)
    if case.chance():
        case.ops[0].options["quantizedBiasType"] = litert()[1].TensorType.INT32


def awkward_ratio(case: Case) -> None:
    """Factors k for which k * (1 / k) is below 1 in float32."""
    x, size = (case.tensors[index] for index in case.ops[0].inputs)
    size.data[1] = x.shape[2] * case.pick(41, 47, 55, 61)
    case.ops[0].options.update(alignCorners=False, halfPixelCenters=False)


def clamp_at_a_tie(case: Case) -> None:
    case.ops[0].options["fusedActivationFunction"] = litert()[1].ActivationFunctionType.RELU6
    case.tensors[case.outputs[0]].quant.scale = 4.0  # the input shares these parameters


def channel_axis(case: Case) -> None:
    weights_of(case).quant.axis = 3


def unchanged(case: Case) -> None:
    pass


# For each form: the activations' type, the change to a drawn case, the operations and the kernels.
Form = tuple[str, Callable[[Case], None], tuple[str, ...], tuple[str, ...]]
OTHERS = ("optimized", "xnnpack")
FORMS: dict[str, Form] = {
    "dynamic": ("float32", dynamic, WEIGHTED, tuple(PROFILES)),
    "dynamic-int4": ("float32", dynamic_int4, ("CONV_2D", "FULLY_CONNECTED"), ("reference",)),
    "dynamic-uint8": ("float32", dynamic_uint8, ("CONV_2D", "FULLY_CONNECTED"), ("reference",)),
    "int8-int4": (
        "int8",
        int4,
        ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"),
        ("reference",),
    ),
    "int16-int4": ("int16", int4, ("CONV_2D", "FULLY_CONNECTED"), ("reference",)),
    "int16-bias32": (
        "int16",
        int32_bias,
        ("CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"),
        tuple(PROFILES),
    ),
    "int8-ratio": ("int8", awkward_ratio, ("RESIZE_NEAREST_NEIGHBOR",), tuple(PROFILES)),
    "uint8-ratio": ("uint8", awkward_ratio, ("RESIZE_NEAREST_NEIGHBOR",), tuple(PROFILES)),
    "int16-ratio": ("int16", awkward_ratio, ("RESIZE_NEAREST_NEIGHBOR",), tuple(PROFILES)),
    "int8-tie": ("int8", clamp_at_a_tie, ("AVERAGE_POOL_2D", "MAX_POOL_2D"), tuple(PROFILES)),
    "uint8-axis": ("uint8", channel_axis, ("DEPTHWISE_CONV_2D",), ("xnnpack",)),
    "int8": ("int8", unchanged, WEIGHTED + SPATIAL, OTHERS),
    "uint8": ("uint8", unchanged, WEIGHTED[:4] + SPATIAL, OTHERS),
    "int16": ("int16", unchanged, WEIGHTED + SPATIAL, OTHERS),
}


def packed(case: Case, in_nibbles: bool) -> bytes:
    model = case.model()
    if in_nibbles:
        tensor = model.subgraphs[0].tensors[case.ops[0].inputs[1]]
        nibbles = model.buffers[tensor.buffer].data & 15
        nibbles = np.append(nibbles, np.zeros(nibbles.size % 2, np.uint8))
        model.buffers[tensor.buffer].data = nibbles[0::2] | nibbles[1::2] << 4
        tensor.type = litert()[1].TensorType.INT4
    return bytes(pack(model))


def build(
    folder: Path, form: str, name: str, kernels: str, seed: int, number: int
) -> tuple[int, int, np.ndarray]:
    """Writes a model and its inputs. Returns their count, the output's index and its value."""
    dtype, change, _, _ = FORMS[form]
    rng = np.random.default_rng([seed, zlib.crc32(f"{form} {name} {kernels}".encode()), number])
    case = Case(name, dtype, MODES[number % len(MODES)], rng)
    RECIPES[name][0](case)
    change(case)
    output, feeds = case.outputs[0], list(case.feeds.values())
    real = float_twin(case)[0]
    case.tensors[output].shape = real.shape
    if case.uncalibrated:
        case.tensors[output].quant = calibrate(case, real)

    model = packed(case, form.endswith("int4"))
    (folder / "model.tflite").write_bytes(model)
    for i, feed in enumerate(feeds):
        np.save(folder / f"in{i}.npy", feed)
    return len(feeds), output, invoke(model, feeds, kernels)[0]


def difference(got: np.ndarray, want: np.ndarray) -> str:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{got.shape} is not {want.dtype}{want.shape}"
    error = np.abs(got.astype(np.float64) - want)
    allowed = 1e-5 * float(np.abs(want).max()) if want.dtype.kind == "f" else 0
    wrong = int(np.count_nonzero(~(error <= allowed)))
    return f"{wrong} of {want.size} differ, by up to {error.max():.3g}" if wrong else ""


def try_case(
    nnref: str, form: str, name: str, kernels: str, seed: int, number: int
) -> tuple[str, str]:
    """Returns "exact", "close", "skipped" or "failed", and why."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        status, built = isolated(build, folder, form, name, kernels, seed, number)
        if status != "ok":
            return "skipped", built
        inputs, output, want = built
        command = [
            nnref,
            "run",
            folder / "model.tflite",
            "--profile",
            PROFILES[kernels],
            "--dump",
            folder / "dump",
        ]
        command += [word for i in range(inputs) for word in ("-i", folder / f"in{i}.npy")]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return "failed", result.stderr.strip()
        got = dumped(folder / "dump", [output])[0]
    if why := difference(got, want):
        return "failed", why
    return "exact" if np.array_equal(got, want) else "close", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nnref")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--cases", type=int, default=10, help="for each form, operation and set of kernels"
    )
    parser.add_argument(
        "--only", default="", help="a regular expression for 'FORM OPERATION KERNELS'"
    )
    args = parser.parse_args()

    total: Counter[str] = Counter()
    groups = [
        (form, name, kernels)
        for form, (*_, names, sets) in FORMS.items()
        for name in names
        for kernels in sets
    ]
    for form, name, kernels in groups:
        label = f"{form} {name} {kernels}"
        if not re.search(args.only, label):
            continue
        results = [
            try_case(args.nnref, form, name, kernels, args.seed, n) for n in range(args.cases)
        ]
        if all(outcome == "skipped" for outcome, _ in results):
            results.append(("failed", f"LiteRT ran no case: {results[0][1]}"))
        for number, (outcome, why) in enumerate(results):
            total[outcome] += 1
            if outcome == "failed":
                print(f"FAIL {label} #{number}: {why}")
    print(
        "weights: "
        + ", ".join(f"{total[key]} {key}" for key in ("exact", "close", "skipped", "failed"))
    )
    return 1 if total["failed"] or not total else 0


if __name__ == "__main__":
    sys.exit(main())
