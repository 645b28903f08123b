#!/usr/bin/env python3
"""Checks which way the code's parts use each other, by #include lines and by objects' symbols.

    check_structure.py OBJECT_FOLDER SOURCE...

It finds a folder that uses one after it in ORDER, a cycle between folders that lie side by side,
and a cycle of more than two files. A .c file and its .h count as one.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# docs/architecture.md says what each is for. A folder that is listed lists all its subfolders.
ORDER = {
    "": "include base bf16 quant kernels interp validate api "
    "system formats report jobs cli bindings",
    "formats": "io tensor config model dump",
    "validate/diff": "evidence judge infer explain",
}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)

Use = tuple[str, str, str]  # who, whom, and how
Graph = dict[str, dict[str, str]]  # for each part, those that it uses, with an example


def includes(sources: list[str]) -> Iterator[Use]:
    known = set(sources)
    for source in sources:
        for name in INCLUDE.findall(Path(source).read_text(errors="replace")):
            places = (str(PurePosixPath(source).parent / name), name, f"include/{name}")
            if found := next((place for place in places if place in known), None):
                yield source, found, f"{source} includes {found}"


def calls(objects: Path, sources: list[str]) -> Iterator[Use]:
    source_of = {str(objects / f"{s[:-2]}.o"): s for s in sources if s.endswith(".c")}
    listing = subprocess.check_output(["nm", "-A", "-g", "-P", *source_of], text=True)
    defined, wanted = {}, []
    for line in listing.splitlines():
        path, _, rest = line.partition(": ")
        symbol, kind = rest.split()[:2]
        if kind == "U":
            wanted.append((source_of[path], symbol))
        elif kind not in "wWvV":
            defined[symbol] = source_of[path]
    for source, symbol in wanted:
        if symbol in defined:
            yield source, defined[symbol], f"{source} uses {symbol}"


def graph_of_files(uses: list[Use]) -> Graph:
    graph: Graph = defaultdict(dict)
    for who, whom, how in uses:
        first, second = (re.sub(r"\.[ch]$", "", path) for path in (who, whom))
        if first != second:
            graph[first].setdefault(second, how)
    return graph


def graphs_of_subfolders(uses: list[Use]) -> dict[str, Graph]:
    """A use counts in the folder where the two paths part."""
    graphs: dict[str, Graph] = defaultdict(lambda: defaultdict(dict))
    for who, whom, how in uses:
        first, second = (PurePosixPath(path).parent.parts for path in (who, whom))
        for depth, (a, b) in enumerate(zip(first, second, strict=False)):
            if a != b:
                graphs["/".join(first[:depth])][a].setdefault(b, how)
                break
    return graphs


def reachable(graph: Graph, start: str) -> set[str]:
    found, open_parts = {start}, [start]
    while open_parts:
        more = graph.get(open_parts.pop(), {}).keys() - found
        found |= more
        open_parts += more
    return found


def cycles(graph: Graph, longest_allowed: int) -> Iterator[str]:
    reach = {part: reachable(graph, part) for part in graph}
    found = {frozenset(b for b in reach[a] if a in reach.get(b, ())) for a in graph}
    for parts in sorted(map(sorted, found)):
        if len(parts) > longest_allowed:
            links = [how for a in parts for b, how in sorted(graph[a].items()) if b in parts]
            yield "\n    ".join([f"a cycle of {', '.join(parts)}", *links])


def out_of_order(order: list[str], graph: Graph) -> Iterator[str]:
    for part in sorted({*graph, *(part for used in graph.values() for part in used)} - {*order}):
        yield f"{part} has no place in the ORDER of tools/check_structure.py"
    for place, part in enumerate(order):
        for later in order[place + 1 :]:
            if how := graph.get(part, {}).get(later):
                yield f"{part} may not use {later}, and {how}"


def faults(uses: list[Use]) -> Iterator[str]:
    for folder, graph in sorted(graphs_of_subfolders(uses).items()):
        found = out_of_order(ORDER[folder].split(), graph) if folder in ORDER else cycles(graph, 1)
        yield from (f"in {folder or '.'}/, {fault}" for fault in found)
    yield from cycles(graph_of_files(uses), 2)


def main() -> int:
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        return 2
    objects, sources = Path(sys.argv[1]), sys.argv[2:]
    found = list(faults([*includes(sources), *calls(objects, sources)]))
    for fault in found:
        print(fault)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
