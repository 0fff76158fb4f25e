"""Times the loops of loops.py in Tensorweft and in PyTorch's TorchScript, and prints both.

    ./bazelw build //tools/bench:script
    python tools/bench/script_beside_torch.py bazel-bin/tools/bench/script
"""

import math
import pathlib
import re
import statistics
import subprocess
import sys
import time
from typing import Callable

import torch  # type: ignore

LOOPS = pathlib.Path(__file__).with_name("loops.py")
ROUNDS = 21
TURNS = 100_000


def time_in_torch(function: Callable[[int], float]) -> tuple[float, float]:
    """Returns the median nanoseconds a turn, and the result."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter_ns()
        result = function(TURNS)
        times.append((time.perf_counter_ns() - start) / TURNS)
    return statistics.median(times), result


def main(program: str) -> None:
    output = subprocess.check_output([program, "--loops", LOOPS], text=True)
    ours = {
        name: (float(nanoseconds), float(result))
        for name, nanoseconds, result in re.findall(r"(\w+) +(\S+) ns a turn, result (\S+)", output)
    }
    torch.set_num_threads(1)
    unit = torch.jit.CompilationUnit(LOOPS.read_text())
    print(f"{'ns a turn':18}{'Tensorweft':>12}{'TorchScript':>13}{'ratio':>8}")
    for name in ("scalar_loop", "tensor_loop"):
        theirs, result = time_in_torch(getattr(unit, name))
        if not math.isclose(result, ours[name][1], rel_tol=1e-6):
            sys.exit(f"{name} gives {ours[name][1]}, but {result} in TorchScript")
        print(f"{name:18}{ours[name][0]:12.1f}{theirs:13.1f}{theirs / ours[name][0]:8.1f}")
    for name in ("call_from_cpp", "call_from_script"):
        print(f"{name:18}{ours[name][0]:12.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
