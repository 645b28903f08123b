"""Plants bugs that the fault benchmark lacks, one in each dump of LiteRT's kernels.

    other_faults.py NNREF SEED ROUNDS MODEL[@PEAK]...

Each must be located, and given a cause that is true of it. Some may also be called unknown.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from fault_bench import ask, draw_inputs, visible, write_dump
from fault_kinds import CONVS, WEIGHTED, Layer, Model, narrow


def with_operand(layer, position, change):
    """The layer computed with one operand changed."""
    original = layer.input
    layer.input = lambda i: change(original(i).copy()) if i == position else original(i)
    return layer.compute()


def is_spatial(layer):
    return layer.name in CONVS and layer.computable() and min(layer.input(1).shape[1:3]) > 1


def is_weighted(layer):
    return layer.name in WEIGHTED and layer.computable() and len(layer.ins) > 2


def has_many_sums(layer):
    """Two opposite logits cannot tell one fitted factor from another."""
    return is_weighted(layer) and layer.healthy.size >= 8


def is_image(layer):
    return layer.computable() and layer.healthy.ndim == 4 and min(layer.healthy.shape[1:]) >= 4


def kernel_flipped(layer, rng):
    return with_operand(layer, 1, lambda w: w[:, ::-1, ::-1])


def tap_dropped(layer, rng):
    def drop(w):
        w[:, -1, -1] = layer.quant(layer.ins[1])[1]
        return w

    return with_operand(layer, 1, drop)


def weights_lose_two_bits(layer, rng):
    return (
        with_operand(layer, 1, lambda w: w & ~w.dtype.type(3)) if layer.quantized else layer.healthy
    )


def weights_in_float16(layer, rng):
    if layer.quantized or layer.precision != "f32":
        return layer.healthy
    return with_operand(layer, 1, lambda w: narrow(w, "f16"))


def biases_rotated(layer, rng):
    return with_operand(layer, 2, lambda b: np.roll(b, 1))


def input_shifted(layer, rng):
    return with_operand(layer, 0, lambda x: np.roll(x, 1, axis=2))


def channels_swapped(layer, rng):
    y = layer.healthy.copy()
    y[..., [0, 1]] = y[..., [1, 0]]
    return y


def row_repeated(layer, rng):
    y = layer.healthy.copy()
    y[:, -1] = y[:, -2]
    return y


def bits_flipped(layer, rng):
    y = layer.healthy.copy()
    words = y.reshape(-1).view(np.uint8 if layer.quantized else np.uint32)
    words[rng.choice(words.size, 5, replace=False)] ^= 1 << (5 if layer.quantized else 23)
    return y


def stored(layer, centred):
    if layer.quantized:
        return layer.store(np.rint(centred) + layer.quant(layer.out)[1])
    return narrow(centred.astype(np.float32), layer.precision)


def centred_output(layer):
    return layer.healthy.astype(np.float64) - layer.quant(layer.out)[1]


def noisy(layer, rng):
    y = centred_output(layer)
    return stored(layer, y * rng.normal(1, 0.05, y.shape))


def peaks_clipped(layer, rng):
    y = centred_output(layer)
    return stored(layer, np.minimum(y, y.max() * 0.6))


def written_as_nchw(layer, rng):
    return layer.healthy.transpose(0, 3, 1, 2).reshape(layer.healthy.shape)


def end_unwritten(layer, rng):
    y = layer.healthy.copy()
    y.reshape(-1)[y.size * 3 // 4 :] = 0
    return y


def output_scale_wrong(layer, rng):
    quant = layer.quant
    gain = rng.uniform(1.1, 2) ** rng.choice([-1, 1])
    layer.quant = lambda t: (quant(t)[0] * gain, quant(t)[1]) if t == layer.out else quant(t)
    return layer.compute()


def read_as_unsigned(layer, rng):
    return (
        with_operand(layer, 0, lambda x: x.view(np.uint8))
        if layer.healthy.dtype == np.int8
        else layer.healthy
    )


def truncated_to_bfloat16(layer, rng):
    if layer.precision != "bf16":
        return layer.healthy
    for t in layer.ins[1:]:
        layer.values = layer.values | {t: layer.input(layer.ins.index(t))}
    layer.precision = "f32"
    return (layer.compute().view(np.uint32) & 0xFFFF0000).view(np.float32)


BUGS = [
    (kernel_flipped, is_spatial, "unknown weights-transposed wrong-weight"),
    (tap_dropped, is_spatial, "unknown term-dropped wrong-weight"),
    (weights_lose_two_bits, is_weighted, "unknown reduced-precision weights-narrowed"),
    (weights_in_float16, is_spatial, "unknown reduced-precision weights-narrowed"),
    (biases_rotated, is_weighted, "unknown wrong-weight offset"),
    # Behind a PAD, the shift is a column of padding on the other side.
    (input_shifted, is_image, "unknown reordered pad-side wrong-parameter"),
    (channels_swapped, is_image, "unknown reordered"),
    (row_repeated, is_image, "unknown"),
    (bits_flipped, is_image, "unknown"),
    (noisy, is_image, "unknown"),
    (peaks_clipped, is_image, "unknown"),
    (written_as_nchw, is_image, "layout"),
    (end_unwritten, is_image, "unwritten"),
    (output_scale_wrong, has_many_sums, "output-scale"),
    (read_as_unsigned, is_weighted, "signedness"),
    (truncated_to_bfloat16, is_weighted, "bfloat16-truncation"),
]


def plant(models, bug, applies, rng):
    """A dump with the bug in a random layer where it shows."""
    while True:
        model, peak = models[rng.integers(len(models))]
        kernels = str(rng.choice(["optimized", "xnnpack"]))
        precision = str(rng.choice(["f32", "f16", "bf16"])) if model.is_float else "f32"
        values = model.run(draw_inputs(model, peak, precision, rng), kernels, precision)
        for op in map(int, rng.permutation(len(model.ops))):
            layer = Layer(model, op, values, kernels, precision)
            if not applies(layer):
                continue
            wrong = np.ascontiguousarray(bug(layer, rng))
            is_subtle = (
                bug in (truncated_to_bfloat16, weights_in_float16)
                and (wrong != layer.healthy).sum() > 16
            )
            if is_subtle or visible(layer, wrong, layer.healthy):
                return (
                    model,
                    op,
                    precision,
                    model.run(values | {layer.out: wrong}, kernels, precision, op + 1),
                )


def main(nnref, seed, rounds, *specs):
    rng, n = np.random.default_rng(int(seed)), Counter()
    models = [
        (Model(Path(path)), float(peak or 1)) for path, _, peak in (s.partition("@") for s in specs)
    ]
    for bug, applies, causes in BUGS * int(rounds):
        model, op, precision, values = plant(models, bug, applies, rng)
        with tempfile.TemporaryDirectory() as scratch:
            write_dump(Path(scratch, "dump"), model, values, precision)
            answer = ask(nnref, model.path, Path(scratch, "dump"))
        group = "unlisted" if "unknown" in causes else "further"
        is_right = answer.op == op and answer.cause in causes.split()
        n.update({group: 1, group + " right": is_right})
        if not is_right:
            print(f"{bug.__name__} in op {op} of {model.path.stem} {precision}: got {answer}")
    print(
        f"{n['unlisted right']}/{n['unlisted']} unlisted bugs located, with no wrong cause, ",
        end="",
    )
    print(f"{n['further right']}/{n['further']} further causes located and named")
    return n["unlisted right"] + n["further right"] < n["unlisted"] + n["further"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
