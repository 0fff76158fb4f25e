#!/usr/bin/env python3
"""Prints a frame, with each line such as "@ cpp.md cpp 2" replaced by that block of the manual.

Usage: snippets.py FRAME      from the root of the tree; "-" is standard input
"""

import re
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
MARK = r"@ (\w+\.md) (\w+) (\d+)"


def blocks_of(page: Path, language: str) -> list[str]:
    found = BLOCK.findall(page.read_text())
    return [textwrap.dedent(text) for marked, text in found if marked == language]


def block_at(mark: re.Match[str]) -> str:
    name, language, number = mark.groups()
    blocks = blocks_of(Path(name if name == "README.md" else f"docs/{name}"), language)
    if not 1 <= int(number) <= len(blocks):
        sys.exit(f"{name} has {len(blocks)} blocks of {language}, so none is number {number}")
    return blocks[int(number) - 1]


if __name__ == "__main__":
    frame = sys.stdin.read() if sys.argv[1] == "-" else Path(sys.argv[1]).read_text()
    print(re.sub(rf"(?m)^ *{MARK}\n", block_at, frame), end="")
