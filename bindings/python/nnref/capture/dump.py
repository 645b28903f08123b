"""The dump folder, which appears whole and replaces only an untouched capture."""

from __future__ import annotations

import ctypes
import io
import json
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import Error
from .backends import Array
from .ports import Port

MARK = "nnref-capture"
MANIFEST = "manifest.json"


def _checksums(folder: Path) -> dict[str, int] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["written_by"] == MARK:
            return {entry["file"]: entry["crc32"] for entry in manifest["tensors"]}
    except (OSError, LookupError, TypeError, ValueError, RecursionError):
        pass
    return None


def check_target(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise Error(f"{folder}: it is not a folder")
    checksums = _checksums(folder)
    for path in sorted(folder.iterdir()):
        if path.name.isdigit() and not path.is_symlink() and _checksums(path) is not None:
            check_target(path)  # a step of a generation
            continue
        is_ours = checksums is not None and (
            path.name == MANIFEST
            or (path.is_file() and checksums.get(path.name) == zlib.crc32(path.read_bytes()))
        )
        if not is_ours:
            raise Error(
                f"{folder}: the folder holds {path.name}, which nnref-capture did not write or "
                "which has changed; name a new or empty folder"
            )


def spare(folder: Path, read: Iterable[Path]) -> None:
    for path in read:
        if path.exists() and path.resolve().is_relative_to(folder.resolve()):
            raise Error(
                f"{folder}: writing it would replace {path}, which this command reads; "
                "name another folder"
            )


def _exchange(first: Path, second: Path) -> bool:
    """In one step, which Linux can do on most file systems."""
    here, exchange = -100, 2  # AT_FDCWD, RENAME_EXCHANGE
    call = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return bool(call and call(here, os.fsencode(first), here, os.fsencode(second), exchange) == 0)


def _write_tensor(folder: Path, position: int, port: Port, values: Array) -> dict[str, Any]:
    name = f"t{position if port.index is None else port.index}.npy"
    stream = io.BytesIO()
    np.save(stream, np.asarray(values, order="C"))
    (folder / name).write_bytes(stream.getbuffer())
    index = {} if port.index is None else {"index": port.index}
    return {**index, "name": port.name, "file": name, "crc32": zlib.crc32(stream.getbuffer())}


def fill(folder: Path, tensors: list[tuple[Port, Array]], notes: dict[str, Any]) -> None:
    folder.mkdir(exist_ok=True)
    entries = [_write_tensor(folder, k, *tensor) for k, tensor in enumerate(tensors)]
    manifest = {"format": 1, "written_by": MARK, **notes, "tensors": entries}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder, which takes that one's place if all goes well."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".nnref-", dir=folder.parent))
    new, old = staging / "new", staging / "old"
    try:
        new.mkdir()
        yield new
        check_target(folder)
        if not _exchange(new, folder):
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(staging)


def write_dump(folder: Path, tensors: list[tuple[Port, Array]], notes: dict[str, Any]) -> None:
    with replacing(folder) as new:
        fill(new, tensors, notes)
