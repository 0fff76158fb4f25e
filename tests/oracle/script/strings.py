def printing():
    return (
        str(1.0),
        str(0.1),
        str(1e20),
        str(1e-7),
        str(100000.0),
        str(float("inf")),
        str(2.5),
        str(1e16),
        "{} {}".format([1.0, 2.5], (1, "a")),
        str({"a": 1}),
        str(None),
        str(True),
        str((1,)),
    )


def percent():
    return "%f %e %d %s %c %%" % (1.5, 2.5, 3, 1.5, 97), "%d" % 2.7, "%s" % [1]


def methods():
    s = "hello world"
    return (
        s.title(),
        s.capitalize(),
        s.count("l"),
        s.rfind("o"),
        s.index("w"),
        s.isalpha(),
        s.islower(),
        "12".isdigit(),
        s.lstrip("he"),
        s.rstrip("d"),
        s.ljust(13, "."),
        s.rjust(12),
        s.replace("l", "L", 2),
        s.find("o", 5),
        s[::-1],
        s[2:-2],
        [c for c in s],
        s.startswith("w", 6),
        "a\tb".expandtabs(4),
        s.rpartition("o"),
        "A".isupper(),
        "".join(["a", "b"]),
    )


def main():
    return printing(), percent(), methods()
