"""include/nnref.h for ctypes."""

from __future__ import annotations

import ctypes
import functools
import weakref
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any

from . import _native
from ._errors import Error, UnsupportedError

MAX_RANK = 16
# By nnref_type.
TYPES = (
    *("float32", "float16", "bfloat16", "float64", "int8", "uint8", "int16", "uint16"),
    *("int32", "uint32", "int64", "uint64", "bool", "other"),
)
_UNSUPPORTED = 2


class CError(ctypes.Structure):
    _fields_ = [
        ("status", c_int),
        ("layer", c_int),
        ("tensor", c_int),
        ("message", ctypes.c_char * 512),
    ]


class CShape(ctypes.Structure):
    _fields_ = [("rank", c_int), ("dims", c_size_t * MAX_RANK)]


class CTensor(ctypes.Structure):
    _fields_ = [
        ("type", c_int),
        ("shape", CShape),
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("scale", c_float),
        ("zero_point", c_int32),
        ("scales", POINTER(c_float)),
        ("zero_points", POINTER(c_int32)),
        ("axis", c_int),
        ("name", c_char_p),
        ("index", c_int),
    ]


class CLayer(ctypes.Structure):
    """Its first members."""

    _fields_ = [
        ("position", c_size_t),
        ("index", c_int),
        ("type", c_char_p),
        ("name", c_char_p),
        ("inputs", POINTER(c_int)),
        ("outputs", POINTER(c_int)),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
    ]


class COptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("context", c_void_p),
        ("allocate", c_void_p),
        ("release", c_void_p),
        ("custom_ops", c_void_p),
        ("custom_op_count", c_size_t),
        ("profile", c_char_p),
        ("precision", c_char_p),
        ("signature", c_char_p),
        ("input_shapes", POINTER(CShape)),
        ("memory_limit", c_uint64),
        ("keep_all", c_bool),
        ("tolerant", c_bool),
        ("takes", c_void_p),
        ("accelerate", c_void_p),
        ("judged", c_void_p),
        ("partition_limit", c_size_t),
        ("parallel_for", c_void_p),
        ("threads", c_size_t),
        ("loop_limit", c_uint64),
        ("is_cancelled", c_void_p),
        ("observe", c_void_p),
        ("copy_file", c_bool),
    ]


_ERROR, _OPTIONS, _MADE = POINTER(CError), POINTER(COptions), POINTER(c_void_p)
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "model_open": (c_int, c_char_p, _OPTIONS, _MADE, _ERROR),
    "model_load": (c_int, c_char_p, c_size_t, _OPTIONS, _MADE, _ERROR),
    "model_free": (None, c_void_p),
    "plan_create": (c_int, c_void_p, _OPTIONS, _MADE, _ERROR),
    "plan_free": (None, c_void_p),
    "plan_input": (POINTER(CTensor), c_void_p, c_size_t),
    "plan_output": (POINTER(CTensor), c_void_p, c_size_t),
    "plan_layer": (POINTER(CLayer), c_void_p, c_size_t),
    "plan_tensor": (POINTER(CTensor), c_void_p, c_int),
    "runner_create": (c_int, c_void_p, _OPTIONS, _MADE, _ERROR),
    "runner_free": (None, c_void_p),
    "set": (c_int, c_void_p, c_int, c_void_p, c_size_t, _ERROR),
    "get": (c_int, c_void_p, c_int, POINTER(CTensor), _ERROR),
    "run": (c_int, c_void_p, _ERROR),
    "reset": (None, c_void_p),
}


@functools.cache
def function(name: str) -> Any:
    found = getattr(ctypes.CDLL(str(_native.find(_native.LIBRARY))), f"nnref_{name}")
    found.restype, *found.argtypes = _FUNCTIONS[name]
    return found


def text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def call(name: str, *arguments: Any) -> None:
    """For a function that returns a status and takes an error last."""
    error = CError()
    status = function(name)(*arguments, error)
    if status:
        kind = UnsupportedError if status == _UNSUPPORTED else Error
        op, tensor = (number if number >= 0 else None for number in (error.layer, error.tensor))
        raise kind(text(error.message), op, tensor)


def _release(free: Any, pointer: c_void_p, source: object) -> None:
    free(pointer)


class Handle:
    """A model, a plan or a runner, which keeps what it was made from alive until it is freed."""

    def __init__(self, maker: str, source: Any, **options: Any) -> None:
        self._as_parameter_ = pointer = c_void_p()
        arguments = (source, len(source)) if maker == "model_load" else (source,)
        call(maker, *arguments, COptions(size=ctypes.sizeof(COptions), **options), pointer)
        free = function(maker.partition("_")[0] + "_free")
        weakref.finalize(self, _release, free, pointer, source).atexit = False
