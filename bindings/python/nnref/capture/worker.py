"""One inference in a process of its own.

Vendors' runtimes crash, flood the terminal, keep state between sessions, and need packages that
conflict. So each run gets a fresh interpreter, which may be another environment's.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._errors import Error
from .backends import BACKENDS, Array, Job, Result
from .ports import ModelFile, read_model

# Loads this package alone: its neighbours may not suit the other interpreter.
_BOOTSTRAP = """
import importlib.util, sys
sys.path[:] = filter(None, sys.path)
spec = importlib.util.spec_from_file_location("nnref", sys.argv[1])
sys.modules["nnref"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["nnref"])
importlib.import_module("nnref.capture.worker").serve(sys.argv[2])
"""


@dataclass(frozen=True)
class Runtime:
    backend: str
    settings: dict[str, str]
    options: dict[str, str]
    python: str
    verbose: bool

    def run(self, model: ModelFile, inputs: list[Array]) -> Result:
        with tempfile.TemporaryDirectory(prefix="nnref-") as name:
            folder = Path(name)
            request = [self.backend, str(model.path), self.settings, self.options]
            (folder / "request.json").write_text(json.dumps(request))
            np.savez(folder / "inputs.npz", *inputs)
            done = self._start(folder)
            if not (folder / "answer.json").is_file():
                raise Error(f"{self.backend} {_ending(done)}")
            answer = json.loads((folder / "answer.json").read_text())
            if "error" in answer:
                raise Error(answer["error"])
            given = iter(_load(folder / "outputs.npz"))
            outputs = [next(given) if is_there else None for is_there in answer["has_output"]]
            return Result(outputs, answer["description"], answer["on_cpu"])

    def _start(self, folder: Path) -> subprocess.CompletedProcess[str]:
        package = Path(__file__).parents[1] / "__init__.py"
        return subprocess.run(
            [self.python, "-c", _BOOTSTRAP, package, folder],
            env={"ORT_DISABLE_TELEMETRY": "1", **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr if self.verbose else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )


def _ending(done: subprocess.CompletedProcess[str]) -> str:
    status = done.returncode
    how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
    last = (done.stdout or "").strip().rpartition("\n")[2]
    return f"{how}: {last}" if last else how


def _load(path: Path) -> list[Array]:
    with np.load(path) as arrays:
        return [arrays[f"arr_{k}"] for k in range(len(arrays))]


def _explain(error: Exception, backend: str) -> str:
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"{backend} needs the module {error.name}: {BACKENDS[backend].install}"
    text = " ".join(str(error).split())[:600] or type(error).__name__
    return f"{backend} failed: {text} (--verbose shows its log)"


def serve(name: str) -> None:
    folder = Path(name)
    backend, path, settings, options = json.loads((folder / "request.json").read_text())
    try:
        runtime = importlib.import_module(f"{__package__}.runtimes.{BACKENDS[backend].module}")
        job = Job(read_model(Path(path)), _load(folder / "inputs.npz"), settings, options, folder)
        result = runtime.run(job)
        np.savez(folder / "outputs.npz", *(y for y in result.outputs if y is not None))
        answer: dict[str, object] = {"description": result.description, "on_cpu": result.on_cpu}
        answer["has_output"] = [y is not None for y in result.outputs]
    except Exception as error:  # each runtime has exception types of its own
        traceback.print_exc()
        answer = {"error": _explain(error, backend)}
    (folder / "answer.json").write_text(json.dumps(answer))
