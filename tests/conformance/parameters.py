"""Changes one parameter of each operation that has any, and lets nnref play the faulty device.

    parameters.py NNREF [SEED] [--only REGEX] [--keep DIR]

The changed model's tensors are diffed against the original. Of the trials that keep the result's
shape and change its values, 90% must have that parameter named, and none a wrong cause. A cause
that lists the true one among its rivals is tied, and `reordered` or `term-dropped` is vague where
it is true but hides the parameter: those two are neither named nor wrong. Nor is another pick among
equal values, which diff allows.
The TFLite trials need the shared tools on PYTHONPATH.
"""

import copy
import functools
import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import op_recipes
import tflite_recipes
from small_graphs import Graph, arguments, diff, folder_of, generator
from tflite_options import other_values, packed, union_of

# For a parameter's name: the words that may stand for it, and the specific causes true of it.
MEANINGS = [
    ("fusedActivation|^activation$", "activation|relu", "activation-dropped wrong-function"),
    ("^activation", "activation|alpha|beta|slope", "wrong-function"),
    ("count_include_pad", "count|pad", "avgpool-count"),
    ("^pads$|auto_pad|[pP]adding", "pad", "pad-side"),
    ("stride|Stride", "stride", ""),
    ("[dD]ilation", "dilation", ""),
    ("kernel_shape|filter[HW]", "window|kernel|filter", ""),
    ("coordinate|alignCorners|halfPixel", "coordinate|corner|pixel|sampl", "resize-mode"),
    ("nearest_mode", "nearest|round", "resize-mode"),
    ("^mode$", "mode|order|CRD|reflect|edge|interpol", "resize-mode wrong-function reordered"),
    ("approximate", "approxim|tanh", "wrong-function"),
    ("^perm$", "perm|axes|order", "reordered layout"),
    ("trans[AB]|adj[XY]", "trans|adj", "weights-transposed"),
    ("ax[ie]s|Dim$", "axis|axes|dim", "softmax-axis"),
    ("^alpha$", "alpha|slope|threshold|scale", "output-scale"),
    ("^beta$", "beta|offset", "bias-scale offset"),
    ("^gamma$", "gamma|scale", "output-scale"),
    ("^size$|radius|window", "size|radius|window", ""),
    ("^p$", r"\bp\b|power|order|exponent|norm", "wrong-function"),
    ("^lambd$", "lambd|threshold", ""),
    ("^min$|^max$", "min|max|bound|limit|clip", "activation-dropped"),
    ("constant_value", "value|constant|fill", "pad-value"),
    ("^(starts|steps|k)$", r"start|begin|step|stride|\bk\b|diagonal", "reordered"),
    ("fmod|reduc|direction|upper|largest", "mod|reduc|direct|revers|upper|lower|(larg|small)est",
     "wrong-function"),
    ("softcap", "cap", ""),
    ("[cC]lip", "clip", ""),
    ("zero_point", "zero.point", "zero-point"),
    ("^y_scale|^x_scale", "scale", "output-scale"),
    ("^equation$", "equation|transpos", "weights-transposed"),
    ("select_last_index", "last|tie", ""),
]  # fmt: skip
FILLER = {"is", "do", "num", "mode", "size", "input", "before", "of"}


def meaning(parameter):
    for pattern, words, causes in MEANINGS:
        if re.search(pattern, parameter):
            return words, causes.split()
    parts = re.sub("([A-Z])", r"_\1", parameter).lower().split("_")
    return "|".join(part[:7] for part in parts if len(part) > 1 and part not in FILLER), []


