"""Tensors as NumPy sees them, and arrays as a tensor stores them."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error, UnsupportedError
from ._library import TYPES, CTensor, text

Array = NDArray[Any]


@dataclass(frozen=True)
class Tensor:
    """real = (stored - zero_point) * scale. With an `axis`, those two are tuples along it."""

    index: int
    name: str
    dtype: str
    shape: tuple[int, ...] | None  # None where only a run can tell
    scale: float | tuple[float, ...] | None = None
    zero_point: int | tuple[int, ...] = 0
    axis: int | None = None

    def _along_axis(self, values: ArrayLike, dtype: type, rank: int) -> Array:
        array: Array = np.asarray(values, dtype)
        return array if self.axis is None else array.reshape(-1, *[1] * (rank - 1 - self.axis))

    def _unbounded_codes(self, real: Array) -> Array:
        with np.errstate(over="ignore"):
            steps = real.astype(np.float32) / self._along_axis(
                self.scale or 1, np.float32, real.ndim
            )
        nearest = np.trunc(steps + np.copysign(0.5, steps).astype(np.float64))
        return np.asarray(nearest + self._along_axis(self.zero_point, np.int64, real.ndim))

    def quantize(self, real: ArrayLike) -> Array:
        """The stored values of real ones, clipped to the range. Without a scale, they are as is."""
        values = np.asarray(real)
        if self.scale is None:
            return values
        limits = np.iinfo(self.dtype)
        return _converted(self, np.clip(self._unbounded_codes(values), limits.min, limits.max))

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real values of stored ones, as float32. Without a scale they are returned as is."""
        values = np.asarray(stored)
        if self.scale is None:
            return values
        zero_point = self._along_axis(self.zero_point, np.int64, values.ndim)
        steps = np.subtract(values, zero_point, dtype=np.float64)  # NumPy 1 would stay in int8
        real = steps * self._along_axis(self.scale, np.float64, values.ndim)
        return np.asarray(real, np.float32)


def describe(tensor: CTensor) -> Tensor:
    shape = tuple(tensor.shape.dims[: tensor.shape.rank]) if tensor.shape.rank >= 0 else None
    known = tensor.index, text(tensor.name), TYPES[min(tensor.type, len(TYPES) - 1)], shape
    if tensor.scales and shape:
        count = shape[tensor.axis]
        zeros = tensor.zero_points[:count] if tensor.zero_points else [tensor.zero_point] * count
        return Tensor(*known, tuple(tensor.scales[:count]), tuple(zeros), tensor.axis)
    return Tensor(*known, tensor.scale or None, tensor.zero_point)


def _storage(tensor: Tensor) -> np.dtype[Any]:
    if tensor.dtype == "other":
        raise UnsupportedError(f'NumPy has no type for "{tensor.name}"', tensor=tensor.index)
    return np.dtype("uint16" if tensor.dtype == "bfloat16" else tensor.dtype)


def _widen_bfloat16(bits: Array) -> Array:
    return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def copy_out(tensor: CTensor) -> Array:
    """NumPy lacks bfloat16, so that comes as float32."""
    described = describe(tensor)
    values = np.empty(described.shape or (), _storage(described))
    if values.nbytes != tensor.bytes or (values.size and not tensor.data):
        raise Error(f'"{described.name}" has no values', tensor=described.index)
    ctypes.memmove(values.ctypes.data, tensor.data or 0, tensor.bytes)
    return _widen_bfloat16(values) if described.dtype == "bfloat16" else values


def _refusal(tensor: Tensor, value: object, advice: str = "") -> Error:
    return Error(
        f'the input "{tensor.name}" is {tensor.dtype}, which cannot hold {value}{advice}',
        tensor=tensor.index,
    )


def _quantized_within_range(tensor: Tensor, real: Array) -> Array:
    """As in the command, a value one step outside is rounding: 1.0 for a range of 0 to 255/256."""
    limits, codes = np.iinfo(tensor.dtype), tensor._unbounded_codes(real)
    outside = (codes < limits.min - 1) | (codes > limits.max + 1)
    if not outside.any():
        return tensor.quantize(real)
    low, high = (tensor.dequantize(np.full(real.shape, end)) for end in (limits.min, limits.max))
    raise _refusal(
        tensor,
        real[outside].flat[0],
        f": its real values run from {low.min():g} to {high.max():g}. Give stored codes as "
        "integers, or clip with the tensor's quantize()",
    )


def _converted(tensor: Tensor, values: Array) -> Array:
    dtype = _storage(tensor)
    with np.errstate(all="ignore"):
        stored = np.asarray(values).astype(dtype, order="C")
    lost = np.isinf(stored) & np.isfinite(values) if dtype.kind == "f" else stored != values
    if lost.any():
        raise _refusal(tensor, values[lost].flat[0])
    return stored


def _narrow_to_bfloat16(tensor: Tensor, values: Array) -> Array:
    if values.dtype.kind == "u" and values.dtype.itemsize == 2:
        raise Error(
            f'the input "{tensor.name}" is bfloat16, so uint16 may be its bits or numbers; give '
            'bits as array.view("V2"), and numbers as floats',
            tensor=tensor.index,
        )
    with np.errstate(over="ignore"):
        bits = values.astype(np.float32).view(np.uint32).astype(np.int64)
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    stored = np.asarray(np.where(np.isnan(values), 0x7FC0, nearest_even), np.uint16, order="C")
    lost = np.isinf(_widen_bfloat16(stored)) & np.isfinite(values)
    if lost.any():
        raise _refusal(tensor, values[lost].flat[0])
    return stored


def to_stored(tensor: Tensor, given: ArrayLike) -> Array:
    """Floats for a quantized tensor are real values. Every number has to fit its type."""
    values = np.asarray(given)
    if values.dtype.kind == "V" and values.dtype.itemsize == 2:
        values = _widen_bfloat16(values.view(np.uint16))
    if values.dtype.kind not in "biuf":
        raise Error(f'the input "{tensor.name}" takes numbers, not {values.dtype}')
    if tensor.dtype == "bfloat16":
        return _narrow_to_bfloat16(tensor, values)
    dtype = _storage(tensor)
    if values.dtype == dtype:
        return np.asarray(values, order="C")
    if values.dtype.kind == "f" and dtype.kind in "iu" and tensor.scale is not None:
        return _quantized_within_range(tensor, values)
    return _converted(tensor, values)
