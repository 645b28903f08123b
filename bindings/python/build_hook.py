"""Builds the C part with make, and puts it into the wheel with the libraries that it needs.

Where the tools or the headers are missing, the wheel is pure Python and says why.
`make windows` builds the C part itself, and names its folder in NNREF_WINDOWS_BUILD.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HEADERS = {
    "stdlib.h": "libc6-dev",
    "jansson.h": "libjansson-dev",
    "stb/stb_image.h": "libstb-dev",
    "zip.h": "libzip-dev",
    "csv.h": "libcsv-dev",
    "libexif/exif-data.h": "libexif-dev",
    "yaml.h": "libyaml-dev",
    "pthreadpool.h": "libpthreadpool-dev",
    "sha2.h": "libmd-dev",
    "utf8proc.h": "libutf8proc-dev",
}
PRODUCTS = ("nnref", "libnnref.so")
WINDOWS_PRODUCTS = ("nnref.exe", "nnref.dll", "LICENSES.txt")
# The C library is always the system's.
SYSTEM_LIBRARY = re.compile(r"(libc|libm|libdl|librt|libpthread|libgcc_s|ld-[^.]*)\.so")
# Unlike RUNPATH, RPATH also holds for the libraries that those libraries need.
FIND_BESIDE = "-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/lib'"
COMMON_LICENSES = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")


def output_of(*command: str | Path) -> str:
    english = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, text=True, env=english).stdout


def has_header(compiler: list[str], header: str) -> bool:
    flags = shlex.split(os.environ.get("CPPFLAGS", ""))
    command = [*compiler, *flags, "-E", "-x", "c", "-"]
    source = f"#include <{header}>\n"
    return subprocess.run(command, input=source, text=True, capture_output=True).returncode == 0


def find_obstacle() -> str | None:
    if os.environ.get("NNREF_PURE_PYTHON"):
        return "NNREF_PURE_PYTHON was set"
    if not sys.platform.startswith("linux"):
        return "it builds only on Linux; on Windows, install the wheel that `make windows` makes"
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) and shutil.which("make"):
        missing = [name for header, name in HEADERS.items() if not has_header(compiler, header)]
    else:
        missing = ["gcc", "make", *HEADERS.values()]
    if not missing:
        return None
    return (
        f"run `apt install {' '.join(missing)}`, then install nnref again with "
        "--force-reinstall --no-cache-dir"
    )


def build(root: Path, folder: Path, target: Path) -> None:
    subprocess.run(
        [
            "make",
            f"-j{os.cpu_count() or 1}",
            f"BUILD={folder}",
            "SETUP=true",
            f"CFLAGS={os.environ.get('CFLAGS', '-O2 -g')}",
            f"LDFLAGS={os.environ.get('LDFLAGS', '')} -s {FIND_BESIDE}",
            *(f"{folder}/{name}" for name in PRODUCTS),
        ],
        cwd=root,
        check=True,
    )
    for name in PRODUCTS:
        shutil.copy(folder / name, target)


def find_copyright(library: Path) -> Path | None:
    """Debian's file for the package of a library, which it may list under /lib or /usr/lib."""
    if not shutil.which("dpkg-query"):
        return None
    owner = output_of("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}")
    path = Path("/usr/share/doc", owner.partition(":")[0], "copyright")
    return path if owner and path.is_file() else None


def bundle_libraries(target: Path) -> None:
    """A library whose licence cannot be found is not copied, and stays the system's."""
    libraries, licenses = target / "lib", target / "licenses"
    libraries.mkdir()
    licenses.mkdir()
    for name, path in re.findall(r"(\S+) => (/.*) \(", output_of("ldd", target / "nnref")):
        if SYSTEM_LIBRARY.match(name):
            continue
        if not (terms := find_copyright(Path(path).resolve())):
            print(f"nnref: {name} is left out of the wheel: no licence found", file=sys.stderr)
            continue
        shutil.copy(path, libraries / name)
        shutil.copy(terms, licenses / f"{terms.parent.name}.txt")
        for text in map(Path, COMMON_LICENSES.findall(terms.read_text(errors="replace"))):
            if text.is_file():
                shutil.copy(text, licenses)


class BuildHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="nnref-")
        root, target = Path(self.root), Path(self.scratch.name, "native")
        target.mkdir()
        if windows := os.environ.get("NNREF_WINDOWS_BUILD"):
            for name in WINDOWS_PRODUCTS:
                shutil.copy(Path(windows, name), target)
            build_data.update(pure_python=False, tag="py3-none-win_amd64")
        elif obstacle := find_obstacle():
            print(f"nnref: the C part is not built: {obstacle}", file=sys.stderr)
            (target / "not-built.txt").write_text(obstacle + "\n")
        else:
            build(root, Path(self.scratch.name, "build"), target)
            bundle_libraries(target)
            platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
            build_data.update(pure_python=False, tag=f"py3-none-{platform}")

        if version == "editable":
            in_place = root / "bindings" / "python" / "nnref" / "native"
            shutil.rmtree(in_place, ignore_errors=True)
            shutil.copytree(target, in_place)
        else:
            build_data["force_include"][str(target)] = "nnref/native"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
