class Stack:
    def __init__(self, name: str, limit: int = 3):
        self.name = name
        self.items = torch.jit.annotate(List[int], [])
        self.limit = limit
        self.top = torch.jit.annotate(Optional[int], None)

    def push(self, x: int) -> bool:
        if len(self.items) >= self.limit:
            return False
        self.items.append(x)
        self.top = x
        return True

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, i: int) -> int:
        return self.items[i]

    def __contains__(self, x: int) -> bool:
        return x in self.items


class Money:
    def __init__(self, cents: int):
        self.cents = cents

    def __add__(self, other: "Money"):
        return Money(self.cents + other.cents)

    def __lt__(self, other: "Money") -> bool:
        return self.cents < other.cents

    def __eq__(self, other: "Money") -> bool:
        return self.cents == other.cents


def fill(stack: Stack, n: int) -> List[bool]:
    return [stack.push(i * i) for i in range(n)]


def main():
    stack = Stack("squares")
    alias = stack
    alias.limit += 1
    pushed = fill(stack, 5)
    purse = [Money(5), Money(2) + Money(7), Money(1)]
    purse.sort()
    return (
        pushed,
        len(stack),
        stack[-1],
        4 in stack,
        stack.top,
        [m.cents for m in purse],
        purse[0] == Money(1),
    )
