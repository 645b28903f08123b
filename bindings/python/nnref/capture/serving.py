"""A back end as the runner of `nnref hunt` and `nnref probe`: one model, run as it is."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .._errors import Error
from .inputs import read_numbered
from .ports import ModelFile
from .recording import fallback_warnings
from .worker import Runtime


def is_called_as_runner(operands: list[Path]) -> bool:
    return len(operands) == 3 and operands[1].is_dir() and operands[2].is_dir()


def serve(runtime: Runtime, model: ModelFile, inputs: Path, outputs: Path) -> None:
    result = runtime.run(model, read_numbered(model, inputs))
    if len(result.outputs) != len(model.outputs):
        raise Error(f"{runtime.backend} gave {len(result.outputs)} of {len(model.outputs)} outputs")
    for position, values in enumerate(result.outputs):
        if values is not None:
            np.save(outputs / f"out{position}.npy", values)
    if warnings := fallback_warnings(result.on_cpu):
        (outputs / "warnings.txt").write_text("\n".join(warnings) + "\n", encoding="utf-8")
