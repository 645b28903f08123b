"""Run nnref on a dump's inputs, and require every tensor of the dump bit for bit.

same_bits.py NNREF MODEL DUMP PROFILE
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def main(nnref: str, model: str, dump: str, profile: str) -> int:
    info = json.loads(subprocess.check_output([nnref, "info", model, "--json"]))
    command = [nnref, "run", model, "--profile", profile]
    for tensor in info["inputs"]:
        command += ["-i", f"{dump}/t{tensor['index']}.npy"]
    outputs = [(layer, t["index"]) for layer in info["layers"] for t in layer["outputs"]]

    wrong = 0
    with tempfile.TemporaryDirectory() as ours:
        subprocess.run([*command, "--dump", ours], check=True, stdout=subprocess.DEVNULL)
        for layer, index in outputs:
            want, got = (np.load(Path(folder, f"t{index}.npy")) for folder in (dump, ours))
            if (want.dtype, want.shape, want.tobytes()) != (got.dtype, got.shape, got.tobytes()):
                gap = np.abs(want.astype(np.float64) - got).max()
                print(f"op {layer['op']} ({layer['type']}) differs by up to {gap:g}")
                wrong += 1
    print(f"{len(outputs) - wrong} of {len(outputs)} tensors are exact")
    return int(wrong > 0 or not outputs)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
