def division_and_powers():
    return (
        2**3,
        2**-1,
        2.0**2,
        round(2.5),
        round(3.5),
        round(3),
        7 // 2.0,
        7 % 2.0,
        divmod(7, -2),
        divmod(7.5, 2.0),
        1 / 0,
        -(2**2),
        -7.5 // 2,
        5 % -2.0,
        pow(2, 3),
    )


def conversions():
    return (
        float("1e3"),
        int(True),
        float(True),
        bool("a"),
        len("héllo"),
        ord("a"),
        chr(97),
        hex(255),
        oct(8),
        bin(-5),
        int("-12"),
    )


def items_of_tensors():
    x = torch.arange(3).sum().item()
    return (
        x + 1,
        x * 2.0,
        x > 1,
        x / 2,
        x // 2,
        x % 2,
        x**2,
        -x,
        float(x),
        int(x),
        abs(x),
        max(x, 1),
    )


def float_accumulates_items():
    x = 0.0
    for i in range(2):
        x += torch.ones(2).sum().item()
    return x


def float_accumulates_tensors():
    x = 0.0
    for i in range(2):
        x += torch.ones(2).sum()
    return x


def rebinding():
    x = 1
    x = 2.0
    return x


def branches_unify():
    x = 1
    if x > 0:
        y = 2
    else:
        y = None
    return y


def loop_variable():
    i = 7
    for i in range(3):
        y = i
    return i


def extremes():
    return (
        9223372036854775807 + 1,
        -9223372036854775807 // 2,
        7 / 2,
        1e308 * 10,
        int(3.99),
        -7 % 3,
        5 - 2.0,
        2 == 2.0,
    )


def main():
    return (
        division_and_powers(),
        conversions(),
        items_of_tensors(),
        float_accumulates_items(),
        float_accumulates_tensors(),
        rebinding(),
        branches_unify(),
        loop_variable(),
        extremes(),
    )
