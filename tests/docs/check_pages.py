#!/usr/bin/env python3
"""Checks that the manual's blocks are all in frames, and that its links and flags exist.

Usage: check_pages.py WEFT    from the root of the tree, with the path of the command
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from snippets import BLOCK, MARK  # type: ignore

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
FRAMES = [*Path("tests/docs").glob("*.in"), Path("tests/install/run")]


def untested_blocks(page: Path) -> Iterator[str]:
    """A block with no language is output, a diagram or a synopsis."""
    marks = {mark for frame in FRAMES for mark in re.findall(MARK, frame.read_text())}
    languages = [language for language, _ in BLOCK.findall(page.read_text()) if language]
    for place, language in enumerate(languages):
        mark = (page.name, language, str(languages[: place + 1].count(language)))
        if mark not in marks:
            yield f"no frame in tests/docs has the line: @ {' '.join(mark)}"


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    return {*names, *(f"{name}-{i}" for name in names for i in range(1, names.count(name)))}


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"nothing is at {path}#{anchor}"


def unknown_flags(page: Path) -> Iterator[str]:
    for command, rest in re.findall(r"(?m)(?:^|`)weft ([a-z]+) ([^`\n]*)", page.read_text()):
        usage = subprocess.run([sys.argv[1], command, "--help"], capture_output=True, text=True)
        for flag in re.findall(r"--[a-z][a-z-]*", rest.split(" weft ")[0]):
            if not re.search(rf"{flag}(?![\w-])", usage.stdout):
                yield f"weft {command} has no {flag}"


def main() -> int:
    failed = 0
    for page in PAGES:
        problems = [*untested_blocks(page), *broken_links(page), *unknown_flags(page)]
        print("".join(f"{page}: {problem}\n" for problem in problems), end="")
        failed += bool(problems)
    print(f"{len(PAGES) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
