"""Holds the manual to the program: pages.py FOLDER [--installing]

Every link must lead somewhere, every flag must be one that the command has, and every `console`
block must print what it shows, where `...` stands for any text or lines. The blocks run in FOLDER,
a checkout or a stand-in for one. Those that call pip run only with --installing.
"""

import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
END = "\x1e"


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link {link} leads nowhere"


@cache
def help_of(nnref, *command):
    return subprocess.run([nnref, *command, "--help"], capture_output=True, text=True).stdout


def unknown_flags(page, nnref):
    commands = "|".join(re.findall(r"^  (\w+)  ", help_of(nnref), re.M))
    text = page.read_text().replace("\\\n", " ")
    call = rf"(?:\bnnref |`(?=\w+ -))({commands}) (.*?)(?= -- | # |`|$)"
    for command, words in re.findall(call, text, re.M):
        for flag in re.findall(r"(?<![\w-])--[a-z][\w-]*", words):
            if flag != "--help" and not re.search(rf"{flag}\s", help_of(nnref, command)):
                yield f"{command} has no {flag}"


def shown_commands(page, installing):
    for kind, block in BLOCK.findall(page.read_text()):
        if kind == "console" and (installing or "$ pip " not in block):
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def pattern_of(shown):
    lines = (
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return "".join(lines)


def wrong_outputs(commands, folder):
    script = "".join(f"{command}\nprintf '{END}%d{END}' $?\n" for command, _ in commands)
    printed = subprocess.run(
        ["bash", "-c", "exec 2>&1\n" + script], cwd=folder, capture_output=True, text=True
    ).stdout.split(END)
    for (command, shown), output, status in zip(
        commands, printed[:-1:2], printed[1::2], strict=True
    ):
        has_findings = re.search(r"^(FAIL|INCOMPLETE|warning|error)\b", shown, re.M)
        if int(status) != bool(has_findings) or not re.fullmatch(pattern_of(shown), output):
            yield f"{shlex.quote(command)} exits with {status}, and prints:\n{output}"


def main():
    folder, installing = Path(sys.argv[1]), "--installing" in sys.argv
    problems = ran = 0
    for page in PAGES:
        commands = list(shown_commands(page, installing))
        ran += len(commands)
        for problem in (
            *broken_links(page),
            *unknown_flags(page, folder / "build/nnref"),
            *wrong_outputs(commands, folder),
        ):
            print(f"{page.relative_to(ROOT)}: {problem}")
            problems += 1
    print(f"manual: {len(PAGES)} pages, {ran} commands run, {problems} problems")
    return problems > 0 or ran == 0


if __name__ == "__main__":
    sys.exit(main())
