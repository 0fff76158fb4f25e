def main():
    a = torch.arange(6.0).view(2, 3)
    b = torch.arange(12.0).view(3, 4)
    return (
        torch.einsum("ij,jk->ik", a, b),
        torch.einsum("ij->ji", a),
        torch.einsum("ij,ij", [a, a]),
        torch.sqrt(4.0),
        torch.floor(2.5),
        torch.zeros(torch.tensor(2)),
    )
