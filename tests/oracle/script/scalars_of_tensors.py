def main():
    x = torch.zeros(2, 2)
    n = x.size(0)
    s = 0
    for i in range(n):
        for j in range(x.shape[1]):
            x[i][j] = i * n + j
            s += int(x[i, j].item())
    m = x.max().item()
    ys: List[float] = []
    ys.append(x.mean().item())
    ys.append(m)
    z = 0.5 if m > 2 else 1.5
    a, b = x.size()
    t = (a, b)
    return (
        x,
        s,
        ys,
        z,
        torch.zeros(t),
        x.view(t),
        x.reshape([a * b]),
        m / 2,
        str(m),
        x.sum((0, 1)),
        x.mean(-1),
        x[-1].item() if False else 0.0,
    )
