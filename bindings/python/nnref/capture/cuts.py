"""Models whose outputs are layers of an original, and which tensor each output is."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .. import _native
from .._errors import Error
from .ports import ModelFile, Port, read_model


@dataclass(frozen=True)
class Cut:
    model: ModelFile
    tensors: list[Port]  # the original's, one for each output
    ops: list[int]  # the original's layers that compute them
    original_sha256: str | None


def map_beside(model: ModelFile) -> Path:
    return model.path.with_name(model.path.name.removesuffix(model.kind) + ".map.json")


def as_it_is(model: ModelFile) -> Cut:
    return Cut(model, model.outputs, [], None)


def read_cut(model: ModelFile, map_path: Path) -> Cut:
    try:
        root = json.loads(map_path.read_bytes())
        entries, digest = root["outputs"], str(root["model_sha256"])
        if root["format"] != 1:
            raise Error(f"{map_path}: its format is {root['format']}, and this nnref reads 1")
        if len(entries) != len(model.outputs):
            raise Error(
                f"{map_path}: it lists {len(entries)} outputs and {model.path} has "
                f"{len(model.outputs)}, so it is another model's map"
            )
        tensors = [
            Port(
                str(entry["name"]),
                None if port.index is None else int(entry["index"]),
                port.dtype,
                port.shape,
            )
            for entry, port in zip(entries, model.outputs, strict=True)
        ]
        ops = {int(entry["op"]) for entry in entries if entry.get("op") is not None}
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise Error(f"{map_path}: it is not a map as `nnref expose` writes it") from error
    return Cut(model, tensors, sorted(ops), digest)


def room_for(model: ModelFile, stack: ExitStack) -> Path:
    """A path for an exposed copy, which lasts as long as the stack. Beside a model that has
    external data, the copy shares those gigabytes."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nnref-")))
    if not model.has_external_data or not os.access(model.path.parent, os.W_OK):
        return folder / f"exposed{model.kind}"
    for suffix in (model.kind, ".map.json"):
        stack.callback(model.path.with_name(f".{folder.name}{suffix}").unlink, missing_ok=True)
    return model.path.with_name(f".{folder.name}{model.kind}")


def expose(model: ModelFile, path: Path, *flags: str) -> Cut:
    _native.call("expose", [f"--output={path}", *flags], model.path)
    exposed = read_model(path)
    return read_cut(exposed, map_beside(exposed))


def one_at_a_time(model: ModelFile, path: Path, ops: list[int]) -> Iterator[Cut]:
    """Each cut replaces the file of the one before."""
    return (expose(model, path, f"--until={op}") for op in ops)
