"""Run a model on a real runtime, and save every layer as a dump for `nnref diff`."""

from __future__ import annotations

import argparse
import hashlib
import io
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .. import __version__, _native
from .._errors import Error
from . import cuts, generation, serving
from .backends import BACKENDS
from .dump import check_target, fill, replacing, spare, write_dump
from .inputs import read_inputs
from .ports import ModelFile, read_model
from .recording import Recording
from .worker import CrashError, Runtime

_SETTINGS = {
    "kernels": ("NAME", "litert: xnnpack (the default), optimized or reference"),
    "delegate": ("LIBRARY", "litert: a delegate library"),
    "accelerator": ("NAME", "litert-compiled: cpu (the default), cpu-f16, gpu or npu"),
    "soc": ("NAME", "htp: the SoC to emulate (default SM8650)"),
    "provider": ("NAME", "onnxruntime: the execution provider, such as QNN or VitisAI"),
    "device": ("NAME", "openvino: CPU (the default), GPU, NPU...; armnn: CpuRef, CpuAcc..."),
}
_STEPS = 8
_READING_VALUES = ("random", "values", "layout", "dtype", "range", "mean", "std")
_READING_SWITCHES = ("bgr", "letterbox")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nnref-capture",
        usage="%(prog)s MODEL... --backend NAME -i [NAME=]FILE... -o DUMP\n"
        "       %(prog)s --backend NAME MODEL IN OUT     (as the runner of nnref hunt or probe)",
        description=__doc__,
        epilog="Example: nnref-capture model.tflite --backend htp --soc SM8350 -i cat.png -o dump",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="+", type=Path, help="a model, or exposed cuts of one")
    add("--backend", metavar="NAME", required=True, choices=BACKENDS, help=", ".join(BACKENDS))
    add("-i", "--input", metavar="[NAME=]FILE", action="append", default=[], help="one per input")
    add("-o", "--output", metavar="DUMP", type=Path, help="the folder to write")
    add("--ops", metavar="RANGE", help="only these layers, such as 3,7-12")
    add("--one-at-a-time", action="store_true", help="a run for each layer, with one output")
    add("--map", metavar="FILE", type=Path, help="an exposed model's map, if not beside it")
    add("--original", metavar="FILE", type=Path, help="the model that was exposed, to run as well")
    add("--python", metavar="FILE", default=sys.executable, help="the Python that has the runtime")
    add("--verbose", action="store_true", help="show the runtime's log")
    add("--version", action="version", version=f"%(prog)s {__version__}")

    add = parser.add_argument_group("a language model's generation, in place of -i").add_argument
    add("--tokens", metavar="IDS", help="the prompt's token ids, such as 504,3575,282")
    add("--prompt", metavar="TEXT", help="the prompt as text; needs the package tokenizers")
    add("--tokenizer", metavar="FILE", type=Path, help="its tokenizer.json, if not beside it")
    add("--steps", metavar="N", type=int, help=f"how many tokens to generate (default {_STEPS})")
    add("--keep-steps", metavar="RANGE", help="save only these, such as 0,30-31; 0 is the prompt")

    add = parser.add_argument_group("back ends").add_argument
    for name, (value, text) in _SETTINGS.items():
        add(f"--{name}", metavar=value, help=text)
    add("--option", metavar="KEY=VALUE", action="append", help="passed on to the runtime")

    add = parser.add_argument_group("reading inputs, as in `nnref run`").add_argument
    for name in _READING_VALUES:
        add(f"--{name}")
    add("--shape", action="append", default=[])
    for name in _READING_SWITCHES:
        add(f"--{name}", action="store_true")
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    """argparse would take the value in `--range -1,1` for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in (f"--{name}" for name in _READING_VALUES):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return _parser().parse_intermixed_args(joined)


def _runtime(args: argparse.Namespace) -> Runtime:
    given = vars(args)
    for name in (*_SETTINGS, "option"):
        if given[name] is not None and name not in BACKENDS[args.backend].settings:
            raise Error(f"--backend {args.backend} takes no --{name}")
    options = {}
    for word in args.option or ():
        key, equals, value = word.partition("=")
        if not key or not equals:
            raise Error(f'--option takes KEY=VALUE, not "{word}"')
        options[key] = value
    settings = {name: given[name] for name in _SETTINGS if given[name] is not None}
    return Runtime(args.backend, settings, options, args.python, args.verbose)


def _reading_flags(args: argparse.Namespace) -> list[str]:
    given = vars(args)
    flags = [f"--{name}={given[name]}" for name in _READING_VALUES if given[name] is not None]
    flags += [f"--shape={shape}" for shape in given["shape"]]
    return flags + [f"--{name}" for name in _READING_SWITCHES if given[name]]


def _read_for(backend: str, path: Path) -> ModelFile:
    model = read_model(path)
    if model.kind not in BACKENDS[backend].kinds:
        others = ", ".join(name for name, other in BACKENDS.items() if model.kind in other.kinds)
        raise Error(f"{path}: {backend} does not run {model.kind} models; these do: {others}")
    return model


def _exposed_already(args: argparse.Namespace, models: list[ModelFile]) -> list[cuts.Cut]:
    """Empty for a model that is still to be exposed."""
    if args.map and len(models) > 1:
        raise Error("--map goes with one model; put each cut's map beside it")
    maps = [args.map or cuts.map_beside(model) for model in models]
    has_maps = len(models) > 1 or args.map or maps[0].exists()
    if not has_maps and _native.is_built():
        if args.original:
            raise Error(f"--original goes with an exposed model, and there is no {maps[0]}")
        return []
    if args.ops or args.one_at_a_time:
        raise Error(
            "--ops and --one-at-a-time need the original model and nnref's C part; "
            "or give the cuts that `nnref expose --until` makes"
        )
    return list(map(cuts.read_cut, models, maps)) if has_maps else [cuts.as_it_is(models[0])]


def _expose(args: argparse.Namespace, model: ModelFile, room: Path) -> Iterable[cuts.Cut]:
    whole = cuts.expose(model, room, *([f"--ops={args.ops}"] if args.ops else []))
    return cuts.one_at_a_time(model, room, whole.ops) if args.one_at_a_time else [whole]


def _read_original(args: argparse.Namespace, cut: cuts.Cut) -> ModelFile | None:
    if not args.original:
        return None
    if cut.original_sha256 not in (None, hashlib.sha256(args.original.read_bytes()).hexdigest()):
        raise Error(f"{args.original}: {cut.model.path} was not made from it")
    return _read_for(args.backend, args.original)


def _record(args: argparse.Namespace, stack: ExitStack) -> Recording:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nnref-")))
    runtime = _runtime(args)
    models = [_read_for(args.backend, path) for path in args.models]
    exposed = _exposed_already(args, models)
    original = _read_original(args, exposed[0]) if exposed else models[0]
    inputs = read_inputs(models[0], args.input, _reading_flags(args), scratch)
    recording = Recording(runtime, models[0].inputs, inputs)
    for cut in exposed or _expose(args, models[0], cuts.room_for(models[0], stack)):
        if sys.stderr.isatty() and len(cut.ops) == 1:
            print(f"op {cut.ops[0]}", end="\r", file=sys.stderr, flush=True)
        recording.add(cut)
    if original and not BACKENDS[args.backend].traces:
        recording.compare_with(original)
    if recording.original_sha256 is None:
        recording.warnings.append(
            f"only the model's own outputs were captured: there is no {cuts.map_beside(models[0])}"
            ", and no C part to expose its layers. Run `nnref expose` on another machine"
        )
    return recording


def _read_prompt(args: argparse.Namespace) -> tuple[list[int], Any]:
    """The token ids, and the tokenizer if they came from one."""
    if args.input or _reading_flags(args) or args.one_at_a_time or len(args.models) > 1:
        raise Error("a generation takes one model, and neither inputs nor --one-at-a-time")
    if args.tokens is not None and args.prompt is not None:
        raise Error("give either --tokens or --prompt, not both")
    if args.tokens is not None:
        if "-" in args.tokens:
            raise Error("--tokens takes ids such as 504,3575,282, without ranges")
        return generation.parse_numbers("--tokens", args.tokens, 1 << 31), None
    path = args.tokenizer or args.models[0].with_name("tokenizer.json")
    tokenizer = generation.open_tokenizer(path)
    if not (tokens := tokenizer.encode(args.prompt).ids):
        raise Error("the prompt has no tokens")
    return tokens, tokenizer


def _generate(args: argparse.Namespace, stack: ExitStack) -> Recording:
    """Writes a folder for each step that is kept, and gives the first step."""
    prompt, tokenizer = _read_prompt(args)
    steps = _STEPS if args.steps is None else args.steps
    if steps < 1:
        raise Error("--steps takes a number from 1")
    kept = set(generation.parse_numbers("--keep-steps", args.keep_steps or f"0-{steps - 1}", steps))
    runtime, model = _runtime(args), _read_for(args.backend, args.models[0])
    decoder = generation.Decoder(model, prompt)
    exposed = _exposed_already(args, [model])
    original = _read_original(args, exposed[0]) if exposed else model
    chosen = generation.select(model, args.ops) if args.ops else None
    flags = [f"--ops={chosen.ops}"] if chosen else []
    cut = exposed[0] if exposed else cuts.expose(model, cuts.room_for(model, stack), *flags)
    folder = stack.enter_context(replacing(args.output))
    with runtime.start(is_lasting=True) as worker:
        for step in range(max(kept) + 1):
            recording = Recording(worker, model.inputs, decoder.inputs())
            recording.add(cut)
            decoder.advance({port.name: values for port, values in recording.tensors.values()})
            if step == 0:
                first, recording.runtime = recording, runtime
                if original:
                    first.compare_with(original)
            recording.warnings = first.warnings
            tensors = recording.tensors.values()
            if step in kept:
                saved = [t for t in tensors if not chosen or t[0].name in chosen.names]
                fill(folder / str(step), saved, recording.notes())
    tokens = decoder.tokens[len(prompt) :]
    text = f": {tokenizer.decode(tokens, skip_special_tokens=False)!r}" if tokenizer else ""
    print(f"Generated {','.join(map(str, tokens))}{text}")
    first.description = f"{len(kept)} step{'s' * (len(kept) > 1)} from {first.description}"
    return first


def _capture(args: argparse.Namespace) -> None:
    check_target(args.output)
    is_generation = args.tokens is not None or args.prompt is not None
    if not is_generation and (args.steps is not None or args.keep_steps or args.tokenizer):
        raise Error("--steps, --keep-steps and --tokenizer go with --tokens or --prompt")
    inputs = [Path(text) for word in args.input for text in (word, word.partition("=")[2]) if text]
    spare(args.output, inputs)
    with ExitStack() as stack:
        recording = (_generate if is_generation else _record)(args, stack)
    if not is_generation:
        write_dump(args.output, list(recording.tensors.values()), recording.notes())
    for warning in recording.all_warnings():
        print(f"nnref-capture: warning: {warning}", file=sys.stderr)
    first = args.models[0]
    is_original = hashlib.sha256(first.read_bytes()).hexdigest() == recording.original_sha256
    original = first if is_original else args.original or "ORIGINAL_MODEL"
    count = "" if is_generation else f"{len(recording.tensors)} tensors from "
    print(f"{args.output}: {count}{recording.description}")
    paths = (f"./{path}" if str(path)[0] == "-" else str(path) for path in (original, args.output))
    ops = ["--ops", args.ops] if is_generation and args.ops else []
    join = subprocess.list2cmdline if _native.IS_WINDOWS else shlex.join
    print("Next:", join(["nnref", "diff", *paths, *ops]))


def _serve(args: argparse.Namespace) -> int:
    if args.input or args.ops or args.one_at_a_time or args.map or args.original:
        raise Error("a runner takes its inputs from IN and runs the model as it is")
    model, inputs, outputs = args.models
    try:
        serving.serve(_runtime(args), _read_for(args.backend, model), inputs, outputs)
    except CrashError as crash:
        print(f"nnref-capture: {crash}", file=sys.stderr)
        return crash.exit_status
    return 0


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows' code pages lack most characters
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    args = _parse(sys.argv[1:])
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to clean up
    try:
        if args.output is None and serving.is_called_as_runner(args.models):
            return _serve(args)
        if args.output is None:
            raise Error("say where to write with -o DUMP")
        _capture(args)
    except Error as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    else:
        return 0
    print(f"nnref-capture: {message}", file=sys.stderr)
    return _native.EXIT_TROUBLE
