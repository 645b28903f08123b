"""A reference interpreter and quantization validator for neural networks."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import Error, NotBuiltError, UnsupportedError

__version__ = "0.2.0"
__all__ = [
    "CheckReport",
    "CompareReport",
    "DiffReport",
    "Error",
    "Fault",
    "Finding",
    "HuntReport",
    "Layer",
    "Model",
    "NotBuiltError",
    "ProbeReport",
    "Remedy",
    "RepairReport",
    "Report",
    "Tensor",
    "UnsupportedError",
    "assert_sound",
    "check",
    "compare",
    "diff",
    "hunt",
    "probe",
    "repair",
]

if TYPE_CHECKING:
    from ._analysis import assert_sound, check, compare, diff, repair
    from ._device import hunt, probe
    from ._model import Layer, Model, Tensor
    from ._reports import (
        CheckReport,
        CompareReport,
        DiffReport,
        Fault,
        Finding,
        HuntReport,
        ProbeReport,
        Remedy,
        RepairReport,
        Report,
    )
else:
    # Loaded on first use: the `nnref` command starts here too, and should not wait for NumPy.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'nnref' has no attribute '{name}'")
        parts = ("._model", "._reports", "._analysis", "._device")
        modules = (import_module(part, __name__) for part in parts)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__():
        return [*__all__, "__version__"]
