#!/usr/bin/env python3
"""Join the library's sources into one nnref.c, beside a copy of nnref.h.

Names that are private to a file, and that another file uses too, get that file's number. With
--ops, every other operation is left to the linker's --gc-sections, and refuses to run.
"""

from __future__ import annotations

import argparse
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#include "(.+)"\n', re.M)
GUARD = re.compile(r"^#ifndef (\w+)\n#define \1\n", re.M)
OPAQUE = re.compile(r"^typedef struct (\w+) \w+;", re.M)
DEFINE = re.compile(r"^#define (\w+)", re.M)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.M)
TOKEN = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.]*|\w+|->|\S""", re.S)
ALWAYS_KEPT = {"if", "while", "call_once", "var_handle", "read_variable", "assign_variable"}

PROLOGUE = """\
/* nnref as one file, made by tools/amalgamate.py. Compile it as C11 with -ffp-contract=off and
 * without -ffast-math; nnref_selftest tells whether that worked. */
#if (defined(__unix__) || defined(__APPLE__)) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif
#if defined(__linux__) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE
#endif
#include "nnref.h"
"""


class Headers:
    """Puts each guarded header out once, ahead of its first user, and pastes in the others."""

    def __init__(self) -> None:
        self.seen = {"nnref.h"}
        self.pending: list[str] = []

    def expand(self, text: str) -> str:
        return INCLUDE.sub(lambda match: self.include(match[1]), text)

    def include(self, name: str) -> str:
        if name in self.seen:
            return ""
        text = Path(name).read_text()
        if not GUARD.search(text):
            return self.expand(text)
        self.seen.add(name)
        text = self.expand(text)
        self.pending.append(text)
        return ""

    def take(self) -> str:
        text, self.pending = "".join(self.pending), []
        return text


def scan(text: str) -> Iterator[tuple[re.Match[str], str, str, list[str]]]:
    """Each token with its two neighbours, and what kinds of bracket it is inside."""
    tokens = [token for token in TOKEN.finditer(text) if not token[0].startswith("/*")]
    words = ["", "", *(token[0] for token in tokens), ""]
    inside: list[str] = []
    for i, token in enumerate(tokens):
        if token[0] in ")]}" and inside:
            inside.pop()
        yield token, words[i + 1], words[i + 3], inside
        if token[0] == "{":
            inside.append(
                next((w for w in words[i : i + 2] if w in ("enum", "struct", "union")), "{")
            )
        elif token[0] in "([":
            inside.append(token[0])


def private_names(text: str) -> set[str]:
    """The file's static objects, functions, types, tags and enumerators."""
    names: set[str] = set()
    is_private = False
    for token, before, after, inside in scan(DIRECTIVE.sub("", text)):
        word = token[0]
        if not inside and word in ("static", "typedef", "NN_INLINE"):
            is_private = True
        elif not inside and (word in ";=" or (word == "{" and before == ")")):
            is_private = False
        elif word.isidentifier() and "{" not in inside and not word.startswith("__"):
            is_declared = is_private and not inside and after in "([=;,"
            is_declared &= not is_result_type(token)
            is_pointer_type = (
                is_private
                and inside == ["("]
                and before == "*"
                and after == ")"
                and text_opens(token)
            )
            is_enumerator = inside[-1:] == ["enum"] and before in "{,"
            is_tag = before in ("struct", "union", "enum") and after == "{"
            if is_declared or is_pointer_type or is_enumerator or is_tag:
                names.add(word)
    return names - set(DEFINE.findall(text))


def is_result_type(token: re.Match[str]) -> bool:
    """Whether the token is the type in `type (*name)(...)`."""
    return token.string.startswith(" (*", token.end())


def text_opens(token: re.Match[str]) -> bool:
    """Whether the token is the name in `(*name)`."""
    return token.string[: token.start()].endswith("(*")


def renamed(text: str, names: set[str], number: int) -> str:
    pieces, end = [], 0
    for token, before, after, inside in scan(text):
        if token[0] not in names or before in (".", "->"):
            continue
        in_members = inside[-1:] in (["struct"], ["union"]) and after in ";,["
        if in_members or (inside[-2:] == ["struct", "("] and text_opens(token)):
            continue
        pieces += [text[end : token.end()], f"_{number}"]
        end = token.end()
    return "".join(pieces) + text[end:]


def leave_out(kept: list[str]) -> str:
    """Points every later use of the other operations at one record that cannot run."""
    listed = "".join(path.read_text() for path in Path("kernels").rglob("ops.inc"))
    known = set(re.findall(r"^NN_OP\((\w+)\)", listed, re.M))
    if unknown := {name.lower() for name in kept} - known:
        sys.exit(f"no such operation: {', '.join(sorted(unknown))}; see `nnref ops`")
    others = sorted(known - ALWAYS_KEPT - {name.lower() for name in kept})
    record = (
        'static const nn_op nn_op_left_out = {.name = "an operation left out of this build"};\n'
    )
    return record + "".join(f"#define nn_op_{name} nn_op_left_out\n" for name in others)


def amalgamate(sources: list[Path], kept: list[str]) -> str:
    def only_uses_operations(path: Path) -> bool:
        return path.parts[0] != "kernels" or len(path.parts) == 2 or path.parts[1] == "fast"

    headers = Headers()
    headers.include("kernels/registry.h")
    sources = sorted(sources, key=only_uses_operations)
    files = [(headers.expand(path.read_text()), headers.take()) for path in sources]
    declared = "".join(included for _, included in files)
    # A struct that a header names and one file defines is not that file's own.
    opaque = set(OPAQUE.findall(declared))
    names = [private_names(text) - opaque for text, _ in files]
    counts = Counter(name for group in names for name in group)
    counts.update(private_names(declared))

    parts = [PROLOGUE]
    for number, (path, (text, included)) in enumerate(zip(sources, files, strict=True)):
        if kept and only_uses_operations(path):
            parts.append(leave_out(kept))
            kept = []
        shared = {name for name in names[number] if counts[name] > 1}
        parts += [included, f"\n/* ==== {path} ==== */\n", renamed(text, shared, number)]
        parts += [f"#undef {macro}\n" for macro in DEFINE.findall(text) if macro[0] != "_"]
    return "".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--ops", default="", help="the operations to keep, such as 'CONV_2D ADD'")
    arguments = parser.parse_args()
    text = amalgamate(arguments.sources, arguments.ops.replace(",", " ").split())
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (arguments.folder / "nnref.c").write_text(text)
    shutil.copy("include/nnref.h", arguments.folder)


if __name__ == "__main__":
    main()
