"""Running a model."""

from __future__ import annotations

import itertools
import math
import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ._arrays import Array, Tensor, copy_out, describe, to_stored
from ._errors import Error
from ._library import MAX_RANK, CShape, CTensor, Handle, call, function, text

__all__ = ["Layer", "Model", "Tensor"]

Shapes = list[tuple[int, ...]]


@dataclass(frozen=True)
class Layer:
    op: int  # as numbered in the model's file, and in reports
    type: str
    name: str
    inputs: tuple[Tensor | None, ...]  # None for an omitted one
    outputs: tuple[Tensor, ...]


def _listed(name: str, plan: Handle) -> Iterator[Any]:
    pointers = (function(name)(plan, position) for position in itertools.count())
    return (pointer.contents for pointer in itertools.takewhile(bool, pointers))


def _describe_layer(plan: Handle, layer: Any) -> Layer:
    def tensors(indices: list[int]) -> tuple[Tensor | None, ...]:
        pointers = (function("plan_tensor")(plan, index) for index in indices)
        return tuple(describe(pointer.contents) if pointer else None for pointer in pointers)

    inputs = tensors(layer.inputs[: layer.input_count])
    outputs = tuple(filter(None, tensors(layer.outputs[: layer.output_count])))
    return Layer(layer.index, text(layer.type), text(layer.name), inputs, outputs)


def _fitted_shape(tensor: Tensor, values: Array) -> tuple[int, ...]:
    """A flat array fits, and so does one without its batch axis."""
    declared = tensor.shape
    if declared is not None and values.size == math.prod(declared):
        if values.ndim <= 1 or values.shape == declared[1:]:
            return declared
        if values.shape != declared:
            raise Error(
                f'the input "{tensor.name}" has the shape {list(declared)}, not '
                f"{list(values.shape)}; transpose or reshape the array",
                tensor=tensor.index,
            )
    if values.ndim > MAX_RANK:
        raise Error(f'the input "{tensor.name}" has more than {MAX_RANK} axes')
    return values.shape


class Model:
    """A .tflite or ONNX model, from a path or from bytes. Threads take turns at one Model."""

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        profile: str | None = None,
        precision: str | None = None,
        signature: str | None = None,
    ) -> None:
        choices = {"profile": profile, "precision": precision, "signature": signature}
        self._options = {key: value.encode() for key, value in choices.items() if value is not None}
        self._lock = threading.RLock()
        self._shapes: Shapes | None = None
        self._runner: Handle | None = None
        self._has_run = False
        if isinstance(source, bytes):
            self._model = Handle("model_load", source)
        else:
            self._model = Handle("model_open", os.fsencode(Path(source)), copy_file=True)
        self._adopt(Handle("plan_create", self._model, tolerant=True, **self._options))
        self._declared = self.inputs

    def _adopt(self, plan: Handle) -> None:
        self._plan = plan
        self.inputs = tuple(map(describe, _listed("plan_input", plan)))
        self.outputs = tuple(map(describe, _listed("plan_output", plan)))
        self.layers = tuple(_describe_layer(plan, layer) for layer in _listed("plan_layer", plan))

    def _runner_for(self, shapes: Shapes) -> Handle:
        if self._runner is None or shapes != self._shapes:
            listed = (CShape * len(shapes))(*(CShape(len(shape), shape) for shape in shapes))
            is_declared = shapes == [tensor.shape for tensor in self._declared]
            options = {**self._options, "input_shapes": None if is_declared else listed}
            plan = Handle("plan_create", self._model, keep_all=True, **options)
            self._runner, self._shapes = Handle("runner_create", plan), shapes
            self._adopt(plan)
        return self._runner

    def _in_order(self, given: tuple[ArrayLike | Mapping[str, ArrayLike], ...]) -> list[Any]:
        names = [tensor.name for tensor in self.inputs]
        if len(given) == 1 and isinstance(given[0], Mapping):
            if set(given[0]) != set(names):
                raise Error(f"the model's inputs are {names}, not {list(given[0])}")
            return [given[0][name] for name in names]
        if len(given) != len(names):
            raise Error(f"the model takes one array for each of {names}, not {len(given)}")
        return list(given)

    def run(self, *inputs: ArrayLike | Mapping[str, ArrayLike]) -> list[Array]:
        """The outputs in their stored types, for inputs in order or in one dict by name.

        Recurrent state carries over from the last run, unless the inputs' shapes change.
        """
        arrays = list(map(to_stored, self._declared, self._in_order(inputs)))
        with self._lock:
            self._has_run = False
            runner = self._runner_for(list(map(_fitted_shape, self._declared, arrays)))
            for tensor, values in zip(self.inputs, arrays, strict=True):
                call("set", runner, tensor.index, values.ctypes.data, values.nbytes)
            call("run", runner)
            self._has_run = True
            return [self.read(tensor) for tensor in self.outputs]

    def tensor(self, key: int | str) -> Tensor:
        """The tensor with this index in the model's file, or with this name."""
        if not isinstance(key, str):
            pointer = function("plan_tensor")(self._plan, key) if 0 <= key < 2**31 else None
            if not pointer:
                raise Error(f"the model has no tensor {key}")
            return describe(pointer.contents)
        operands = (tensor for layer in self.layers for tensor in (*layer.inputs, *layer.outputs))
        found = {t.index: t for t in (*self.inputs, *operands) if t and t.name == key}
        if len(found) > 1:
            raise Error(f'the tensors {list(found)} are all named "{key}"; give an index')
        if not found:
            raise Error(f'the model has no tensor "{key}"')
        return found.popitem()[1]

    def read(self, key: int | str | Tensor | Layer, *, real: bool = False) -> Array:
        """A copy of a constant, or of any tensor or a layer's first output after the last run."""
        tensor = key.outputs[0] if isinstance(key, Layer) else key
        with self._lock:
            tensor = self.tensor(tensor.index if isinstance(tensor, Tensor) else tensor)
            found = function("plan_tensor")(self._plan, tensor.index).contents
            if not found.data:
                if not self._has_run:
                    raise Error(f'"{tensor.name}" has no values until the model has run')
                call("get", self._runner, tensor.index, found := CTensor())
            values = copy_out(found)
            return describe(found).dequantize(values) if real else values

    def reset(self) -> None:
        """Returns recurrent state and variables to their first values."""
        with self._lock:
            if self._runner:
                function("reset")(self._runner)
