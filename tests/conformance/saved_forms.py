"""One picture, saved in each way that NumPy and Pillow offer, must reach nnref as the same tensor.

saved_forms.py NNREF MODELS WORK
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image


def saved(x: np.ndarray, work: Path) -> Iterator[tuple[str, list[str]]]:
    """Writes a file, then yields its name and the flags that it needs."""
    wide = np.int64 if x.dtype.kind == "i" else np.float64
    arrays = {
        "plain": x,
        "fortran": np.asfortranarray(x),
        "big_endian": x.astype(np.dtype(wide).newbyteorder(">")),
        "flat": x.ravel(),
        "no_batch": x[0],
        "nchw": x.transpose(0, 3, 1, 2),
        "chw": x[0].transpose(2, 0, 1),
    }
    for name, array in arrays.items():
        np.save(work / f"{name}.npy", array)
        yield f"{name}.npy", []
    for major in (2, 3):
        with open(work / "version.NPY", "wb") as file:
            np.lib.format.write_array(file, x, (major, 0))
        yield "version.NPY", []
    for save in (np.savez, np.savez_compressed):
        save(work / "x.npz", x)
        yield "x.npz", []
    x.tofile(work / "x.bin")
    yield "x.bin", []
    arrays["nchw"].tofile(work / "x.raw")
    yield "x.raw", ["--layout", "nchw"]

    stored = ["--values", "stored"] if x.dtype.kind == "i" else []
    for delimiter in (" ", ",", ";", "\t", ", "):
        np.savetxt(work / "x.csv", x.reshape(32, -1), delimiter=delimiter, header="a picture")
        yield "x.csv", stored
    x.tofile(work / "x.txt", sep=",")
    yield "x.txt", []


def main(nnref: str, models: Path, work: Path) -> int:
    pixels = np.random.default_rng(1).integers(0, 256, (1, 32, 32, 3), np.uint8)
    tensors = {
        "resnet8_int8": (pixels.astype(int) - 128).astype(np.int8),
        "resnet8_f32": (pixels / 255).astype(np.float32),
    }
    pictures = ["x.png", "x.bmp", "x.ppm", "x.tga"]
    for name in pictures:
        Image.fromarray(pixels[0]).save(work / name)
    Image.fromarray(pixels[0]).convert("RGBA").save(work / "alpha.png")

    def arrives(model: str, name: str, flags: list[str]) -> bool:
        command = [nnref, "run", f"{models}/{model}.tflite", "-i", str(work / name), *flags]
        done = subprocess.run([*command, "--dump", str(work / "dump")], capture_output=True)
        if done.returncode == 0 and np.array_equal(np.load(work / "dump/t0.npy"), tensors[model]):
            return True
        print(f"FAIL {model} {name}: {done.stderr.decode()}")
        return False

    results = []
    for model, x in tensors.items():
        results += [arrives(model, name, flags) for name, flags in saved(x, work)]
        results += [arrives(model, name, []) for name in [*pictures, "alpha.png"]]
    print(f"{sum(results)} of {len(results)} files give the tensor that was saved")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
