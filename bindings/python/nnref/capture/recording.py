"""The tensors of one capture, gathered from one run or many, and what to warn of."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._errors import Error
from .backends import Array
from .cuts import Cut
from .ports import ModelFile, Port
from .worker import Runtime, Worker


def _key(port: Port) -> int | str:
    return port.name if port.index is None else port.index


def _change(name: str, plain: Array, exposed: Array) -> str | None:
    if plain.size != exposed.size:
        return f'"{name}" has {exposed.size} values instead of {plain.size}'
    before, after = plain.ravel(), exposed.ravel()
    differs = (before != after) & ~(np.isnan(before) & np.isnan(after))
    if not differs.any():
        return None
    largest = np.abs(before[differs].astype(np.float64) - after[differs]).max()
    return f'{differs.sum()} of {differs.size} values of "{name}", by up to {largest:.3g}'


def _listing(items: list[str], limit: int = 6, separator: str = ", ") -> str:
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + rest


def fallback_warnings(on_cpu: list[str]) -> list[str]:
    left = f"the back end left layers to the CPU: {_listing(on_cpu)}"
    return [f"{left}. A pass says nothing of the accelerator there"] if on_cpu else []


class Recording:
    def __init__(self, runtime: Runtime | Worker, ports: list[Port], inputs: list[Array]) -> None:
        self.runtime = runtime
        self.tensors = {_key(port): (port, x) for port, x in zip(ports, inputs, strict=True)}
        self.description = ""
        self.original_sha256: str | None = None
        self.on_cpu: dict[str, None] = {}  # an ordered set
        self.warnings: list[str] = []

    def _run(self, model: ModelFile) -> tuple[list[Array | None], str, list[str]]:
        missing = [port.name for port in model.inputs if _key(port) not in self.tensors]
        if missing:
            raise Error(f'{model.path}: its input "{missing[0]}" is not the first model\'s')
        result = self.runtime.run(model, [self.tensors[_key(port)][1] for port in model.inputs])
        if len(result.outputs) != len(model.outputs):
            raise Error(
                f"{self.runtime.backend} gave {len(result.outputs)} of {len(model.outputs)} "
                "outputs; try --one-at-a-time"
            )
        return list(result.outputs), result.description, result.on_cpu

    def add(self, cut: Cut) -> None:
        if self.original_sha256 not in (None, cut.original_sha256):
            raise Error(f"{cut.model.path}: it is a cut of another model than the first")
        self.original_sha256 = cut.original_sha256
        outputs, self.description, on_cpu = self._run(cut.model)
        for port, values in zip(cut.tensors, outputs, strict=True):
            if values is not None:
                self.tensors.setdefault(_key(port), (port, values))
        self.on_cpu.update(dict.fromkeys(on_cpu))

    def compare_with(self, original: ModelFile) -> None:
        """Runs the model as it was, to see whether exposing its layers changed its outputs."""
        if not any(_key(port) in self.tensors for port in original.outputs):
            return
        try:
            outputs, _, _ = self._run(original)
        except Error as error:
            self.warnings.append(f"the model runs only with its layers exposed: {error}")
            return
        changes = [
            change
            for port, plain in zip(original.outputs, outputs, strict=True)
            if plain is not None
            and _key(port) in self.tensors
            and (change := _change(port.name, plain, self.tensors[_key(port)][1]))
        ]
        if changes:
            self.warnings.append(
                f"exposing layers changed the final output: {_listing(changes, 2, '; ')}. The back "
                "end computes the plain model in another way; --one-at-a-time disturbs it less"
            )

    def all_warnings(self) -> list[str]:
        return [*fallback_warnings(list(self.on_cpu)), *self.warnings]

    def notes(self) -> dict[str, Any]:
        origin = {"model_sha256": self.original_sha256} if self.original_sha256 else {}
        return {**origin, "backend": self.description, "warnings": self.all_warnings()}
