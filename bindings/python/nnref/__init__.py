"""A reference interpreter and quantization validator for neural networks."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import Error, NotBuiltError, UnsupportedError

__version__ = "0.1.0"
__all__ = [
    "CheckReport",
    "DiffReport",
    "Error",
    "Fault",
    "Finding",
    "Layer",
    "Model",
    "NotBuiltError",
    "Report",
    "Tensor",
    "UnsupportedError",
    "assert_sound",
    "check",
    "compare",
    "diff",
]

if TYPE_CHECKING:
    from ._analysis import assert_sound, check, compare, diff
    from ._model import Layer, Model, Tensor
    from ._reports import CheckReport, DiffReport, Fault, Finding, Report
else:
    # Loaded on first use: the `nnref` command starts here too, and should not wait for NumPy.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'nnref' has no attribute '{name}'")
        modules = (import_module(part, __name__) for part in ("._model", "._reports", "._analysis"))
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__():
        return [*__all__, "__version__"]
