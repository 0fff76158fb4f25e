#!/usr/bin/env python3
"""Checks that the C interface still has every line of abi.txt. --write refreshes that file."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

HEADER = Path("capi/weft.h")
LIBRARY = "capi/libweft.so"
BASELINE = "capi/abi.txt"
PREAMBLE = "# The C interface, which only grows. Refresh: ./bazelw run //capi:abi_test -- --write\n"
VERSION = "macro WEFT_ABI_VERSION "
C99 = ["gcc", "-xc", "-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror"]


def output_of(command: list[str], source: str = "") -> str:
    return subprocess.check_output(command, input=source, text=True)


def header_lines(header: str) -> set[str]:
    """What the compiler makes of the header, so comments and parameters' names do not count."""
    macros = re.findall(r"#define (WEFT_.*)", output_of([*C99, "-E", "-dM", "-"], header))
    code = output_of([*C99, "-E", "-P", "-"], header)
    types = re.findall(r"typedef (\w+|enum) (?:{[^}]*} )?(weft_\w+);", code)
    names = sorted(set(re.findall(r"\bWEFT_\w+", code)))
    prints = "".join(f'printf("enum {name} = %d\\n", {name});' for name in names)
    with tempfile.TemporaryDirectory() as folder:
        program = f"{header}\n#include <stdio.h>\nint main(void) {{ {prints} }}\n"
        output_of([*C99, "-aux-info", f"{folder}/aux", "-o", f"{folder}/enums", "-"], program)
        functions = re.findall(r"extern (.*\bweft_\w+ \(.*\));", Path(folder, "aux").read_text())
        enums = output_of([f"{folder}/enums"]).splitlines()
    return {
        *(f"macro {macro}" for macro in macros),
        *(f"type {name} = {meaning}" for meaning, name in types),
        *(f"function {function}" for function in functions),
        *enums,
    }


def exported_symbols() -> set[str]:
    """Leaves out the names of versions, which are absolute symbols."""
    # The linker also lists local thread-local variables here, which nothing can bind to.
    symbols = output_of(["nm", "-D", "--defined-only", "--extern-only", LIBRARY])
    rows = [row.split() for row in symbols.splitlines()]
    return {name for _, kind, name in rows if kind != "A"}


def local_functions() -> Iterator[str]:
    library = ctypes.CDLL(LIBRARY)
    word = ctypes.c_uint64

    def call(function: str, *arguments: object) -> int:
        out = word()
        wide = [word(each) if isinstance(each, int) else each for each in arguments]
        library[function].restype = word
        assert library[function](*wide, ctypes.byref(out)) == 0, function
        return out.value

    name = b"weft::schemas"
    schemas = call("weft_invoke", 0, name, len(name), None, 0, 0, -1)
    items = (word * call("weft_container_get", schemas, None, 0))()
    call("weft_container_get", schemas, items, len(items))
    for item in items:
        text = ctypes.create_string_buffer(call("weft_string_get", item, None, 0))
        call("weft_string_get", item, text, len(text))
        if text.raw.startswith(b"weft::"):
            yield text.raw.decode()


def interface(header: str) -> set[str]:
    return (
        header_lines(header)
        | {f"symbol {symbol}" for symbol in exported_symbols()}
        | {f"local {declaration}" for declaration in local_functions()}
    )


def baseline() -> set[str]:
    return set(Path(BASELINE).read_text().removeprefix(PREAMBLE).splitlines())


def extends(new: str, old: str) -> bool:
    """Whether a local function has only gained parameters with defaults, at the end."""
    head, _, result = old.partition(") -> ")
    parameter = r"(\w+\([^()]*\)|\w+)[\[\]?]* \w+=[^,]+"
    added = rf"(, )?{parameter}(, {parameter})*"
    return bool(re.fullmatch(rf"{re.escape(head)}{added}\) -> {re.escape(result)}", new))


def broken(old: set[str], new: set[str]) -> list[str]:
    """The lines that are gone. The ABI version alone may change, upwards."""
    (now,) = (int(line.removeprefix(VERSION)) for line in new if line.startswith(VERSION))
    gone = old - new - {f"{VERSION}{earlier}" for earlier in range(now)}
    return sorted(line for line in gone if not any(extends(other, line) for other in new - old))


