def clip(x: Optional[int], low: Optional[int] = None, high: Optional[int] = None) -> int:
    if x is None:
        return 0
    if low is not None and x < low:
        return low
    if not (high is None or x <= high):
        return -1
    return x


def first_gap(rows: List[List[int]]) -> Tuple[int, int]:
    for i, row in enumerate(rows):
        j = 0
        while True:
            if j == len(row):
                break
            if row[j] == 0:
                return i, j
            j += 1
    return -1, -1


def describe(x: Union[int, str, List[int]]) -> str:
    if isinstance(x, int):
        return "int " + str(x + 1)
    elif isinstance(x, str):
        return "str " + x
    else:
        return "list " + str(len(x))


def total(x: Any) -> float:
    if isinstance(x, float):
        return x
    if isinstance(x, Tensor):
        return float(x.sum())
    return -1.0


def scaled(
    x,  # type: Tensor
    by,  # type: float
):
    # type: (...) -> Tensor
    return x * by


def main():
    seen: Dict[str, Optional[float]] = {"a": None, "b": 2.0}
    b = seen["b"]
    assert b is not None, "b is missing"
    for i in range(3):
        b = b * 2
    return (
        clip(None),
        clip(1, low=3),
        clip(9, 0, 5),
        clip(4, 0, 5),
        first_gap([[1], [2, 0]]),
        first_gap([[1]]),
        describe(1),
        describe("x"),
        describe([1, 2]),
        total(1.5),
        total(torch.ones(3)),
        total("a"),
        b,
        scaled(torch.ones(1), 2.0),
    )
