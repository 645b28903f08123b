"""An inference's inputs: any file through the C part, and arrays and bare bytes without it."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path

import numpy as np

from .. import _native
from .._errors import Error
from .backends import Array
from .ports import ModelFile, Port


def _assign(model: ModelFile, given: list[str]) -> list[Path]:
    """A file for each input, from words like FILE and NAME=FILE."""
    ports = model.inputs
    by_index = {port.index: k for k, port in enumerate(ports)}
    names = {name: by_index.get(index) for name, index in model.signature_inputs.items()}
    names |= {port.name: k for k, port in enumerate(ports)}
    files: dict[int, Path] = {}
    unnamed = []
    for word in given:
        name, equals, path = word.partition("=")
        position = names.get(name) if equals else None
        if position is None:
            unnamed.append(Path(word))
        elif position in files:
            raise Error(f'the input "{name}" is given twice')
        else:
            files[position] = Path(path)
    if len(given) != len(ports):
        listed = ", ".join(port.name for port in ports)
        raise Error(f"{model.path} needs one -i for each input ({listed}), not {len(given)}")
    rest = iter(unnamed)
    return [files[k] if k in files else next(rest) for k in range(len(ports))]


def fits(port: Port, shape: tuple[int, ...]) -> bool:
    if port.shape is None:
        return True
    return len(shape) == len(port.shape) and all(
        isinstance(want, str) or want == got for want, got in zip(port.shape, shape, strict=True)
    )


def _shaped(port: Port, path: Path, values: Array) -> Array:
    """As it is, with a batch axis added, or from a flat array."""
    if fits(port, values.shape):
        return values
    if fits(port, (1, *values.shape)):
        return values[np.newaxis]
    axes = [1 if isinstance(axis, str) else axis for axis in port.shape or ()]
    if values.ndim == 1 and values.size == math.prod(axes):
        return values.reshape(axes)
    raise Error(f'{path}: its shape is {list(values.shape)}, and "{port.name}" takes {axes}')


def _read_stored(port: Port, path: Path) -> Array:
    if port.dtype is None:
        raise Error(f'NumPy lacks the type of the input "{port.name}"')
    dtype, form = np.dtype(port.dtype), path.suffix.lower()
    if form not in (".npy", ".bin", ".raw"):
        raise Error(f"{path}: without nnref's C part, an input is a .npy, .bin or .raw file")
    try:
        if form == ".npy":
            with path.open("rb") as stream:
                values = np.lib.format.read_array(stream)
        else:
            values = np.frombuffer(path.read_bytes(), dtype.newbyteorder("<"))
    except (ValueError, EOFError, MemoryError) as error:
        raise Error(f"{path}: {error}") from error
    if values.dtype.name != dtype.name:
        raise Error(f'{path}: it holds {values.dtype.name}, and "{port.name}" takes {dtype}')
    return np.array(_shaped(port, path, values), dtype, order="C")


def read_numbered(model: ModelFile, folder: Path) -> list[Array]:
    """What a runner is given: in0.npy or in0.bin, and so on."""
    paths = (folder / f"in{k}.npy" for k in range(len(model.inputs)))
    return [
        _read_stored(port, path if path.exists() else path.with_suffix(".bin"))
        for port, path in zip(model.inputs, paths, strict=True)
    ]


def _read_by_nnref(model: ModelFile, flags: list[str], scratch: Path) -> list[Array]:
    folder = scratch / "reference"
    _, notes = _native.call("run", [*flags, f"--dump={folder}"], model.path)
    for note in notes:
        print(f"nnref-capture: {note}", file=sys.stderr)
    entries = json.loads((folder / "manifest.json").read_bytes())["tensors"]
    files = {entry.get("index", entry["name"]): entry["file"] for entry in reversed(entries)}
    keys = [port.name if port.index is None else port.index for port in model.inputs]
    return [np.load(folder / files[key]) for key in keys]


def read_inputs(model: ModelFile, given: list[str], flags: list[str], scratch: Path) -> list[Array]:
    """Stored values are read here, which also serves models that nnref cannot run."""
    if not flags:
        try:
            return list(map(_read_stored, model.inputs, _assign(model, given)))
        except (Error, OSError):
            if not _native.is_built():
                raise
    return _read_by_nnref(model, [*(f"--input={word}" for word in given), *flags], scratch)
