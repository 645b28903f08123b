"""diff, check, compare and repair. Arrays go to the nnref command through a temporary folder."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import Error
from ._reports import CheckReport, CompareReport, DiffReport, RepairReport

PathLike = str | os.PathLike[str]
ModelSource = PathLike | bytes
# An array or a file; for several inputs a tuple of them in order, or a dict by name.
Input = ArrayLike | PathLike
Inputs = Input | tuple[Input, ...] | Mapping[str, Input]
Samples = PathLike | Iterable[ArrayLike | tuple[ArrayLike, ...] | Mapping[str, ArrayLike]]
Labels = PathLike | Iterable[int]
_ByTensor = Mapping[int, ArrayLike] | Mapping[str, ArrayLike] | Mapping[int | str, ArrayLike]
Dump = PathLike | _ByTensor | list[Any] | tuple[Any, ...]


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    """`fail_on="fault"` is --fail-on=fault, True is a switch, and a list repeats the flag."""
    for key, given in options.items():
        flag = "--" + key.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, tuple | range):
                yield f"{flag}={','.join(map(str, value))}"
            elif value is not None and value is not False:
                yield flag if value is True else f"{flag}={value}"


def _numbers(values: object) -> np.ndarray[Any, Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biufV":
        raise Error(f"a tensor has to be an array of numbers, not of {array.dtype}")
    return array


class _Staging:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def model(self, model: ModelSource, name: str = "model") -> Path:
        if not isinstance(model, bytes):
            return Path(model)
        (self.folder / name).write_bytes(model)
        return self.folder / name

    def _file(self, value: object, name: str) -> Path:
        if isinstance(value, str | os.PathLike):
            return Path(value).absolute()
        path = self.folder / f"{name}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, _numbers(value))
        return path

    def inputs(self, inputs: Inputs | None) -> list[str]:
        if inputs is None:
            return []
        if isinstance(inputs, Mapping):
            named = [(f"{name}=", value) for name, value in inputs.items()]
        else:
            named = [("", value) for value in (inputs if isinstance(inputs, tuple) else [inputs])]
        return [f"--input={name}{self._file(x, f'input{k}')}" for k, (name, x) in enumerate(named)]

    def samples(self, samples: Samples | None) -> list[str]:
        if samples is None or isinstance(samples, str | os.PathLike):
            return list(_flags({"inputs": samples}))
        folder = self.folder / "samples"
        folder.mkdir()
        for number, sample in enumerate(samples):
            name = f"samples/{number:06}"
            if isinstance(sample, Mapping):
                arrays: dict[str, Any] = {f"{key}": _numbers(x) for key, x in sample.items()}
                np.savez(self.folder / f"{name}.npz", **arrays)
            elif isinstance(sample, tuple):
                for position, values in enumerate(sample):
                    self._file(_numbers(values), f"{name}/{position:03}")
            else:
                self._file(_numbers(sample), name)
        return [f"--inputs={folder}"]

    def labels(self, labels: Labels | None) -> list[str]:
        if labels is None or isinstance(labels, str | os.PathLike):
            return list(_flags({"labels": labels}))
        numbers = np.asarray(list(labels))
        if numbers.dtype.kind not in "iu" or numbers.size != len(numbers):
            raise Error("labels has to be a file, or one class number for each input")
        np.savetxt(self.folder / "labels", numbers.ravel(), fmt="%d")
        return [f"--labels={self.folder / 'labels'}"]

    def dump(self, dump: Dump, name: str) -> Path:
        if isinstance(dump, list | tuple):
            for k, output in enumerate(dump):
                self._file(_numbers(output), f"{name}/out{k}")
            return self.folder / name
        if not isinstance(dump, Mapping):
            return Path(dump)
        entries = [
            {
                **({"name": key} if isinstance(key, str) else {"index": int(key)}),
                "file": self._file(_numbers(values), f"{name}/array{k}").name,
            }
            for k, (key, values) in enumerate(dump.items())
        ]
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        (folder / "manifest.json").write_text(json.dumps({"format": 1, "tensors": entries}))
        return folder

    def call(
        self,
        command: str,
        flags: list[str],
        *operands: str | Path,
        environment: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        prefix = f"{self.folder.as_posix()}/"
        try:
            printed, _ = _native.call(
                command, ["--json", *flags], *operands, environment=environment
            )
        except Error as error:
            raise type(error)(str(error).replace(prefix, "")) from None
        report: dict[str, Any] = json.loads(printed.replace(prefix, ""))
        return report


@contextmanager
def _staging() -> Iterator[_Staging]:
    with tempfile.TemporaryDirectory(prefix="nnref-") as folder:
        yield _Staging(Path(folder))


def diff(
    model: ModelSource, dump: Dump, *more: Dump, inputs: Inputs | None = None, **flags: object
) -> DiffReport:
    """Judges a back end's tensors: a dump's path, arrays by name or index, or a list of outputs.

    `inputs` are those that the dump lacks. Other keywords are the flags of `nnref diff`.
    """
    with _staging() as stage:
        dumps = [stage.dump(each, f"dump{k}") for k, each in enumerate((dump, *more))]
        words = [*stage.inputs(inputs), *_flags(flags)]
        return DiffReport(stage.call("diff", words, stage.model(model), *dumps))


def assert_sound(
    model: ModelSource, dump: Dump, *more: Dump, inputs: Inputs | None = None, **flags: object
) -> DiffReport:
    """As `diff`, but raises AssertionError, with the layer and the cause, unless it passes."""
    __tracebackhide__ = True
    report = diff(model, dump, *more, inputs=inputs, **flags)
    if report.faults or not (report.passed or flags.get("fail_on") == "fault"):
        raise AssertionError(str(report))
    return report


def check(model: ModelSource, *, inputs: Samples | None = None, **flags: object) -> CheckReport:
    """Finds defects in a model's quantization. `inputs` is a folder, or an item per inference."""
    with _staging() as stage:
        words = [*stage.samples(inputs), *_flags(flags)]
        return CheckReport(stage.call("check", words, stage.model(model)))


