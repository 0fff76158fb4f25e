"""Checks that PyTorch loads the weights that a fine-tuning example saves, and agrees on them.

Usage: python -m tests.torch.finetuned WEFT EXAMPLE...
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import torch  # type: ignore
from safetensors.torch import load_file, save_file  # type: ignore

FINETUNE = Path(__file__).parents[2] / "examples/finetune"


def agrees(weft: str, example: str, folder: Path) -> bool:
    weights, inputs, outputs = (folder / name for name in ("weights", "inputs", "outputs"))
    subprocess.run([example, "--output", weights], check=True, stdout=subprocess.DEVNULL)
    module = runpy.run_path(str(FINETUNE / "export.py"))["classifier"]().eval()
    module.load_state_dict(load_file(weights))
    images = torch.rand(100, 64)
    save_file({"0": images}, inputs)
    files = ["--weights", str(weights), "--inputs", str(inputs), "--outputs", str(outputs)]
    subprocess.run([weft, "infer", FINETUNE / "classifier.pt2", *files], check=True)
    difference = float((load_file(outputs)["0"] - module(images).detach()).abs().max())
    print(f"{example}: the results differ by at most {difference:.1e}")
    return difference < 1e-4


def main(weft: str, *examples: str) -> None:
    passed = 0
    for example in examples:
        with tempfile.TemporaryDirectory() as folder:
            passed += agrees(weft, example, Path(folder))
    print(f"{passed} passed, {len(examples) - passed} failed")
    sys.exit(passed != len(examples))


if __name__ == "__main__":
    main(*sys.argv[1:])
