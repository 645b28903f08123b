"""One inference, or the steps of one generation, in a process of its own.

Vendors' runtimes crash, flood the terminal, keep state between sessions, and need packages that
conflict. So each gets a fresh interpreter, which may be another environment's.
"""

from __future__ import annotations

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import Error
from .._native import as_exit_status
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


class CrashError(Error):
    """`exit_status` tells nnref of the crash, as a shell would."""

    def __init__(self, message: str, exit_status: int) -> None:
        super().__init__(message)
        self.exit_status = exit_status


@dataclass(frozen=True)
class Runtime:
    backend: str
    settings: dict[str, str]
    options: dict[str, str]
    python: str
    verbose: bool

    def run(self, model: ModelFile, inputs: list[Array]) -> Result:
        with self.start(is_lasting=False) as worker:
            return worker.run(model, inputs)

    @contextmanager
    def start(self, is_lasting: bool) -> Iterator[Worker]:
        """A lasting worker keeps its session, as an application does between steps."""
        package = Path(__file__).parents[1] / "__init__.py"
        if not shutil.which(self.python) and not Path(self.python).is_file():
            raise Error(f"{self.python}: there is no such program")
        with (
            tempfile.TemporaryDirectory(prefix="nnref-") as name,
            Path(name, "log").open("wb") as log,
            subprocess.Popen(
                [self.python, "-c", _BOOTSTRAP, package, name],
                env={"ORT_DISABLE_TELEMETRY": "1", **os.environ},
                stdin=subprocess.PIPE,
                stdout=sys.stderr if self.verbose else log,
                stderr=subprocess.STDOUT,
                bufsize=0,
            ) as process,
        ):
            try:
                yield Worker(self, process, Path(name), is_lasting)
            except BaseException:
                process.kill()
                raise


@dataclass(frozen=True)
class Worker:
    """It runs the request in its folder for each line that it is sent. Answers come as files, since
    a runtime may write anything to the streams."""

    runtime: Runtime
    process: subprocess.Popen[bytes]
    folder: Path
    is_lasting: bool

    @property
    def backend(self) -> str:
        return self.runtime.backend

    def _wait_for(self, answer: Path) -> None:
        assert self.process.stdin
        with suppress(OSError):  # it has ended
            self.process.stdin.write(b"\n")
        while not answer.is_file() and self.process.poll() is None:
            time.sleep(0.005)
        if not answer.is_file():
            log = (self.folder / "log").read_text(errors="replace")
            raise _ending(self.backend, self.process.returncode, log)

    def run(self, model: ModelFile, inputs: list[Array]) -> Result:
        folder, settings, options = self.folder, self.runtime.settings, self.runtime.options
        request = [self.backend, str(model.path), settings, options, self.is_lasting]
        (folder / "request.json").write_text(json.dumps(request))
        np.savez(folder / "inputs.npz", *inputs)
        self._wait_for(folder / "answer.json")
        answer = json.loads((folder / "answer.json").read_text())
        (folder / "answer.json").unlink()
        if "error" in answer:
            raise Error(answer["error"])
        given = iter(_load(folder / "outputs.npz"))
        outputs = [next(given) if is_there else None for is_there in answer["has_output"]]
        return Result(outputs, answer["description"], answer["on_cpu"])


def _ending(backend: str, status: int, log: str) -> Error:
    last = log.strip().rpartition("\n")[2]
    said = f": {last}" if last else ""
    if status < 0:
        return CrashError(f"{backend} crashed ({signal.strsignal(-status)}){said}", 128 - status)
    if status >> 28 == 0xC:  # one of Windows' exceptions
        return CrashError(
            f"{backend} crashed (exception 0x{status:X}){said}", as_exit_status(status)
        )
    return Error(f"{backend} ended with status {status}{said}")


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


def _answer(folder: Path, kept: dict[str, Any]) -> None:
    backend, path, settings, options, is_lasting = json.loads((folder / "request.json").read_text())
    try:
        runtime = importlib.import_module(f"{__package__}.runtimes.{BACKENDS[backend].module}")
        job = Job(
            read_model(Path(path)),
            _load(folder / "inputs.npz"),
            settings,
            options,
            folder,
            kept if is_lasting else None,
        )
        result = runtime.run(job)
        np.savez(folder / "outputs.npz", *(y for y in result.outputs if y is not None))
        answer: dict[str, object] = {"description": result.description, "on_cpu": result.on_cpu}
        answer["has_output"] = [y is not None for y in result.outputs]
    except Exception as error:  # each runtime has exception types of its own
        traceback.print_exc()
        answer = {"error": _explain(error, backend)}
    (folder / "answer.part").write_text(json.dumps(answer))
    (folder / "answer.part").replace(folder / "answer.json")


def serve(name: str) -> None:
    kept: dict[str, Any] = {}
    # A runtime's own programs must not wait for, or take, the requests.
    with open(os.dup(0), "rb", buffering=0) as requests, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        while requests.read(1):
            _answer(Path(name), kept)