def _compare(
    stage: _Staging,
    models: tuple[ModelSource, ModelSource | None],
    inputs: Samples,
    labels: Labels | None,
    flags: dict[str, object],
) -> tuple[dict[str, Any], str]:
    """The JSON, and the HTML page."""
    names = ("model", "quantized")
    paths = [stage.model(m, name) for m, name in zip(models, names, strict=True) if m is not None]
    page = Path(str(flags.get("html") or stage.folder / "report.html"))
    words = [*stage.samples(inputs), *stage.labels(labels), *_flags({**flags, "html": page})]
    report = stage.call("compare", words, *paths)
    html = page.read_text(encoding="utf-8", errors="replace")
    return report, html.replace(f"{stage.folder.as_posix()}/", "")


def compare(
    model: ModelSource,
    quantized: ModelSource | None = None,
    *,
    inputs: Samples,
    labels: Labels | None = None,
    **flags: object,
) -> CompareReport:
    """What quantization, or `precision`, costs in each layer, and what each remedy gains.

    `inputs` is as in `check`. `labels` is a file, or the class of each input.
    """
    with _staging() as stage:
        return CompareReport(*_compare(stage, (model, quantized), inputs, labels, flags))


def repair(
    model: ModelSource,
    quantized: ModelSource,
    *,
    inputs: Samples,
    labels: Labels | None = None,
    output: PathLike | None = None,
    **flags: object,
) -> RepairReport:
    """`compare --fix`. The better model is the report's `model`, and goes to `output` if given."""
    with _staging() as stage:
        path = stage.folder / "repaired" if output is None else Path(output)
        flags = {**flags, "fix": True, "output": path}
        report, html = _compare(stage, (model, quantized), inputs, labels, flags)
        return RepairReport(report, html, path.read_bytes() if report["fix"]["file"] else None)
