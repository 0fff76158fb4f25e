#!/usr/bin/env python3
"""Usage: list_api.py JAVAP JAR

Prints a line for each public class and member. That of an operator ends in its overload.
"""

import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator

# The records that only the library constructs, and that may gain components. See package-info.java.
RESULTS = frozenset(
    """Devices.Memory GroupEvent Holding MethodSummary MethodSummary.Item Metrics Metrics.CallCounts
    WorkerStats""".split()
)
# What every object or enum has.
IMPLIED = re.compile(r" (toString\(\)|hashCode\(\)|equals\(Object\)|values\(\)|valueOf\(String\))$")
NOISE = re.compile(r'(?<!")\b(public |synchronized |org\.tensorweft\.|java(\.[a-z]+)+\.)|;$| \{$')


def plain(declaration: str) -> str:
    return NOISE.sub("", declaration).replace("$", ".")


def members(name: str, body: str) -> Iterator[str]:
    for declaration, code in re.findall(r"^  (\w.*)\n((?:   .*\n)*)", body, re.MULTILINE):
        member = plain(declaration)
        if name == "Ops":
            member += " = " + re.findall(r"// String (\w+::.*)", code)[0]
        if not IMPLIED.search(member) and not (name in RESULTS and member.startswith(f"{name}(")):
            yield f"{name}: {member}"


def main() -> None:
    javap, jar = sys.argv[1:]
    with zipfile.ZipFile(jar) as archive:
        classes = [file[: -len(".class")] for file in archive.namelist() if file.endswith(".class")]
    command = [javap, "-protected", "-constants", "-c", "-cp", jar, *classes]
    text = subprocess.check_output(command, text=True)
    pattern = r"^(public .*?(?:class|interface) ([\w.$]+).*)\n((?:(?!\}).*\n)*)"
    public = {plain(name): (head, body) for head, name, body in re.findall(pattern, text, re.M)}
    for name, (head, body) in public.items():
        if name.partition(".")[0] in public:
            print(f"{name}: {plain(head)}", *members(name, body), sep="\n")


if __name__ == "__main__":
    main()
