"""A dump must get the same verdict under the profile that it saved, and a layer under --ops.

same_verdicts.py NNREF SUBTLE_CASES
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SOUND = {"exact": "sound", "rounding": "sound"}


def judged(*arguments):
    """The verdict, and each layer's status. A saved profile may change which bits are `exact`."""
    command = [sys.argv[1], "diff", *arguments, "--json", "--threads=1"]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return report["verdict"], {
        x["op"]: SOUND.get(x["status"], x["status"]) for x in report["layers"]
    }


def disagreements(model, dump, profile):
    verdict, layers = judged(model, dump, "--save-profile", profile)
    pinned, _ = judged(model, dump, "--profile", profile)
    if pinned != verdict:
        yield f"{verdict}, but {pinned} under its own profile"
    op = min(layers, key=lambda op: (layers[op] == "sound", op % 3, op))
    alone = judged(model, dump, "--ops", str(op))[1][op]
    if alone != layers[op]:
        yield f"op {op} is {layers[op]}, but {alone} under --ops"


def main():
    root, count, failed = Path(sys.argv[2]), 0, 0
    for number, case in enumerate(json.loads((root / "cases.json").read_text())):
        if case["family"] == "C":
            continue
        dump = root / case["name"] / ("half" if number % 3 == 0 else "full")
        with tempfile.TemporaryDirectory() as work:
            found = list(disagreements(root / case["model"], dump, Path(work, "device.json")))
        count, failed = count + 1, failed + bool(found)
        for words in found:
            print(f"{dump}: {words}")
    print(f"{count - failed} of {count} dumps keep their verdicts")
    return failed > 0 or count == 0


if __name__ == "__main__":
    sys.exit(main())
