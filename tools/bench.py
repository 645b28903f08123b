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
import numpy as np

MADE = ("mobilenet_v2", "resnet50", "yolox_tiny")
PUBLISHED = ("blazeface", "facemesh", "yolox_nano")
ONNX_FOLDERS = ("mnist-8", "super-resolution-10", "shufflenet-v2-12-int8", "retinaface-int8-qdq")
# The sixth form needs Quark's own operators in ONNX Runtime.
QUARK_FORMS = ("f32", "xint8", "a8w8", "a16w8", "bf16_cast")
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

    def litert_table(self, kind: str, models: Models, threads: int, peak: float) -> None:
        has_reference = threads == 1 and not self.options.no_reference
        start_table(
            f"{kind}, {threads_text(threads)}",
            "Model",
            *["Reference ms"] * has_reference,
            *("Optimized ms", "XNNPACK ms", "nnref ms", "Speed", "GMAC/s", "Of peak"),
        )
        speeds = []
        for name, model in models.items():
            litert = partial(self.peer_ms, peers.litert_run, model)
            reference = [litert("reference", 1)] if has_reference else []
            *theirs, ours = self.in_turns(
                partial(litert, "optimized", threads),
                partial(litert, "XNNPACK", threads),
                partial(self.nnref_ms, model, threads),
            )
            speeds.append(min(reference + theirs) / ours)
            rate = self.report(model, threads, 1)["multiply_adds"] / ours / 1e6
            share = f"{rate / (peak * threads):.0%}" if peak else "-"
            print_row(name, *reference, *theirs, ours, f"{speeds[-1]:.2f}", rate, share)
        print(f"\nSpeed: {summary(speeds)}.")

    def speed(self) -> None:
        isa = self.report(self.options.shared / "models/blazeface_int8.tflite", 1, 1)["isa"]
        floats = integers = 0.0
        if isa not in ("plain", "portable"):
            floats, integers = map(float, output_of(self.options.build / "tools/peak", isa).split())
            print(
                f"Kernels: {isa}. Peak of one core: {floats:.0f} GMAC/s in float32 with fused "
                f"multiply-adds, {integers:.0f} on bytes."
            )
        for kind, models, peak in (
            ("int8", self.tflite_models("int8", "int8"), integers),
            ("float32", self.tflite_models("f32", "f16"), floats),
        ):
            for threads in self.options.threads if models else ():
                self.litert_table(kind, models, threads, peak)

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
        engines = (partial(self.peer_ms, peers.onnx_runtime_run), self.nnref_ms)
        self.pair_table("ONNX", ("ONNX Runtime", "nnref"), self.chosen(models), engines)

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
        reference = partial(self.peer_ms, peers.litert_run, model, "reference", 1)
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
    parts = ("speed", "bf16", "diff", "load", "scaling", "growth", "onnx", "language")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    add("--build", type=Path, required=True, help="the build folder")
    add("--shared", type=Path, required=True, help="the folder of the outside suites")
    add("--models", type=Path, required=True, help="where make_bench_models.py wrote")
    add("--only", default="", metavar="REGEX", help="the models whose names match")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--isa", default="auto", help="nnref's kernels; the peers keep their fastest")
    add("--rounds", type=int, default=7)
    add("--ms", type=float, default=150, help="how long an engine runs in one round")
    add("--least", action="store_true", help="the least time, not the median: for a busy machine")
    add("--no-reference", action="store_true", help="leave LiteRT's slow reference kernels out")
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
