"""Runs a command as nnref and as nnref.exe under Wine, each in its own copy of a folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WINDOWS = Path(os.environ["NNREF_WINDOWS_BUILD"]).resolve()
NNREF = [Path(os.environ["NNREF_BUILD"], "nnref").resolve()]
NNREF_EXE = ["wine", WINDOWS / "nnref.exe"]


def run(program, folder, *words):
    return subprocess.run(
        [*program, *words],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def comparable(printed):
    """Each shell has its own quotes, and each C library its own last bit of a logarithm."""
    printed = printed.replace("'", '"')
    return re.sub(r'(?<=_db": )-?[\d.]+', lambda figure: f"{float(figure[0]):.12g}", printed)


def outcome(program, source, work, commands):
    """Each command's exit status and output, then every file."""
    shutil.copytree(source, work, copy_function=shutil.copyfile)
    for folder in [work, *filter(Path.is_dir, work.rglob("*"))]:
        folder.chmod(0o755)
    results = [run(program, work, *words) for words in commands]
    found = {f"status {k}": done.returncode for k, done in enumerate(results)}
    found |= {f"output {k}": comparable(done.stdout) for k, done in enumerate(results)}
    found |= files_in(work)
    shutil.rmtree(work)
    return found


def differences(source, work, *commands):
    """What differs, and the last exit status on Linux."""
    linux, windows = (outcome(program, source, work, commands) for program in (NNREF, NNREF_EXE))
    differing = [name for name in linux | windows if linux.get(name) != windows.get(name)]
    return differing, linux[f"status {len(commands) - 1}"]
