"""A language model's greedy generation: what each step is fed, and which tensors are kept."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._errors import Error
from .backends import Array
from .inputs import fits
from .ports import ONNX, ModelFile, Port


def _cache_outputs(name: str) -> set[str]:
    """What the output of this cache may be called. `diff` has the same list, in caches.c."""
    changes = {"past": "present", "past_key_values": "present"}
    changes |= {"_in": "_out", "in_": "out_", "input": "output"}
    added = {f"new_{name}", f"next_{name}", f"{name}_out", f"{name}N"}
    return added | {name.replace(old, new) for old, new in changes.items()}


def parse_numbers(flag: str, text: str, limit: int) -> list[int]:
    """A list such as 3,7-12, in its own order. Brackets and spaces are as Python prints lists."""
    numbers: list[int] = []
    for part in re.split(r"[,\s]+", text.strip("[] \n")):
        found = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise Error(f'{flag} takes numbers such as 3,7-12; not "{part}"')
        if int(found[2] or found[1]) >= limit:
            raise Error(f"{flag}: {part} is past the last one, {limit - 1}")
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1)
    return numbers


def open_tokenizer(path: Path) -> Any:
    try:
        from tokenizers import Tokenizer
    except ModuleNotFoundError as error:
        raise Error("--prompt needs `pip install tokenizers`; or give --tokens") from error
    if not path.is_file():
        raise Error(f"{path}: there is no such file; name the model's with --tokenizer")
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # the package raises nothing narrower
        raise Error(f"{path}: it is not a tokenizer.json: {error}") from error


def _head_size(folder: Path) -> int | None:
    """onnxruntime-genai leaves it open in the model, and has it in its configuration."""
    try:
        config = json.loads((folder / "genai_config.json").read_bytes())
        return int(config["model"]["decoder"]["head_size"])
    except (OSError, LookupError, TypeError, ValueError):
        return None


def _empty_cache(port: Port, folder: Path) -> Array:
    shape = [size if isinstance(size, int) else None for size in port.shape or ()]
    if len(shape) < 2:
        raise Error(f'the cache "{port.name}" has no declared shape')
    shape[0] = shape[0] or 1
    if shape[-1] is None and shape.count(None) > 1:
        shape[-1] = _head_size(folder)
    if shape.count(None) > 1:
        raise Error(
            f'the cache "{port.name}" has several open sizes; put the genai_config.json that was '
            "exported with the model beside it"
        )
    return np.zeros([size or 0 for size in shape], port.dtype)


def _mask(port: Port, total: int) -> Array:
    room = (port.shape or ("",))[-1]
    return (np.arange(max(room, total) if isinstance(room, int) else total) < total)[None]


# Each takes the port, the new tokens, and how many came before them.
_FEEDS: dict[str, Callable[[Port, list[int], int], Any]] = {
    "input_ids": lambda port, tokens, past: [tokens],
    "attention_mask": lambda port, tokens, past: _mask(port, past + len(tokens)),
    "position_ids": lambda port, tokens, past: [range(past, past + len(tokens))],
    "cache_position": lambda port, tokens, past: range(past, past + len(tokens)),
    "use_cache_branch": lambda port, tokens, past: [past > 0],
}


class Decoder:
    """Feeds each step the caches that the one before it wrote."""

    def __init__(self, model: ModelFile, prompt: list[int]) -> None:
        if model.kind != ONNX:
            raise Error(f"{model.path}: only the generations of .onnx models can be captured")
        outputs = {port.name for port in model.outputs}
        self.ports, self.tokens, self.past = model.inputs, list(prompt), 0
        self.written_as: dict[str, str] = {}
        for name in (port.name for port in model.inputs if port.name not in _FEEDS):
            names = outputs & _cache_outputs(name)
            if not names:
                raise Error(
                    f'{model.path}: its input "{name}" is no cache, nor one of {", ".join(_FEEDS)}'
                )
            self.written_as[name] = min(names)
        if "logits" not in outputs or not self.written_as:
            raise Error(f'{model.path}: a generation needs caches and the output "logits"')
        self.caches = {
            port.name: _empty_cache(port, model.path.parent)
            for port in model.inputs
            if port.name in self.written_as
        }

    def _feed(self, port: Port) -> Array:
        if port.name in self.caches:
            return self.caches[port.name]
        values = np.array(_FEEDS[port.name](port, self.tokens[self.past :], self.past), port.dtype)
        if not fits(port, values.shape):
            raise Error(
                f'"{port.name}" has the fixed shape {list(port.shape or ())}, and with '
                f"{len(self.tokens)} tokens it needs {list(values.shape)}"
            )
        return values

    def inputs(self) -> list[Array]:
        return [self._feed(port) for port in self.ports]

    def advance(self, tensors: dict[str, Array]) -> None:
        if missing := {"logits", *self.written_as.values()} - tensors.keys():
            raise Error(f'the exposed model lacks the output "{min(missing)}"; do not cut it short')
        self.caches = {name: tensors[output] for name, output in self.written_as.items()}
        self.past = len(self.tokens)
        logits = tensors["logits"]
        self.tokens.append(int(logits.reshape(-1, logits.shape[-1])[-1].argmax()))


@dataclass(frozen=True)
class Selection:
    """Some layers, with what it takes to judge them alone."""

    ops: str  # those, and the ones that make their inputs
    names: set[str]  # of their inputs and outputs


def select(model: ModelFile, ops: str) -> Selection:
    layers = json.loads(_native.call("info", ["--json"], model.path)[0])["layers"]
    wanted = set(parse_numbers("--ops", ops, max(layer["op"] for layer in layers) + 1))
    names = {
        port["name"]
        for layer in layers
        if layer["op"] in wanted
        for port in (*layer["inputs"], *layer["outputs"])
        if port
    }
    makers = [
        layer["op"]
        for layer in layers
        if any(port and port["name"] in names for port in layer["outputs"])
    ]
    return Selection(",".join(map(str, makers)), names)