def onnx_operations(rng):
    """Yields an operator, its inputs, and its settings. A tuple holds the model's value and then
    the device's. A string among the inputs is a setting that is passed as a constant."""

    def x(*shape, spread=1.0):
        return rng.normal(0, spread, shape).astype(np.float32)

    def real(value):
        return (
            value,
            round(value * rng.uniform(1.3, 2.5), 5),
            round(value * rng.uniform(0.3, 0.7), 5),
        )

    def longs(*values):
        return tuple(np.array(value, np.int64) for value in values)

    image, cube, rows, flag = x(1, 4, 10, 10), x(6, 6, 6, spread=2), x(2, 8, 32, spread=0.1), (0, 1)
    small, epsilon = image / 10, (1e-5, 1e-3, 3e-4)
    # On 8 cells, strides of 3, 4 and 5 all fit a window of 3 twice.
    tile = x(2, 8, 8, 8)
    sparse = {"strides": ([4, 4], [5, 5], [4, 5], [3, 4]), "kernel_shape": [3, 3]}
    sides = {"strides": [2, 2], "kernel_shape": [3, 3]}
    pads = {"pads": ([0, 0, 1, 1], [1, 1, 0, 0], [1, 0, 0, 1])}
    same = {"auto_pad": "SAME_UPPER", "kernel_shape": [3, 3]}
    upper = {"auto_pad": ("SAME_UPPER", "SAME_LOWER")}
    dilations = {"dilations": ([2, 2], [1, 1], [2, 1], [3, 3])}
    for kind, weights in ("Conv", [x(6, 4, 3, 3), x(6)]), ("ms.FusedConv", [x(6, 4, 3, 3), x(6)]):
        yield kind, [image, *weights], same | dilations
        yield kind, [image, *weights], sides | pads
    yield "Conv", [image, x(6, 4, 3, 3)], sides | upper
    yield "Conv", [tile, x(6, 8, 3, 3)], sparse
    yield "Conv", [image, x(4, 1, 3, 3)], same | dilations | {"group": 4}
    fused = {"activation": ("Relu", "Tanh", "Sigmoid")}
    yield "ms.FusedConv", [image, x(6, 4, 3, 3, spread=0.2)], same | fused
    yield "ConvTranspose", [image, x(4, 6, 3, 3)], sides | pads
    yield "ConvTranspose", [image, x(4, 6, 3, 3)], same | dilations
    for kind in "MaxPool", "AveragePool", "LpPool":
        yield kind, [tile], sparse
        yield kind, [image], sides | pads
        yield kind, [image], same | {"kernel_shape": ([3, 3], [2, 2], [3, 5])}
        yield kind, [image], same | dilations
    yield "AveragePool", [image], sides | {"pads": [1] * 4, "count_include_pad": flag}
    yield "LpPool", [image], sides | {"p": (2, 1, 3)}
    yield "GlobalLpPool", [tile], {"p": (2, 1, 3)}
    products = {"alpha": real(0.8), "transA": flag, "transB": flag}
    yield "Gemm", [x(12, 12), x(12, 12), x(12)], products | {"beta": real(0.6)}
    yield "ms.FusedMatMul", [x(12, 12), x(12, 12)], products
    yield "Einsum", [x(8, 8), x(8, 8)], {"equation": ("ij,jk->ik", "ij,kj->ik")}

    grow = [x(1, 3, 6, 6), None, None, np.array([1, 3, 14, 15])]
    frames = {"coordinate_transformation_mode": ("half_pixel", "asymmetric", "align_corners")}
    yield "Resize", grow, frames | {"mode": ("linear", "nearest", "cubic")}
    yield "Resize", grow, frames | {"nearest_mode": ("round_prefer_floor", "floor", "ceil")}
    yield "Resize", grow, {"mode": "cubic", "cubic_coeff_a": (-0.75, -0.5), "exclude_outside": flag}
    shrink = [image, None, None, np.array([1, 4, 4, 4])]
    yield "Resize", shrink, {"mode": "linear", "antialias": flag}
    boxes = [image, np.float32([[0.5, 1, 7, 8], [2, 1.5, 9, 6]]), np.array([0, 0])]
    aligned = {"output_height": 3, "output_width": 3, "mode": ("avg", "max")}
    aligned |= {"sampling_ratio": (2, 1), "spatial_scale": (1.0, 0.5)}
    aligned |= {"coordinate_transformation_mode": ("half_pixel", "output_half_pixel")}
    yield "RoiAlign", boxes, aligned
    sampled = {"mode": ("linear", "nearest"), "align_corners": flag}
    sampled |= {"padding_mode": ("zeros", "border", "reflection")}
    yield "GridSample", [image, x(1, 6, 6, 2, spread=0.7)], sampled
    yield "DepthToSpace", [tile], {"blocksize": 2, "mode": ("DCR", "CRD")}

    four, gains = [1 + x(4, spread=0.2), x(4, spread=0.2)], 1 + x(32, spread=0.2)
    moments = [x(4, spread=0.1), np.abs(x(4, spread=0.01)) + np.float32(0.002)]
    yield "BatchNormalization", [small, *four, *moments], {"epsilon": epsilon}
    yield "InstanceNormalization", [small, *four], {"epsilon": epsilon}
    yield "GroupNormalization", [small, *four], {"epsilon": epsilon, "num_groups": (2, 1, 4)}
    for kind in "LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization":
        yield kind, [rows, gains], {"epsilon": epsilon, "axis": (-1, 1)}
    for kind in "ms.SkipLayerNormalization", "ms.SkipSimplifiedLayerNormalization":
        yield kind, [rows, x(2, 8, 32, spread=0.1), gains], {"epsilon": epsilon}
    yield "LpNormalization", [cube], {"axis": (-1, 0, 1), "p": (2, 1)}
    yield "MeanVarianceNormalization", [tile], {"axes": ([0, 2, 3], [2, 3], [1, 2, 3])}
    response = {"alpha": real(0.3), "beta": real(0.75), "bias": real(1.0), "size": (3, 5)}
    yield "LRN", [tile], response

    for kind, alpha in {"Celu": 1.0, "Elu": 1.0, "LeakyRelu": 0.1, "ThresholdedRelu": 1.0}.items():
        yield kind, [cube], {"alpha": real(alpha)}
    yield "ms.QuickGelu", [cube], {"alpha": real(1.702)}
    yield "Swish", [cube], {"alpha": real(1.0)}
    yield "HardSigmoid", [cube], {"alpha": (*real(0.2), 1 / 6), "beta": real(0.5)}
    yield "Selu", [cube], {"alpha": real(1.67), "gamma": real(1.05)}
    yield "Shrink", [cube], {"lambd": real(0.5), "bias": real(0.3)}
    yield "Gelu", [cube], {"approximate": ("none", "tanh")}
    limits = {"min": tuple(np.float32(real(-1.0))), "max": tuple(np.float32(real(2.0)))}
    yield "Clip", [cube, "min", "max"], limits
    for kind in "Softmax", "LogSoftmax", "Hardmax":
        yield kind, [cube], {"axis": (-1, 0, 1)}

    whole = rng.integers(-9, 10, (6, 6, 6)).astype(np.int32)
    for kind in "Sum Mean Max Min Prod L1 L2 LogSum LogSumExp SumSquare".split():  # noqa: SIM905
        data = np.abs(cube) if kind == "LogSum" else cube
        yield f"Reduce{kind}", [data, "axes"], {"axes": longs([1], [2]), "keepdims": 0}
    for kind in "ArgMax", "ArgMin":
        yield kind, [cube], {"axis": (1, 2), "keepdims": 0}
        yield kind, [np.float32(whole // 6)], {"select_last_index": flag}
    yield "CumSum", [cube, "axis"], {"axis": longs(1, 2), "exclusive": flag, "reverse": flag}
    yield "TopK", [cube, np.array([6])], {"axis": (1, 2), "largest": (1, 0)}
    yield "Mod", [whole, np.int32(4)], {"fmod": flag}
    yield "BitShift", [np.uint8(whole + 9), np.uint8(2)], {"direction": ("LEFT", "RIGHT")}
    infinite = np.where(np.abs(cube) > 2, cube * np.float32(np.inf), cube)
    yield "IsInf", [infinite], {"detect_negative": (1, 0), "detect_positive": (1, 0)}
    for kind in "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss":
        yield (
            kind,
            [cube, rng.integers(0, 6, (6, 6))],
            {"reduction": "none", "ignore_index": (1, 2)},
        )

    order = np.argsort(x(6, 6, 6), 1)
    yield "Transpose", [cube], {"perm": ([0, 2, 1], [1, 0, 2], [2, 0, 1], [0, 1, 2])}
    yield "Gather", [cube, rng.permutation(6)], {"axis": (1, 0, 2)}
    yield "GatherElements", [cube, order], {"axis": (1, 2)}
    yield "ScatterElements", [cube, order, x(6, 6, 6)], {"axis": (1, 2), "reduction": "add"}
    joins = {"reduction": ("add", "none", "mul", "max")}
    yield "ScatterElements", [cube, order, x(6, 6, 6)], joins | {"axis": 1}
    yield "ScatterND", [cube, np.array([[4], [1], [2]]), x(3, 6, 6)], joins
    yield "OneHot", [order[0], np.array(6), np.float32([0, 1])], {"axis": (-1, 0)}
    yield "Trilu", [cube, "k"], {"upper": (1, 0), "k": longs(0, 1)}
    yield "EyeLike", [cube[0]], {"k": flag}
    margins = {"pads": longs([0, 1, 2, 0, 2, 1], [0, 2, 1, 0, 1, 2])}
    yield "Pad", [cube, "pads"], margins | {"mode": ("reflect", "edge", "constant", "wrap")}
    filled = {"constant_value": (np.float32(1.5), np.float32(0))}
    yield "Pad", [cube, "pads", "constant_value"], margins | filled
    cut = {"starts": longs([0], [1]), "steps": longs([4], [5], [3])}
    yield "Slice", [cube, "starts", np.array([6]), np.array([1]), "steps"], cut

    codes, scales = np.int8(whole * 10), rng.uniform(0.02, 0.06, 6).astype(np.float32)
    yield "QuantizeLinear", [cube, scales, np.zeros(6, np.int8)], {"axis": (1, 2)}
    yield "DequantizeLinear", [codes, scales, np.zeros(6, np.int8)], {"axis": (1, 2)}
    encoding = {"y_scale": tuple(np.float32(real(0.05))), "zero_point": tuple(np.int8([-7, 0]))}
    yield "QuantizeLinear", [cube, "y_scale", "zero_point"], encoding
    picture, kernel = np.uint8(np.clip(image * 30 + 128, 0, 255)), np.int8(x(6, 4, 3, 3) * 20)
    step, middle = np.float32(0.03), np.uint8(128)
    yield "ConvInteger", [picture, kernel, middle], same | dilations
    operands = [picture, step, middle, kernel, step, np.int8(0), step * 3, middle]
    yield "QLinearConv", operands, same | dilations
    yield "QLinearConv", operands, sides | pads
    around = [picture, step, middle, step, middle]
    yield "ms.QLinearLeakyRelu", around, {"alpha": (0.2, 0.5)}
    yield "ms.QLinearAveragePool", around, sides | pads | {"count_include_pad": flag}
    shares = [picture, step, middle, np.float32(1 / 256), np.uint8(0)]
    yield "ms.QLinearSoftmax", shares, {"axis": (3, 2), "opset": 13}

    for kind, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items():
        cell = [x(6, 2, 5), *(x(1, 8 * gates, depth, spread=0.5) for depth in (5, 8))]
        own = {
            "RNN": {"activations": (["Tanh"], ["Relu"], ["Sigmoid"])},
            "GRU": {"linear_before_reset": flag},
            "LSTM": {"input_forget": flag},
        }[kind]
        common = {"hidden_size": 8, "direction": ("forward", "reverse"), "clip": (2.0, 1.0, 1e3)}
        yield kind, [*cell, x(1, 16 * gates, spread=0.3)], common | own

    angles = np.outer(np.arange(16), 100 ** -(np.arange(8) / 8)).astype(np.float32)
    tables, positions = [np.cos(angles), np.sin(angles)], np.arange(2, 12)[None]
    yield "RotaryEmbedding", [x(1, 2, 10, 16), *tables, positions], {"interleaved": flag}
    yield "ms.RotaryEmbedding", [x(1, 2, 10, 16), positions, *tables], {"interleaved": flag}
    q, k, v = x(1, 10, 64), x(1, 10, 32), x(1, 10, 32)
    scores = {"scale": real(0.25), "softcap": (3.0, 0.0, 5.0)}
    grouped = {"num_heads": 4, "kv_num_heads": 2, "local_window_size": (4, -1, 5)}
    grouped |= {"do_rotary": (1, 0), "rotary_interleaved": flag}
    operands = [q, k, v, None, None, np.int32([9]), np.int32(10), *tables]
    yield "ms.GroupQueryAttention", operands, grouped | scores
    standard = {"q_num_heads": 4, "kv_num_heads": 2, "is_causal": (1, 0)}
    yield "Attention", [q, k, v], standard | scores
    plain = {"num_heads": (4, 2), "scale": real(0.25), "unidirectional": (1, 0)}
    yield "ms.MultiHeadAttention", [q, x(1, 10, 64), x(1, 10, 64)], plain


OPSETS = {"Attention": 23, "RMSNormalization": 23, "RotaryEmbedding": 23, "Swish": 24}
RESULTS = {"TopK": 2, "ms.GroupQueryAttention": 3}


def write_onnx(kind, inputs, settings, path):
    graph, attributes = Graph(OPSETS.get(kind, 21)), dict(settings)
    operands = [graph.input(inputs[0])]
    for each in inputs[1:]:
        if isinstance(each, str):
            operands.append(attributes.pop(each))
        elif each is not None and "Attention" in kind and each.ndim == 3:
            operands.append(graph.input(each))
        else:
            operands.append("" if each is None else each)
    graph.save(path, dict.fromkeys(graph.node(kind, operands, RESULTS.get(kind, 1), **attributes)))
    return list(graph.feeds.values())


def onnx_trials(seed):
    """Yields an operation, its parameter, the two values, and writers of the two models."""
    for kind, inputs, settings in onnx_operations(generator(seed, "onnx")):
        base = {key: each[0] if isinstance(each, tuple) else each for key, each in settings.items()}
        for key, values in settings.items():
            for other in values[1:] if isinstance(values, tuple) else ():
                both = base, base | {key: other}
                writers = [functools.partial(write_onnx, kind, inputs, each) for each in both]
                yield kind, key, base[key], other, ".onnx", writers


def write_tflite(case, model, path):
    path.write_bytes(packed(model))
    return list(case.feeds.values())


# These say how a tensor is typed, stored or found, and are no parameters of a function.
STRUCTURAL = re.compile("Type$|Index$|Indices$|Format$|Spec$|newShape|^name$|Attributes$|Mask$")


def tflite_trials(seed):
    for name, (draw, dtypes, *_) in (tflite_recipes.RECIPES | op_recipes.RECIPES).items():
        if "float32" not in dtypes or ":" in name:
            continue
        drawn = op_recipes.Case if name in op_recipes.RECIPES else tflite_recipes.Draw
        # The fullest of a few draws: on axes of one cell, most parameters mean the same.
        cases = [drawn(name, "float32", "plain", generator(seed, f"{name}{k}")) for k in range(8)]
        for case in cases:
            draw(case)
        case = max(cases, key=lambda c: np.minimum(c.tensors[c.outputs[0]].shape or 1, 4).prod())
        if not case.ops[-1].table:
            continue
        plain = case.model()
        op, union = union_of(plain)
        for key, value in vars(getattr(op, union)).items():
            others = [] if STRUCTURAL.search(key) else other_values(value)
            for other in others[:3]:
                changed = copy.deepcopy(plain)
                setattr(getattr(union_of(changed)[0], union), key, other)
                writers = [functools.partial(write_tflite, case, each) for each in (plain, changed)]
                yield name, key, value, other, ".tflite", writers


def tensors_of(nnref, write, path):
    """What nnref computes for a model, by the tensors' names in a dump. None if it refuses."""
    command = [nnref, "run", path, "--threads", "1", "--dump", path.with_suffix("")]
    for k, array in enumerate(write(path)):
        np.save(path.parent / f"in{k}.npy", array)
        command += ["-i", path.parent / f"in{k}.npy"]
    if subprocess.run(command, capture_output=True).returncode:
        return None
    entries = json.loads((path.with_suffix("") / "manifest.json").read_text())["tensors"]
    names = [f"t{each['index']}" if "index" in each else each["name"] for each in entries]
    files = [path.with_suffix("") / each["file"] for each in entries]
    return dict(zip(names, map(np.load, files), strict=True))


def differs(right, got):
    """By more than the rounding of a sound device: a step, or 2^-15 of a float32 peak."""
    a, b = (np.nan_to_num(each.astype(np.float64), posinf=0, neginf=0) for each in (right, got))
    allowed = np.abs(a).max(initial=0) * 2**-15 if right.dtype.kind == "f" else 0
    return bool((np.abs(a - b) > (1 if right.dtype in (np.int8, np.uint8) else allowed)).any())


def same_values(right, got):
    return not differs(np.sort(right, None), np.sort(got, None))


def is_same_everywhere(got):
    """As a convolution is whose window has moved wholly into the padding."""
    return got.ndim == 4 and got[..., 0].size > 1 and bool((got == got[0, 0, 0]).all())


def judged(nnref, parameter, suffix, writers, folder):
    """The outcome, and diff's words."""
    model = folder / f"model{suffix}"
    right = tensors_of(nnref, writers[0], model)
    got = right and tensors_of(nnref, writers[1], folder / f"changed{suffix}")
    if not got:
        return "refused" if right else "unsupported", ""
    if [each.shape for each in right.values()] != [each.shape for each in got.values()]:
        return "reshaped", ""
    if not any(map(differs, right.values(), got.values())):
        return "unchanged", ""
    np.savez(folder / "faulty.npz", **got)
    report = diff(nnref, model, folder / "faulty.npz")
    if report["verdict"] == "pass" and report["layers"][-1]["basis"] == "ties":
        return "equal picks", report["summary"]
    if report["verdict"] != "fail":
        return "FALSE PASS" if report["verdict"] == "pass" else "unjudged", report["summary"]
    fault, (words, causes) = report["first_fault"], meaning(parameter)
    cause, rivals = fault["cause"], json.dumps(fault.get("rivals", []))
    claim = fault["evidence"].split("; recomputed")[0]
    if cause in causes or (cause == "wrong-parameter" and re.search(words, claim, re.I)):
        return "named", report["summary"]
    if cause == "unknown":
        return "unknown", report["summary"]
    if cause == "reordered" and all(map(same_values, right.values(), got.values())):
        return "vague", report["summary"]
    if "bias alone" in claim and any(map(is_same_everywhere, got.values())):
        return "vague", report["summary"]
    general = [] if cause == "wrong-parameter" else ["wrong-parameter"]
    tied = re.search("|".join([words, *causes, *general]), rivals, re.I)
    return "tied" if tied else "WRONG", f"{report['summary']} Rivals: {rivals}"


UNCOUNTED = "unsupported", "refused", "reshaped", "unchanged"


def main():
    given, counts, numbers, unsupported = arguments(__doc__), Counter(), Counter(), set()
    trials = *onnx_trials(given.seed), *tflite_trials(given.seed)
    for kind, parameter, value, other, suffix, writers in trials:
        numbers[kind, parameter] += 1
        name = f"{kind}-{parameter}-{numbers[kind, parameter]}"
        if not re.search(given.only, name):
            continue
        with folder_of(name, given.keep) as folder:
            outcome, words = judged(given.nnref, parameter, suffix, writers, folder)
        counts[outcome] += 1
        if outcome == "unsupported":
            unsupported.add(kind)
        elif outcome not in UNCOUNTED and (outcome != "named" or given.only):
            print(f"{outcome}: {name}, {value} to {other}: {words}")
    if unsupported:
        print("nnref did not run the original of:", *sorted(unsupported))
    changed = sum(count for outcome, count in counts.items() if outcome not in UNCOUNTED)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    print(f"{counts['named']} of {changed} named ({counts['named'] / max(changed, 1):.1%})")
    return counts["named"] < 0.9 * max(changed, 1) or any(outcome.isupper() for outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
