"""Usage: python operators_beside_torch.py PROGRAM THREADS [GLOB]

Times each case of operators.json in PyTorch and then in PROGRAM, which is //tools/bench:operators,
and prints both in microseconds and how many times faster Tensorweft is.
"""

import fnmatch
import json
import pathlib
import statistics
import subprocess
import sys
import time
from typing import Any, Callable

import torch  # type: ignore[import]

CASES = pathlib.Path(__file__).with_name("operators.json")


def argument_of(spec: Any) -> Any:
    if not isinstance(spec, dict):
        return spec
    if "floats" in spec:
        return torch.rand(spec["floats"]) * 2 - 1
    if "ints" in spec:
        return torch.randint(spec["below"], spec["ints"])
    return torch.arange(spec["offsets"]) * spec["every"]


def work_of(case: dict[str, Any]) -> Callable[[], Any]:
    arguments = [argument_of(spec) for spec in case["args"]]
    if "optimizer" in case:
        parameter, parameter.grad = arguments
        name = {"sgd": "SGD", "adagrad": "Adagrad", "adam": "Adam"}[case["optimizer"]]
        # The fused form is PyTorch's fastest on the CPU.
        optimizer = getattr(torch.optim, name)([parameter], fused=True)
        return lambda: optimizer.step()
    name, _, overload = case["op"].partition(".")
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    if not case.get("backward"):
        return lambda: operator(*arguments)
    inputs = [each.requires_grad_() for each in arguments if isinstance(each, torch.Tensor)]
    y = operator(*arguments)
    dy = torch.ones_like(y)
    return lambda: torch.autograd.grad(y, inputs, dy, retain_graph=True)


def median_micros(work: Callable[[], Any]) -> float:
    work()
    work()
    times: list[float] = []
    end = time.perf_counter() + 1 / 3
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def main(program: str, threads: str, only: str = "*") -> None:
    torch.set_num_threads(int(threads))
    for case in json.loads(CASES.read_text()):
        if not fnmatch.fnmatch(case["name"], only):
            continue
        theirs = median_micros(work_of(case))
        command = [program, "--cases", str(CASES), "--threads", threads, "--only", case["name"]]
        ours = float(subprocess.check_output(command).split()[1])
        print(f"{case['name']:28} {theirs:10.1f} {ours:10.1f} {theirs / ours:6.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
