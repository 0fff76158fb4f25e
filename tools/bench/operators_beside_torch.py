"""Usage: python operators_beside_torch.py PROGRAM THREADS [GLOB [PERCENTILE]]

Times each case of operators.json in PyTorch and then in PROGRAM, which is //tools/bench:operators,
and prints both in microseconds and how many times faster Tensorweft is. Each time is the median
of its rounds, or another percentile: 0 suits a busy machine.
"""

import fnmatch
import json
import pathlib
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
        x = torch.empty(spec["floats"]).uniform_(spec.get("from", -1), 1)
        return x.permute(spec["permute"]) if "permute" in spec else x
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
    tensors = [each for each in arguments if isinstance(each, torch.Tensor)]
    inputs = [each.requires_grad_() for each in tensors if each.is_floating_point()]
    result = operator(*arguments)
    y = result if isinstance(result, torch.Tensor) else result[0]
    dy = torch.ones_like(y)
    return lambda: torch.autograd.grad(y, inputs, dy, retain_graph=True)


def micros(work: Callable[[], Any], percentile: int) -> float:
    work()
    work()
    times: list[float] = []
    end = time.perf_counter() + 1 / 3
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[min(len(times) * percentile // 100, len(times) - 1)] * 1e6


def main(program: str, threads: str, only: str = "*", percentile: str = "50") -> None:
    torch.set_num_threads(int(threads))
    for case in json.loads(CASES.read_text()):
        if not fnmatch.fnmatch(case["name"], only):
            continue
        theirs = micros(work_of(case), int(percentile))
        command = [program, "--cases", str(CASES), "--threads", threads, "--only", case["name"]]
        ours = float(subprocess.check_output([*command, "--percentile", percentile]).split()[1])
        print(f"{case['name']:32} {theirs:10.1f} {ours:10.1f} {theirs / ours:6.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
