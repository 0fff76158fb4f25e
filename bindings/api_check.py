#!/usr/bin/env python3
"""Usage: api_check.py LIST COMMAND... [--write]

Checks that the file LIST has exactly the lines that COMMAND prints, which are a binding's public
API. --write adds the new ones to it. Nothing takes one away.
"""

import os
import subprocess
import sys
from pathlib import Path


def refuse(problem: str, lines: set[str]) -> None:
    if lines:
        sys.exit("\n".join([problem, *sorted(lines)]))


def main() -> None:
    path, *command = (argument for argument in sys.argv[1:] if argument != "--write")
    refresh = f"./bazelw run //{Path(path).parent}:api_test -- --write"
    preamble = f"# The public API, which only grows. Refresh: {refresh}\n"
    listed = set(Path(path).read_text().removeprefix(preamble).splitlines())
    now = set(subprocess.check_output(command, text=True).splitlines())
    refuse("Programs depend on these, which have changed or gone:", listed - now)
    if "--write" in sys.argv:
        text = preamble + "".join(f"{line}\n" for line in sorted(now))
        Path(os.environ["BUILD_WORKSPACE_DIRECTORY"], path).write_text(text)
    else:
        refuse(f"{path} lacks these. To keep them for good, run: {refresh}", now - listed)


if __name__ == "__main__":
    main()
