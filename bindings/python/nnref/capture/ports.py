"""A model file's inputs and outputs, read without the C part and without any runtime."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._errors import Error

TFLITE, ONNX = ".tflite", ".onnx"

# fmt: off
_TFLITE_TYPES = {
    0: "float32", 1: "float16", 2: "int32", 3: "uint8", 4: "int64", 6: "bool", 7: "int16",
    9: "int8", 10: "float64", 12: "uint64", 15: "uint32", 16: "uint16",
}
_ONNX_TYPES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64",
}
# fmt: on


@dataclass(frozen=True)
class Port:
    name: str
    index: int | None  # ONNX tensors go by name
    dtype: str | None  # None if NumPy lacks it
    shape: tuple[int | str, ...] | None  # a free axis is its name, or ""


@dataclass(frozen=True)
class ModelFile:
    path: Path
    kind: str
    inputs: list[Port]
    outputs: list[Port]
    # The tensor behind each of the main signature's names.
    signature_inputs: dict[str, int]
    signature_outputs: dict[str, int]
    has_external_data: bool = False


class _Table:
    """A FlatBuffers table, whose fields go by their position in the schema."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self.data = data
        self.start = self._follow(pointer)

    def _read(self, code: str, at: int) -> int:
        if at < 0:
            raise ValueError("an offset is negative")
        return int(struct.unpack_from("<" + code, self.data, at)[0])

    def _follow(self, pointer: int) -> int:
        return pointer + self._read("I", pointer)

    def _field(self, field: int) -> int:
        vtable, slot = self.start - self._read("i", self.start), 4 + 2 * field
        offset = self._read("H", vtable + slot) if slot < self._read("H", vtable) else 0
        return offset and self.start + offset

    def _vector(self, field: int, step: int) -> range:
        if not (at := self._field(field)):
            return range(0)
        first = self._follow(at) + 4
        end = first + step * self._read("I", first - 4)
        if end > len(self.data):
            raise ValueError("a list is longer than the file")
        return range(first, end, step)

    def number(self, field: int, code: str) -> int:
        return self._read(code, at) if (at := self._field(field)) else 0

    def integers(self, field: int) -> list[int]:
        return [self._read("i", at) for at in self._vector(field, 4)]

    def text(self, field: int) -> str:
        span = self._vector(field, 1)
        return self.data[span.start : span.stop].decode(errors="replace")

    def tables(self, field: int) -> list[_Table]:
        return [_Table(self.data, at) for at in self._vector(field, 4)]


def _read_tflite(path: Path, data: bytes) -> ModelFile:
    model = _Table(data, 0)
    graph = model.tables(2)[0]
    tensors = graph.tables(0)

    def port(index: int) -> Port:
        tensor = tensors[index]
        axes = tensor.integers(7) or tensor.integers(0)
        shape = tuple("" if axis < 0 else axis for axis in axes)
        return Port(tensor.text(3), index, _TFLITE_TYPES.get(tensor.number(1, "b")), shape)

    main = [signature for signature in model.tables(7) if signature.number(4, "I") == 0][:1]

    def names(field: int) -> dict[str, int]:
        return {pair.text(0): pair.number(1, "I") for each in main for pair in each.tables(field)}

    inputs, outputs = ([port(index) for index in graph.integers(field)] for field in (1, 2))
    return ModelFile(path, TFLITE, inputs, outputs, names(0), names(1))


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (data[at + count] & 0x7F) << 7 * count
        if data[at + count] < 0x80:
            return value, at + count + 1
    raise ValueError("a number does not end")


def _fields(message: memoryview, wanted: int) -> Iterator[int | memoryview]:
    """The values of one field of a protobuf message."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        value: int | memoryview
        if key & 7 == 0:
            value, at = _varint(message, at)
        else:
            size, at = _varint(message, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = message[at : at + size], at + size
        if at > len(message):
            raise ValueError("a field is longer than its message")
        if key >> 3 == wanted:
            yield value


def _parts(message: memoryview, field: int) -> list[memoryview]:
    return [value for value in _fields(message, field) if not isinstance(value, int)]


def _number(message: memoryview, field: int) -> int | None:
    return next((value for value in _fields(message, field) if isinstance(value, int)), None)


def _text(message: memoryview, field: int) -> str:
    return b"".join(_parts(message, field)[-1:]).decode(errors="replace")


def _onnx_axis(axis: memoryview) -> int | str:
    size = _number(axis, 1)
    return size if size is not None and size < 2**63 else _text(axis, 2)


def _onnx_port(value: memoryview) -> Port:
    dtype, shape = None, None
    for tensor in (tensor for kind in _parts(value, 2) for tensor in _parts(kind, 1)):
        dtype = _ONNX_TYPES.get(_number(tensor, 1) or 0)
        for axes in _parts(tensor, 2):
            shape = tuple(map(_onnx_axis, _parts(axes, 1)))
    return Port(_text(value, 1), None, dtype, shape)


def _read_onnx(path: Path, data: bytes) -> ModelFile:
    graph = _parts(memoryview(data), 7)[0]
    constants = {_text(tensor, 8) for tensor in _parts(graph, 5)}
    inputs = [port for port in map(_onnx_port, _parts(graph, 11)) if port.name not in constants]
    outputs = list(map(_onnx_port, _parts(graph, 12)))
    is_external = any(_number(tensor, 14) == 1 for tensor in _parts(graph, 5))
    return ModelFile(path, ONNX, inputs, outputs, {}, {}, is_external)


def read_model(path: Path) -> ModelFile:
    data = path.read_bytes()
    try:
        return (_read_tflite if data[4:8] == b"TFL3" else _read_onnx)(path, data)
    except (LookupError, ValueError, struct.error) as error:
        raise Error(f"{path}: it is not a .tflite or ONNX model, or it is damaged") from error
