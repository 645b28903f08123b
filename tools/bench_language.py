"""The time and memory of `diff` on a full-sized decoder, against ONNX Runtime's run of that step.

    bench_language.py NNREF FOLDER [THREADS...]

FOLDER is what shared/tools/decoder_steps.py wrote. On one thread times are CPU time, and on more
the wall clock's; each is the least of a few. The exit status is 1 if a figure is past its limit.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as ort

SIZES = ("phi-3.5-mini", "llama-3.1-8b")
STEPS = {"a step": 1, "the prompt": 0}
MOST_TIMES, ROUNDS = 12, 2


def runtime_seconds(folder: Path, threads: int) -> dict[str, float]:
    """The model as it is, after a run that warms it up."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    session = ort.InferenceSession(folder / "model.onnx", options)
    clock = time.process_time if threads == 1 else time.perf_counter
    least = dict.fromkeys(STEPS, float("inf"))
    for name, step in STEPS.items():
        with np.load(folder / f"steps/{step}.npz") as dump:
            feeds = {port.name: dump[port.name] for port in session.get_inputs()}
        for _ in range(ROUNDS + step):
            start = clock()
            session.run(None, feeds)
            least[name] = min(least[name], clock() - start)
    return least


def diff_cost(nnref: Path, folder: Path, step: int, threads: int) -> tuple[float, float]:
    """Seconds and GiB, of the whole process. A child of this one would inherit its peak."""
    command = ["/usr/bin/time", "-f", "%e %U %S %M", str(nnref), "diff", f"--threads={threads}"]
    command += [str(folder / "model.onnx"), str(folder / f"steps/{step}.npz")]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{folder}: step {step} does not pass\n{done.stdout}{done.stderr}")
    wall, user, system, kibibytes = map(float, done.stderr.split()[-4:])
    return user + system if threads == 1 else wall, kibibytes / 2**20


def print_table(nnref: Path, folder: Path, thread_counts: list[int]) -> bool:
    weights = (folder / "model.data").stat().st_size / 2**30
    most_memory, holds = 1.25 * weights + 1, True
    print(f"\n{folder.name}: {weights:.2f} GiB of weights; the limits are {MOST_TIMES} times")
    print(f"ONNX Runtime's time, and {most_memory:.2f} GiB\n")
    print("| | Threads | ONNX Runtime, s | diff, s | Ratio | GiB |\n| --- " + "| --: " * 5 + "|")
    for threads in thread_counts:
        for name, theirs in runtime_seconds(folder, threads).items():
            costs = [diff_cost(nnref, folder, STEPS[name], threads) for _ in range(ROUNDS)]
            ours, memory = min(cost[0] for cost in costs), max(cost[1] for cost in costs)
            holds &= ours <= MOST_TIMES * theirs and memory <= most_memory
            cells = f"{theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} | {memory:.2f}"
            print(f"| {name} | {threads} | {cells} |", flush=True)
    return holds


def write_decoder(shared: Path, size: str, folder: Path) -> None:
    tool = [sys.executable, str(shared / "tools/decoder_steps.py"), str(folder)]
    subprocess.run([*tool, "--size", size, "--prompt", "32", "--steps", "2"], check=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    counts = list(map(int, sys.argv[3:])) or [1]
    sys.exit(not print_table(Path(sys.argv[1]), Path(sys.argv[2]), counts))
