def work(x: Tensor, log: List[int], n: int = 2) -> Tensor:
    log.append(n)
    return x * n


def main():
    log: List[int] = []
    one = torch.jit.fork(work, torch.ones(2), log, n=3).wait()
    futures = [torch.jit.fork(work, one, [0]) for _ in range(3)]
    total = torch.zeros(2)
    for future in futures:
        total += torch.jit.wait(future)
    return total, log
