"""Where the C part is, and how its command is called."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._errors import Error, NotBuiltError

EXIT_TROUBLE = 2
IS_WINDOWS = sys.platform == "win32"
COMMAND, LIBRARY = ("nnref.exe", "nnref.dll") if IS_WINDOWS else ("nnref", "libnnref.so")


def find(name: str) -> Path:
    """COMMAND or LIBRARY: the package's own, unless NNREF_BUILD names a build folder."""
    chosen = os.environ.get("NNREF_BUILD")
    folder = Path(chosen).absolute() if chosen else Path(__file__).with_name("native")
    if (folder / name).is_file():
        return folder / name
    if chosen:
        raise NotBuiltError(f"NNREF_BUILD is {chosen}, which holds no {name}")
    note = folder / "not-built.txt"
    reason = note.read_text().strip() if note.is_file() else "set NNREF_BUILD to make's folder"
    raise NotBuiltError(f"nnref's C part is not installed: {reason}")


def is_built() -> bool:
    try:
        find(COMMAND)
    except NotBuiltError:
        if os.environ.get("NNREF_BUILD"):
            raise
        return False
    return True


def call(
    command: str,
    flags: Iterable[str],
    *operands: str | Path,
    environment: Mapping[str, str] | None = None,
) -> tuple[str, list[str]]:
    """What the command printed, and its notes. Findings are no error; trouble is."""
    done = subprocess.run(
        [find(COMMAND), command, *flags, "--", *operands],
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    notes = [line.removeprefix("nnref: ") for line in done.stderr.splitlines()]
    if done.returncode not in (0, 1):
        raise Error("\n".join(notes) or f"nnref {command} ended with status {done.returncode}")
    return done.stdout, notes


def as_exit_status(code: int) -> int:
    """Windows' codes have 32 bits and no sign, and sys.exit takes them with one."""
    return code - (code >> 31 << 32)


def main() -> int:
    """The installed `nnref` command, which hands its process over to the C one."""
    try:
        command = find(COMMAND)
    except NotBuiltError as error:
        print(f"nnref: {error}", file=sys.stderr)
        return EXIT_TROUBLE
    if IS_WINDOWS:  # where a process cannot be handed over, and Ctrl-C reaches both
        signal.signal(signal.SIGINT, lambda *_: None)
        return as_exit_status(subprocess.call([command, *sys.argv[1:]]))
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["nnref", *sys.argv[1:]])
