def attributes():
    return (
        torch.ones(2).dtype,
        torch.float32,
        torch.ones(2).shape,
        torch.ones(2).dtype == torch.float,
    )


def to_lists():
    x: List[List[float]] = torch.ones(2, 2).tolist()
    y: List[bool] = (torch.ones(2) > 0).tolist()
    return x, y, torch.jit.annotate(List[int], torch.arange(2).tolist())


def operators():
    t = torch.arange(1, 4)
    return (
        t / 2,
        2 / t,
        2 - t,
        2.5 - t,
        2**t,
        t**2,
        t // 2,
        t % 2,
        -t,
        2 * t,
        1 + t,
        t * 1.5,
        t - t,
        t / t,
        t // t,
        t % t,
        2 < t,
        t >= 2,
        t != t,
        t @ t,
        ~t,
        t & 1,
        t | 4,
        t ^ t,
        t << 1,
    )


def in_place_operators():
    t = torch.arange(4.0)
    t += 1
    t *= 2
    t -= torch.ones(4)
    t /= 2
    t **= 2
    t %= 5
    return t


def in_place_items():
    t = torch.arange(4.0)
    u = t
    t += 1
    t[1:] *= 2
    t[t > 5] += 1
    t[0] -= 3
    t[torch.tensor(1)] += 1
    return u


def indexing():
    t = torch.arange(24).view(2, 3, 4)
    i = torch.tensor([1, 0])
    return (
        t[:, i],
        t[i, :, i],
        t[0, i, 1],
        t[..., None].shape,
        t[None].shape,
        t[:, [0, 2]],
        t[i, i],
        t[t > 20],
        t[:, -1, ::3],
        t[1][1][1],
        t[..., 1:2, 0],
        t[torch.tensor([True, False])],
        t[0, :, i],
    )


def index_assignment():
    t = torch.zeros(3, 3)
    i = torch.tensor([0, 2])
    t[i] = 1.0
    t[:, 1] = torch.arange(3)
    t[i, i] = torch.tensor([5.0, 6.0])
    t[..., 0] += 1
    t[1][2] = 7
    t[0, 0] = True
    return t


def reductions():
    x = torch.arange(6.0).reshape(2, 3)
    return (
        x.sum(0),
        x.sum([0, 1]),
        x.mean(dim=1, keepdim=True),
        x.max(),
        x.min(),
        x.max(1)[0],
        x.min(dim=0),
        x.argmax(),
        x.argmin(1),
        x.std(),
        x.var(),
        x.var(1),
        x.std(0, False),
        x.norm(),
        x.norm(1),
        torch.norm(x, 2, 1),
        x.prod(),
        x.cumsum(1),
        x.cumprod(1),
        x.logsumexp(1),
        x.amax(1),
        x.median(),
        x.any(),
        (x > 0).all(1),
    )


def shapes():
    x = torch.arange(6.0).reshape(2, 3)
    return (
        x.t(),
        x.T,
        x.permute(1, 0),
        x.flatten(),
        x.unsqueeze(0).squeeze(),
        x.view(-1),
        x.repeat(2, 1),
        x[:1].expand(2, -1),
        x.flip(0),
        x.flip([0, 1]),
        x.chunk(2),
        x.split(2, 1),
        x.split([1, 2], 1),
        x.unbind(),
        x.narrow(1, 1, 2),
        x.transpose(0, 1).contiguous(),
        x.roll(1, 1),
        x.repeat_interleave(2, 0),
        x.tril(),
        torch.diag(x),
        x.size(1),
        x.numel(),
        x.view_as(x),
        x.select(0, 1),
    )


def functional():
    x = torch.tensor([[1.0, -2.0], [3.0, 4.0]])
    y = torch.tensor([0, 1])
    return (
        torch.nn.functional.relu(x),
        torch.nn.functional.cross_entropy(x, y),
        torch.nn.functional.mse_loss(x, x * 2, reduction="sum"),
        torch.nn.functional.softmax(x, dim=1),
        torch.nn.functional.linear(x, x),
        torch.nn.functional.gelu(x),
        torch.nn.functional.one_hot(y, 3),
        torch.nn.functional.pad(x, [1, 0]),
        torch.nn.functional.normalize(x),
        torch.nn.functional.layer_norm(x, [2]),
        torch.nn.functional.leaky_relu(x, 0.1),
        torch.nn.functional.dropout(x, 0.5, False),
        torch.nn.functional.embedding(y, x),
        torch.nn.functional.l1_loss(x, -x),
        torch.nn.functional.smooth_l1_loss(x, -x),
    )


def gradients():
    x = torch.ones(2).requires_grad_()
    y = (x * x).sum()
    y.backward()
    z = x.grad
    g = torch.autograd.grad([(x * 3).sum()], [x])
    return z, g, x.requires_grad, x.detach().requires_grad


def truth():
    return (
        torch.equal(torch.ones(2), torch.ones(2)),
        torch.allclose(torch.ones(2), torch.ones(2) * 1.1),
        bool(torch.ones(1)),
        not torch.zeros(1),
        1 if torch.ones(1) > 0 else 2,
        torch.ones(1).item() == 1,
    )


def rows():
    r: List[Tensor] = []
    for row in torch.eye(2):
        r.append(row)
    for i, x in enumerate([5, 6], 1):
        r.append(torch.tensor(i * x))
    return r


def gathering():
    x = torch.arange(6.0).view(2, 3)
    v, i = torch.max(x, dim=1)
    return (
        v,
        i,
        x.max(1).values,
        torch.cat([x, x], dim=1),
        x.gather(1, torch.tensor([[0], [2]])),
        x.index_select(1, torch.tensor([2])),
        torch.addmm(torch.ones(2), x, x.t()),
        x.scatter(1, torch.tensor([[0], [1]]), 9.0),
        x.clone().fill_(2),
        x.mul(2).add_(x, alpha=2),
        torch.div(x, 2, rounding_mode="floor"),
        x.type_as(i),
        x.eq(1),
        torch.einsum("ij->j", x) if False else x,
    )


def stores_convert():
    t = torch.zeros(2, dtype=torch.long)
    t[0] = 2.7
    t[1] = torch.tensor(3.9)
    u = torch.zeros(2, dtype=torch.float64)
    u[0] = 0.1
    return t, u, torch.tensor([0.1], dtype=torch.float64)


def conversions():
    w = torch.ones(2, 2)
    w.data.mul_(2)
    return (
        w,
        w.ndim,
        w.is_floating_point(),
        w.size()[0],
        w.shape[1:],
        list(w.shape),
        w.to(dtype=torch.float64),
        w.to(w.device),
        w.sum(dtype=torch.float64),
        torch.sum(input=w),
        w.float().mean(0),
    )


def main():
    return (
        attributes(),
        to_lists(),
        operators(),
        in_place_operators(),
        in_place_items(),
        indexing(),
        index_assignment(),
        reductions(),
        shapes(),
        functional(),
        gradients(),
        truth(),
        rows(),
        gathering(),
        stores_convert(),
        conversions(),
    )
