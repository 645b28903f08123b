"""Time nnref against LiteRT and ONNX Runtime, and print the tables of docs/performance.md.

Engines take turns, for several rounds. A round gives the median of its runs, and each engine's best
round counts. Speed is the peer's time over nnref's.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import bench_growth
import bench_language
import bench_peers as peers
import bench_targets as targets
import numpy as np

MADE = ("mobilenet_v2", "resnet50", "yolox_tiny")
PUBLISHED = ("blazeface", "facemesh", "yolox_nano")
ONNX_FOLDERS = ("mnist-8", "super-resolution-10", "shufflenet-v2-12-int8", "retinaface-int8-qdq")
# The sixth form needs Quark's own operators in ONNX Runtime.
QUARK_FORMS = ("f32", "xint8", "a8w8", "a16w8", "bf16_cast")
MINILM = {
    "minilm": "model.onnx",
    "minilm_dynamic": "model_quantized.onnx",
    "minilm_4bit": "model_4bit.onnx",
}
Models = dict[str, Path]


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        print(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        sys.exit(2)
    return done.stdout


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def start_table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row("---", *["--:"] * (len(columns) - 1))


def print_row(*cells: str | float) -> None:
    texts = [cell if isinstance(cell, str) else figure(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def summary(ratios: Sequence[float]) -> str:
    return f"geometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}"


def threads_text(threads: int) -> str:
    return f"{threads} thread{'s' if threads > 1 else ''}"


def write_chain(folder: Path, layers: int) -> Path:
    """Convolutions, each with weights of its own, and a residual ADD after each."""
    weights = np.random.default_rng(0).normal(0, 0.01, (32, 3, 3, 32)).astype(np.float32)
    np.save(folder / "weights.npy", weights)
    chain: list[dict[str, Any]] = []
    for n in range(layers // 2):
        convolution = {"op": "CONV_2D", "weights": "weights.npy", "padding": "same"}
        chain.append({**convolution, "name": f"c{n}", "inputs": [f"x{n}"]})
        chain.append({"op": "ADD", "name": f"x{n + 1}", "inputs": [f"x{n}", f"c{n}"]})
        chain[-1]["activation"] = "relu6"
    graph = {"inputs": [{"name": "x0", "shape": [1, 16, 16, 32]}], "layers": chain}
    path = folder / f"chain{layers}.json"
    path.write_text(json.dumps(graph))
    return path


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.nnref = options.build / "nnref"
        self.exports = options.cache / "exports1"
        self.run_ms: dict[tuple[object, ...], float] = {}
        self.has_missed = False

    def chosen(self, models: Models) -> Models:
        return {name: path for name, path in models.items() if re.search(self.options.only, name)}

    def tflite_models(self, made: str, published: str) -> Models:
        paths = [self.options.models / f"{name}_{made}.tflite" for name in MADE]
        paths += [self.options.shared / f"models/{name}_{published}.tflite" for name in PUBLISHED]
        return self.chosen({path.stem: path for path in paths})

    def report(self, model: Path, threads: int, runs: int, *flags: object) -> Any:
        flags += ("--json", "--runs", runs, "--threads", threads, "--isa", self.options.isa)
        return json.loads(output_of(self.nnref, "bench", model, *flags))

    def nnref_ms(self, model: Path, threads: int, *flags: object) -> float:
        key = (model, threads, *flags)
        if key not in self.run_ms:
            self.run_ms[key] = self.report(model, threads, 2, *flags)["min_ms"]
        runs = min(max(round(self.options.ms / self.run_ms[key]), 3), 100000)
        report = self.report(model, threads, runs, *flags)
        return float(report["min_ms" if self.options.least else "median_ms"])

    def peer_ms(self, load: Callable[..., peers.Run], *arguments: object) -> float:
        """Loaded anew for each round, so that its threads are gone while the others run."""
        times = peers.times_ms(load(*arguments), self.options.ms)
        return min(times) if self.options.least else statistics.median(times)

    def in_turns(self, *engines: Callable[[], float]) -> list[float]:
        rounds = [[engine() for engine in engines] for _ in range(self.options.rounds)]
        return least_of_columns(rounds)

    def cold_start(self, model: Path, *flags: object) -> tuple[float, float, float]:
        """Milliseconds, then mebibytes without and with the process's start-up."""
        report = self.report(model, 1, 1, *flags)
        peak, start = report["peak_memory_bytes"] / 2**20, report["start_memory_bytes"] / 2**20
        return report["load_ms"] + report["first_run_ms"], peak - start, peak

    def plain_share(self, model: Path, *flags: object) -> str:
        layers = self.report(model, 1, 5, "--layers", *flags)["layers"]
        plain = sum(layer["min_ms"] for layer in layers if layer["kernel"] == "plain")
        return f"{plain / sum(layer['min_ms'] for layer in layers):.0%}"

    def rivals_table(self, group: targets.Group, models: Models) -> None:
        """The peer's fastest kernels against nnref's own profile, and for floats against fma."""
        if not models:
            return
        counts, profiles = self.options.threads, [(), ("--profile", "fma")][: 1 + group.has_fma]
        columns = [f"{group.peer} ms", "nnref ms", "Speed", "Under `fma`"][: 2 + len(profiles)]
        heads = [f"{column}, {threads_text(n)}" for n in counts for column in columns]
        start_table(group.name, "Model", "In plain kernels", *heads)
        timings: dict[int, list[targets.Timing]] = {threads: [] for threads in counts}
        for name, model in models.items():
            flags = peers.input_flags(model, self.scratch)
            cells: list[str | float] = [name, self.plain_share(model, *flags, *profiles[-1])]
            for threads in counts:
                theirs = [partial(self.peer_ms, load, model, threads) for load in peers.of(model)]
                ours = [partial(self.nnref_ms, model, threads, *flags, *p) for p in profiles]
                times = self.in_turns(*theirs, *ours)
                peer, own = min(times[: len(theirs)]), times[len(theirs) :]
                timings[threads].append(targets.Timing(name, peer, [peer / ms for ms in own]))
                cells += [peer, own[0], *(f"{peer / ms:.2f}" for ms in own)]
            print_row(*cells)
        for threads in counts:
            verdict, is_met = targets.judge(group, timings[threads])
            print(f"\nAt {threads_text(threads)}: {verdict}")
            self.has_missed |= not is_met

    def speed(self) -> None:
        isa = self.report(self.options.shared / "models/blazeface_int8.tflite", 1, 1)["isa"]
        if isa not in ("plain", "portable"):
            floats, integers = map(float, output_of(self.options.build / "tools/peak", isa).split())
            print(
                f"Kernels: {isa}. Peak of one core: {floats:.0f} GMAC/s in float32 with fused "
                f"multiply-adds, {integers:.0f} on bytes."
            )
        folders = (self.options.shared / "models", self.options.models, self.exports)
        paths = [path for folder in folders for path in sorted(folder.glob("*.tflite"))]
        models = self.chosen({self.name_of(path): path for path in paths})
        for group in targets.LITERT_GROUPS:
            self.rivals_table(
                group, {n: p for n, p in models.items() if re.search(group.models, n)}
            )

    def name_of(self, path: Path) -> str:
        is_namesake = path.parent == self.options.models and path.stem == "mobilenet_v2_int8"
        return f"seeded_{path.stem}" if is_namesake else path.stem

    def pair_table(
        self,
        title: str,
        names: tuple[str, str],
        models: Models,
        engines: Sequence[Callable[[Path, int], float]],
    ) -> None:
        """Two engines side by side, at each number of threads."""
        if not models:
            return
        counts = self.options.threads
        columns = [f"{names[0]} ms", f"{names[1]} ms", "Speed"]
        start_table(title, "Model", *[f"{c}, {threads_text(n)}" for n in counts for c in columns])
        speeds: dict[int, list[float]] = {threads: [] for threads in counts}
        for name, model in models.items():
            cells: list[str | float] = [name]
            for threads in counts:
                first, second = self.in_turns(*[partial(e, model, threads) for e in engines])
                speeds[threads].append(first / second)
                cells += [first, second, f"{first / second:.2f}"]
            print_row(*cells)
        print("\n" + " ".join(f"Speed, {threads_text(n)}: {summary(speeds[n])}." for n in counts))

    def bf16(self) -> None:
        def narrowed_ms(model: Path, threads: int) -> float:
            return self.nnref_ms(model, threads, "--precision", "bf16")

        models = self.tflite_models("f32", "f16")
        engines = (self.nnref_ms, narrowed_ms)
        self.pair_table("bfloat16 precision", ("float32", "bfloat16"), models, engines)

    def onnx(self) -> None:
        folder = self.options.shared / "onnx"
        models = {name: folder / name / "model.onnx" for name in ONNX_FOLDERS}
        models |= {f"resnet8_{f}": folder / f"resnet8-quark/resnet8_{f}.onnx" for f in QUARK_FORMS}
        models |= {path.stem: path for path in sorted(self.exports.glob("*.onnx"))}
        models |= {name: self.options.cache / "minilm/onnx" / file for name, file in MINILM.items()}
        self.rivals_table(targets.ONNX, self.chosen(models))

    def operations(self) -> None:
        print("\n### Nanoseconds for each element, where * marks a plain kernel\n")
        print(output_of(self.options.build / "tools/operations"), end="")

    def load(self) -> None:
        columns = ("XNNPACK ms", "nnref ms", "XNNPACK MiB", "nnref MiB", "With start-up, MiB")
        start_table("Load to first result, and peak memory", "Model", *columns)
        models = self.tflite_models("int8", "int8") | self.tflite_models("f32", "f16")
        for name, model in models.items():
            rounds = []
            for _ in range(self.options.rounds):
                their_ms, their_bytes = output_of(sys.executable, peers.__file__, model).split()
                ms, *mebibytes = self.cold_start(model)
                rounds.append([float(their_ms), ms, int(their_bytes) / 2**20, *mebibytes])
            print_row(name, *least_of_columns(rounds))

    def diff(self) -> None:
        model, dump = self.options.shared / "models/mobilenet_v2_int8.tflite", self.scratch / "dump"
        output_of(
            sys.executable, self.options.shared / "tools/litert_layers.py", "dump", model, dump
        )

        def diff_ms(threads: int) -> float:
            command = (self.nnref, "diff", model, dump, "--threads", threads)
            return peers.elapsed_ms(partial(output_of, *command, "--isa", self.options.isa))

        counts = self.options.threads
        columns = [f"`diff` ms, {threads_text(threads)}" for threads in counts]
        start_table("`diff` of a sound, full dump", "Model", "One reference run, ms", *columns)
        reference = partial(self.peer_ms, partial(peers.litert_run, "reference"), model, 1)
        print_row(model.stem, *self.in_turns(reference, *[partial(diff_ms, n) for n in counts]))

    def growth_row(self, name: str, *commands: Sequence[Any]) -> None:
        small, large = (
            least_of_columns(
                [self.nnref_ms(model, 1, *flags), *self.cold_start(model, *flags)[:2]]
                for _ in range(self.options.rounds)
            )
            for model, *flags in commands
        )
        pairs = zip(small, large, strict=True)
        print_row(name, *[f"{b / a:.1f} ({figure(a)} to {figure(b)})" for a, b in pairs])

    def scaling(self) -> None:
        columns = ("Run, ms", "Load to first result, ms", "Peak memory, MiB")
        start_table("Growth with ten times the work", "Work", *columns)
        chains = [[write_chain(self.scratch, layers)] for layers in (500, 5000)]
        self.growth_row("500 to 5,000 layers", *chains)
        for kind, dtype in (("int8", np.int8), ("f32", np.float32)):
            model, commands = self.options.models / f"mobilenet_v2_{kind}.tflite", []
            for batch in (1, 10):
                file = self.scratch / f"{kind}_{batch}.npy"
                np.save(file, peers.random_input((batch, 224, 224, 3), dtype))
                commands.append([model, "-i", file])
            self.growth_row(f"{model.stem}, batch 1 to 10", *commands)

    def growth(self) -> None:
        model = self.options.shared / "models/mobilenet_v2_int8.tflite"
        self.has_missed |= not bench_growth.print_table(self.nnref, model, [])

    def language(self) -> None:
        for size in filter(re.compile(self.options.only).search, bench_language.SIZES):
            with tempfile.TemporaryDirectory(dir=self.options.build) as scratch:
                folder = Path(scratch, size)
                bench_language.write_decoder(self.options.shared, size, folder)
                holds = bench_language.print_table(self.nnref, folder, self.options.threads)
                self.has_missed |= not holds


