# The loops that script.cc times here and script_beside_torch.py times in TorchScript.


def scalar_loop(turns: int) -> float:
    total = 0.0
    state = 1
    for i in range(turns):
        state = (state * 31 + i) % 1000003
        if state % 2 == 0:
            total += state * 0.5
        else:
            total -= 1.0
    return total


def tensor_loop(turns: int) -> float:
    x = torch.ones(4)
    y = torch.full([4], 0.5)
    for _ in range(turns):
        x = torch.relu(x * y + y) - 0.25
    return float(x.sum())
