"""Seeded corruptions of real models. Each must end in a result or a refusal with a message,
within 5 seconds of CPU time and 2 GiB.

corruptions.py NNREF SEED COUNT MODEL...
"""

import random
import resource
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

AWKWARD_WORDS = (0, 1, 2, 255, 65536, 2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000, 0x7F800000)


def structure_of(content):
    """Offsets in stretches that hold tables and names rather than weights."""
    blocks = (content[at : at + 64] for at in range(0, len(content), 64))
    return [
        64 * i
        for i, block in enumerate(blocks)
        if sum(byte < 0x80 for byte in block) > 0.8 * len(block)
    ]


def corrupted(content, structure, rng):
    if rng.random() < 0.05:
        return content[: rng.randrange(len(content))]
    damaged = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 8))):
        at = min(rng.choice(structure) + rng.randrange(64), len(content) - 4)
        kind = rng.randrange(3)
        if kind == 0:
            damaged[at] ^= 1 << rng.randrange(8)
        elif kind == 1:
            damaged[at] = rng.randrange(256)
        else:
            struct.pack_into("<I", damaged, at & ~3, rng.choice(AWKWARD_WORDS))
    return damaged


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def outcome(nnref, path):
    command = [nnref, "run", path, "--random", "1", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, preexec_fn=limit, timeout=300)
    if done.returncode == 2 and done.stderr.strip():
        return "refused"
    return "ran" if done.returncode == 0 else f"exit {done.returncode}"


def main():
    nnref, seed, count, *models = sys.argv[1:]
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for model in map(Path, models):
            content = model.read_bytes()
            structure, path = structure_of(content), Path(folder, model.name)
            for number in range(int(count)):
                rng = random.Random(f"{seed} {number}")
                path.write_bytes(corrupted(content, structure, rng))
                result = outcome(nnref, path)
                totals[result] += 1
                if result.startswith("exit"):
                    print(f"FAIL {model}, seed {seed}, number {number}: {result}")
    sound = totals["ran"] + totals["refused"]
    print(f"{totals['ran']} ran and {totals['refused']} were refused")
    print(f"{sound} passed, {totals.total() - sound} failed")
    return int(sound < totals.total())


if __name__ == "__main__":
    sys.exit(main())