def least_of_columns(rows: Iterable[Sequence[float]]) -> list[float]:
    return [min(column) for column in zip(*rows, strict=True)]


def print_setting() -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{processor[1] if processor else os.uname().machine}, "
        f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f}. "
        f"LiteRT {version('ai-edge-litert')}, ONNX Runtime {version('onnxruntime')}."
    )


def main() -> None:
    parts = ("speed", "onnx", "operations", "bf16", "diff", "load", "scaling", "growth", "language")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    add("--build", type=Path, required=True, help="the build folder")
    add("--shared", type=Path, required=True, help="the folder of the outside suites")
    add("--models", type=Path, required=True, help="where make_bench_models.py wrote")
    add("--cache", type=Path, required=True, help="where the suites keep their exports")
    add("--only", default="", metavar="REGEX", help="the models whose names match")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--isa", default="auto", help="nnref's kernels; the peers keep their fastest")
    add("--rounds", type=int, default=5)
    add("--ms", type=float, default=100, help="how long an engine runs in one round")
    add("--least", action="store_true", help="the least time, not the median: for a busy machine")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; the parts are {', '.join(parts)}")
    if min(options.rounds, *options.threads) < 1:
        parser.error("--rounds and --threads take numbers from 1")
    print_setting()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for part in options.parts or parts:
            getattr(bench, part)()
    sys.exit(bench.has_missed)


if __name__ == "__main__":
    main()
