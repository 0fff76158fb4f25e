#!/usr/bin/env python3
"""The library and the command of examples/selective: their sizes, results and refusals."""

import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, ".")
sys.dont_write_bytecode = True
from tests.selective import support  # noqa: E402

FULL = "capi/libweft.so"
SELECTIVE = "examples/selective/libweft.so"
UNSTRIPPED = "examples/selective/mlp_unstripped.so"


def symbols_of(library: str, *flags: str) -> list[list[str]]:
    """The name, kind, address and size of each."""
    command = ["nm", "--defined-only", "--format=posix", *flags, library]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


def operator_code_in(library: str) -> int:
    """In bytes, without oneDNN's."""
    names = set(Path("tests/selective/operator_symbols.txt").read_text().split())
    sizes = {
        symbol[2]: int(symbol[3], 16)
        for symbol in symbols_of(library)
        if symbol[0] in names and symbol[1] in "tTwW" and len(symbol) == 4
    }
    return sum(sizes.values())


# X39
class Mlp(support.CommandTest):
    command = "examples/selective/weft"

    def test_operator_code_is_ten_times_smaller(self) -> None:
        full, selective = operator_code_in(FULL), operator_code_in(UNSTRIPPED)
        print(f"operator code: {selective:,} bytes, from {full:,}")
        self.assertGreater(selective, 10_000, "too little was counted")
        self.assertLessEqual(selective * 10, full)

    def test_library_with_all_it_loads_is_under_8_mb(self) -> None:
        bundle = Path("examples/selective/mlp_bundle")
        sizes = {file.name: file.stat().st_size for file in bundle.iterdir()}
        print(f"libweft.so: {sizes['libweft.so']:,} bytes, of {sum(sizes.values()):,}")
        self.assertIn("libtensorpipe.so.0", sizes)
        self.assertLess(sum(sizes.values()), 8_000_000, sizes)

    def test_abi_is_the_same(self) -> None:
        def exports(library: str) -> list[str]:
            return [symbol[0] for symbol in symbols_of(library, "--dynamic")]

        self.assertGreater(len(exports(FULL)), 10)
        self.assertEqual(exports(SELECTIVE), exports(FULL))

    def test_command_loads_neither_onednn_nor_openssl(self) -> None:
        self.assertNotRegex(subprocess.check_output(["ldd", self.command], text=True), "crypto|ssl")
        self.assertNotIn(b"libdnnl.so", Path(self.command).read_bytes())

    def test_outputs_match(self) -> None:
        self.expect_outputs_of("mlp")

    def test_other_operators_fail_by_name(self) -> None:
        self.expect_refusal(
            self.infer("gpt"), "aten::embedding", "aten::layer_norm", "root_operators"
        )

    def test_features_fail_by_name(self) -> None:
        script = support.SCRATCH / "one.py"
        script.write_text("def main(): return 1\n")
        self.expect_refusal(self.weft("script", script), '"scripts"', "build_features")
        self.expect_refusal(self.weft("trace", support.MODELS / "mlp.pt2"), '"tracer"')
        self.expect_refusal(self.weft("bench"), '"bench"')
        self.expect_refusal(self.weft("hello", WEFT_TOKEN="a secret"), '"secrets"')
        self.assertEqual(self.weft("hello").returncode, 0)


if __name__ == "__main__":
    unittest.main()
