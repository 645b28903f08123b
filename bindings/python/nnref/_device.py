"""hunt and probe, whose runner may be a Python function."""

from __future__ import annotations

import itertools
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._analysis import Inputs, ModelSource, PathLike, _flags, _numbers, _staging
from ._errors import Error
from ._native import IS_WINDOWS
from ._reports import HuntReport, ProbeReport

# It gets the model's file and its inputs in order, and returns the outputs in order.
RunnerFunction = Callable[[Path, list[NDArray[Any]]], Sequence[ArrayLike] | NDArray[Any]]
Runner = RunnerFunction | Sequence[PathLike]

# What nnref starts for each run. It hands its arguments to this process, and waits for the result.
# The address is not among them, since they name the runner in the runs that are kept.
_RELAY = """
import json, multiprocessing.connection, os, sys
link = multiprocessing.connection.Client(os.environ["NNREF_RELAY"])
link.send_bytes(json.dumps(sys.argv[-3:]).encode())
sys.exit(json.loads(link.recv_bytes()))
"""


def _run_once(function: RunnerFunction, model: Path, given: Path, wanted: Path) -> None:
    files = (given / f"in{k}.npy" for k in itertools.count())
    outputs = function(model, [np.load(file) for file in itertools.takewhile(Path.exists, files)])
    is_lone = isinstance(outputs, np.ndarray)
    for position, values in enumerate([outputs] if is_lone else outputs or ()):
        np.save(wanted / f"out{position}.npy", _numbers(values))


def _answer(function: RunnerFunction, link: Connection[Any, Any]) -> None:
    with link:
        failure = None
        try:
            _run_once(function, *map(Path, json.loads(link.recv_bytes())))
        except BaseException:  # the device refuses this model
            failure = traceback.format_exc()
        with suppress(OSError):  # the run timed out
            link.send_bytes(json.dumps(failure).encode())


def _listen(function: RunnerFunction, listener: Listener, ended: threading.Event) -> None:
    """A thread for each run, so that one which hangs can be left behind."""
    while (link := listener.accept()) and not ended.is_set():
        threading.Thread(target=_answer, args=(function, link), daemon=True).start()


@contextmanager
def _command_for(runner: Runner, folder: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The runner's words, and what they need in the environment."""
    if not callable(runner):
        if isinstance(runner, str | os.PathLike):
            raise Error("a runner is a function, or a list of a command's words")
        yield [os.fspath(word) for word in runner], {}
        return
    name = getattr(runner, "__qualname__", type(runner).__qualname__)
    # A socket in a private folder, or on Windows a pipe that only this user may write.
    with Listener(None if IS_WINDOWS else str(folder / "relay")) as listener:
        address, ended = str(listener.address), threading.Event()
        thread = threading.Thread(target=_listen, args=(runner, listener, ended), daemon=True)
        thread.start()
        try:
            yield [sys.executable, "-I", "-S", "-c", _RELAY, name], {"NNREF_RELAY": address}
        finally:
            ended.set()
            with Client(address):  # which wakes the thread
                thread.join()


def hunt(
    model: ModelSource,
    runner: Runner,
    *,
    output: PathLike,
    inputs: Inputs | None = None,
    **flags: object,
) -> HuntReport:
    """Cuts the model down to the fewest layers that the device gets wrong, and writes a ticket.

    Other keywords are the flags of `nnref hunt`, such as `generate=True`.
    """
    with _staging() as stage, _command_for(runner, stage.folder) as (words, environment):
        path = stage.model(model).absolute()
        given = [*stage.inputs(inputs), *_flags({**flags, "output": output}), str(path)]
        return HuntReport(stage.call("hunt", given, *words, environment=environment), Path(output))


def probe(
    like: ModelSource,
    runner: Runner,
    *,
    output: PathLike,
    inputs: Inputs | None = None,
    **flags: object,
) -> ProbeReport:
    """Learns the device's arithmetic for a model's types and operations, and writes a profile.

    Check the vendor's licence first. Other keywords are the flags of `nnref probe`.
    """
    with _staging() as stage, _command_for(runner, stage.folder) as (words, environment):
        paths = {"like": stage.model(like), "output": output}
        given = [*stage.inputs(inputs), *_flags({**flags, **paths})]
        report = stage.call("probe", given, *words, environment=environment)
        return ProbeReport(report, Path(output))
