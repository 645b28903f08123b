"""As onnx_operators.py, for volumes, sampling, spectra and scans, on seeded random attributes.

onnx_kernels.py NNREF SEED [ONLY]
"""

import itertools
import sys

import numpy as np
from onnx_operators import case, constant, ints, main, reals, rng


def sizes(count, low, high):
    return rng.integers(low, high + 1, count).tolist()


def window(axes):
    return {"strides": sizes(axes, 1, 2), "dilations": sizes(axes, 1, 2)}


def volume_cases():
    for group, auto_pad in itertools.product((1, 2, 4), ("NOTSET", "SAME_UPPER", "SAME_LOWER")):
        x, taps = reals(2, 4, *sizes(3, 5, 7)), sizes(3, 2, 3)
        placed = {"auto_pad": auto_pad, "strides": sizes(3, 1, 2)}
        if auto_pad == "NOTSET":
            placed = window(3) | {"pads": sizes(6, 0, 1)}
        w, bias = constant(reals(8, 4 // group, *taps)), constant(reals(8))
        yield case("Conv", 22, x, w, bias, group=group, **placed)
        w = reals(4, 8 // group, *taps)
        yield case("ConvTranspose", 22, x, w, bias, group=group, **placed)
        placed |= {"kernel_shape": taps}
        yield case("LpPool", 22, x, p=group, **placed)
        placed |= {"ceil_mode": int(auto_pad == "NOTSET" and group > 1)}
        counts_padding = group % 4 > 0 and not placed["ceil_mode"]
        yield case("AveragePool", 22, x, count_include_pad=counts_padding, **placed)
        yield case("MaxPool", 22, x, outputs="yi", storage_order=group % 2, **placed)
    x, w = reals(1, 2, 3, 3, 4), constant(reals(2, 3, 3, 2, 3))
    yield case("ConvTranspose", 22, x, w, strides=[2, 3, 2], output_padding=[1, 2, 0])
    yield case("ConvTranspose", 22, x, w, strides=[2, 3, 2], output_shape=[6, 9, 8])
    for axes in (1, 2, 3):
        placed = {"kernel_shape": [2] * axes, "strides": [2] * axes}
        yield case("MaxPool", 22, reals(2, 3, *[5] * axes), outputs="yi", **placed)
        x = reals(2, 3, *[2] * axes)
        places = rng.permutation(x.size * 2**axes)[: x.size].reshape(x.shape)
        yield case("MaxUnpool", 22, x, places, **placed)


def sampling_cases():
    modes, paddings = ("linear", "nearest", "cubic"), ("zeros", "border", "reflection")
    for mode, padding, corners in itertools.product(modes, paddings, (0, 1)):
        for axes in (2,) if mode == "cubic" else (2, 3):
            x, grid = reals(2, 3, *sizes(axes, 2, 7)), reals(2, *sizes(axes, 3, 6), axes)
            yield case(
                "GridSample", 22, x, grid, mode=mode, padding_mode=padding, align_corners=corners
            )
    for axes, corners in itertools.product((2, 3), (0, 1)):
        theta, size = reals(2, axes, axes + 1), [2, 3, *sizes(axes, 2, 40)]
        yield case("AffineGrid", 20, theta, size, align_corners=corners)
    # On three axes, ONNX Runtime's Col2Im differs from ONNX's reference.
    for axes in (2, 2, 2):
        placed, pads = window(axes), sizes(2 * axes, 0, 1)
        image, block = np.array(sizes(axes, 5, 7)), np.array(sizes(axes, 1, 3))
        room = image + pads[:axes] + pads[axes:] - (block - 1) * placed["dilations"] - 1
        out = room // placed["strides"] + 1
        columns = reals(2, 2 * block.prod(), out.prod())
        yield case("Col2Im", 18, columns, constant(image), constant(block), pads=pads, **placed)
        for group, sets in itertools.product((1, 2), (1, 4)):
            w, taps = constant(reals(6, 4 // group, *block)), sets * block.prod()
            offsets, mask = 2 * reals(2, taps * axes, *out), reals(2, taps, *out)
            inputs = reals(2, 4, *image), w, offsets, constant(reals(6)), mask
            placed |= {"group": group, "offset_group": sets}
            yield case("DeformConv", 22, *inputs[: 3 + 2 * (sets > 1)], pads=pads, **placed)


def signal_cases():
    for length, parts, inverse in itertools.product((16, 21, 256), (1, 2), (0, 1)):
        # ONNX Runtime's error grows with any length that is no power of two.
        x, points = reals(2, length, 3, parts), constant(int(rng.integers(13, 25)))
        yield case("DFT", 17, x, inverse=inverse)
        yield case("DFT", 20, x, points, constant(-3), inverse=inverse)
    for length in (16, 25):
        yield case("DFT", 20, reals(3, length, 1), onesided=1)
        yield case("DFT", 20, reals(3, length // 2 + 1, 2), constant(length), onesided=1, inverse=1)
        yield case("STFT", 17, reals(2, 90, 1), constant(7), reals(length))
        yield case("STFT", 17, reals(2, 90, 1), constant(9), None, constant(length), onesided=0)
    for op, periodic in itertools.product(("Hann", "Hamming", "Blackman"), (0, 1)):
        yield case(f"{op}Window", 17, ints(20, 600), periodic=periodic)
    edges = constant(np.float32(20)), constant(np.float32(7600))
    yield case("MelWeightMatrix", 17, ints(20, 80), constant(400), constant(16000), *edges)


def numeric_cases():
    for exclusive, reverse in itertools.product((0, 1), (0, 1)):
        yield case("CumProd", 26, reals(3, 5, 2), constant(1), exclusive=exclusive, reverse=reverse)
    yield case("Det", 22, reals(3, 5, 5))
    yield case("BitCast", 26, reals(3, 5), to=6)
    for is_sorted, axis in itertools.product((0, 1), (None, 0, 1)):
        x = ints(0, 2 if axis is not None else 9, 6, 3, dtype=np.int8)
        yield case("Unique", 11, x, outputs="yfic", sorted=is_sorted, axis=axis)


FAMILIES = volume_cases, sampling_cases, signal_cases, numeric_cases

if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:], families=FAMILIES))