def edited(old: str, new: str) -> str:
    assert old in HEADER.read_text(), old
    return HEADER.read_text().replace(old, new)


def test_nothing_has_changed_or_gone() -> None:
    lines = broken(baseline(), interface(HEADER.read_text()))
    assert not lines, "programs depend on these:\n" + "\n".join(lines)


def test_the_baseline_has_everything() -> None:
    lines = sorted(interface(HEADER.read_text()) - baseline())
    assert not lines, "run this with --write, so that these are kept too:\n" + "\n".join(lines)


# X38
def test_the_library_exports_exactly_what_the_header_declares() -> None:
    declared = re.findall(r"function .*(weft_\w+) \(", "\n".join(header_lines(HEADER.read_text())))
    difference = {symbol.split("@")[0] for symbol in exported_symbols()} ^ set(declared)
    assert not difference, difference


def test_a_change_to_the_header_is_caught() -> None:
    before = header_lines(HEADER.read_text())
    for old, new, name in [
        ("weft_int_new(int64_t", "weft_int_new(int32_t", "weft_int_new"),
        ("uint64_t weft_memory_used", "uint32_t weft_memory_used", "weft_memory_used"),
        ("weft_queue_close(", "weft_queue_end(", "weft_queue_close"),
        ("WEFT_FLOAT32 = 6", "WEFT_FLOAT32 = 8", "WEFT_FLOAT32"),
        ("WEFT_MAX_RANK 64", "WEFT_MAX_RANK 32", "WEFT_MAX_RANK"),
        ("uint64_t weft_handle;", "uint32_t weft_handle;", "type weft_handle"),
        ("#define WEFT_ABI_VERSION ", "#define WEFT_ABI_VERSION -", "WEFT_ABI_VERSION"),
    ]:
        lines = broken(before, header_lines(edited(old, new)))
        assert len(lines) == 1 and name in lines[0], (new, lines)


def test_a_lost_symbol_or_local_function_is_caught() -> None:
    lost = ["local weft::gone() -> ()", "symbol weft_gone@@WEFT_1"]
    now = interface(HEADER.read_text())
    assert broken(now | set(lost), now) == lost


def test_a_local_function_may_gain_only_parameters_with_defaults() -> None:
    def is_broken_by(parameters: str) -> bool:
        new = {f"{VERSION}1", f"local weft::f({parameters}) -> ()"}
        return bool(broken({"local weft::f(int a) -> ()"}, new))

    assert not is_broken_by("int a, Dict(str, Any)? b=None, int[] c=[]")
    assert all(map(is_broken_by, ["int a, int b", "int a, int b, int c=1", "int b=1, int a", ""]))


def test_an_addition_passes() -> None:
    before = header_lines(HEADER.read_text())
    for old, new in [
        ("WEFT_FLOAT32 = 6", "WEFT_FLOAT32 = 6, WEFT_FLOAT8 = 23"),
        ("struct DLManagedTensor;", "struct DLManagedTensor; WEFT_API void weft_more(void);"),
        ("#define WEFT_ABI_VERSION ", "#define WEFT_ABI_VERSION 1"),
    ]:
        after = header_lines(edited(old, new))
        assert after - before and not broken(before, after), new


def run(tests: dict[str, Callable[[], None]]) -> int:
    suite = ElementTree.Element("testsuite", name="abi")
    for name, test in tests.items():
        case = ElementTree.SubElement(suite, "testcase", name=name)
        try:
            test()
        except (AssertionError, subprocess.CalledProcessError) as failure:
            ElementTree.SubElement(case, "failure").text = str(failure)
            print(f"FAILED {name}: {failure}")
    ElementTree.ElementTree(suite).write(os.environ.get("XML_OUTPUT_FILE", os.devnull))
    return len(suite.findall("*/failure"))


def main() -> int:
    if sys.argv[1:] != ["--write"]:
        return run({name: test for name, test in globals().items() if name.startswith("test_")})
    now = interface(HEADER.read_text())
    if lines := broken(baseline(), now):
        sys.exit("not written, since these would be lost:\n" + "\n".join(lines))
    text = PREAMBLE + "".join(f"{line}\n" for line in sorted(now))
    Path(os.environ["BUILD_WORKSPACE_DIRECTORY"], BASELINE).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
