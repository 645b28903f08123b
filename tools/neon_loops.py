"""Estimates the NEON inner loops' speed with llvm-mca, for want of an Arm machine to time them on.

Run it in the checkout. It needs gcc-aarch64-linux-gnu and llvm.
"""

import re
import subprocess
from collections.abc import Iterator

CORES = ("cortex-a55", "cortex-a72")
# A function, the instruction that marks its loop, and the multiply-adds in one of those.
LOOPS = {
    "float32": ("neon_multiply_floats", "fmul", 4),
    "float32 under `fma`": ("neon_multiply_floats", "fmla", 4),
    "8 bits": ("neon_multiply_words", "smlal2?", 4),
    "8 bits with dot products": ("dot_multiply_words", "sdot", 16),
}


def output_of(command: str, given: str = "") -> str:
    done = subprocess.run(command.split(), input=given, capture_output=True, text=True, check=True)
    return done.stdout


def inner_loops(assembly: str, function: str) -> Iterator[list[str]]:
    body = assembly.split(f"\n{function}:\n")[1].split(".size")[0]
    body = re.sub(r"^(#|//).*\n|^\n", "", body, flags=re.M)
    for label, block in re.findall(r"^(\.L\d+):\n((?:\t.*\n)+)", body, re.M):
        lines = [line for line in block.splitlines() if not line.startswith("\t.")]
        ends = [k for k, line in enumerate(lines) if line.endswith(label)]
        if ends:
            yield lines[: ends[0]]


def cycles(loop: list[str], core: str) -> float:
    command = f"llvm-mca -mtriple=aarch64 -mcpu={core} -mattr=+dotprod -iterations=100"
    return int(re.findall(r"Total Cycles: *(\d+)", output_of(command, "\n".join(loop)))[0]) / 100


def main() -> None:
    compiler = "aarch64-linux-gnu-gcc -std=c11 -O2 -ffp-contract=off -I. -Iinclude -S -o -"
    assembly = output_of(f"{compiler} kernels/fast/weighted/neon.c")
    print("| Loop | Instructions | Multiply-adds |", *(f"For each cycle of {c} |" for c in CORES))
    print("| --- |" + " --: |" * (2 + len(CORES)))
    for name, (function, mark, each) in LOOPS.items():
        count, loop = max(
            (len(re.findall(rf"\t{mark}\s", "\n".join(loop))), loop)
            for loop in inner_loops(assembly, function)
        )
        rates = (f"{count * each / cycles(loop, core):.1f} |" for core in CORES)
        print(f"| {name} | {len(loop) + 1} | {count * each} |", *rates)


if __name__ == "__main__":
    main()
