def reductions():
    return (
        sum([1.5, 2.0]),
        sum([True, False]),
        any([0, 1]),
        all([1.0]),
        sorted(["b", "a"]),
        sorted([(2, 1), (1, 3)]),
        {i: i * i for i in range(3)},
        sum(x for x in [1, 2]),
    )


def unpacking():
    a, *b = (1, 2, 3)
    c, d = [1, 2]
    e = f = 3
    return a, b, c, d, e, f


def slices():
    t = (1, 2)
    i = 1
    return t[i], (1, 2, 3)[1:], [1, 2, 3][::-1], [1, 2, 3][-10:10], [1, 2, 3][2:1]


def tuple_loop():
    r = 0.0
    for x in (1, 2.5):
        r += x
    return r


def type_tests():
    return (
        isinstance(1, int),
        isinstance([1], list),
        isinstance((1,), tuple),
        isinstance(1.0, (int, float)),
        isinstance([1], List[int]),
        isinstance(torch.ones(1), Tensor),
        isinstance(1, str),
    )


def dict_methods():
    d = {"b": 1}
    d.update({"a": 2})
    return (
        d.popitem(),
        d.setdefault("c", 3),
        d.get("z"),
        d.items(),
        d.pop("q", 4),
        d.copy(),
        [k for k in d],
        dict(a=1),
        dict([("a", 1)]),
    )


def list_methods():
    xs = [3, 1, 2]
    xs.sort()
    ys = xs.copy()
    ys.sort(reverse=True)
    xs.remove(2)
    xs += [9]
    xs *= 2
    del xs[0]
    return xs, ys, xs.index(9), xs.count(1), xs.pop(0), 3 not in xs


def defaults_to_tensors():
    xs = []
    xs.append(torch.ones(1))
    d = {}
    d["a"] = torch.ones(1)
    return xs, d, torch.cat(xs + xs), torch.stack((xs[0], xs[0]), 1)


def refined_by_while():
    x: Optional[int] = None
    n = 0
    while x is None:
        n += 1
        if n > 2:
            x = n
    return x, n


def union():
    x: Union[int, str] = 3
    if isinstance(x, int):
        return x + 1
    else:
        return len(x)


def shared_rows():
    g = [[0] * 2] * 2
    g[0][0] = 1
    h = [[0 for _ in range(2)] for _ in range(2)]
    h[0][0] += 1
    return g, h


def length_is_read_once():
    xs = [1, 2]
    for x in xs:
        if len(xs) < 6:
            xs.append(x)
    return xs


def dict_order():
    d = {1: "a"}
    d[2] = "b"
    del d[1]
    d[1] = "c"
    e = {1.5: True}
    return d, e, list(d.items()), 2 in d, len(e)


def aliases():
    a = [1, 2]
    b = a
    b = b + [3]
    c = a
    c += [4]
    return a, b, a is c, a is not b


def main():
    return (
        reductions(),
        unpacking(),
        slices(),
        tuple_loop(),
        type_tests(),
        dict_methods(),
        list_methods(),
        defaults_to_tensors(),
        refined_by_while(),
        union(),
        shared_rows(),
        length_is_read_once(),
        dict_order(),
        aliases(),
    )
