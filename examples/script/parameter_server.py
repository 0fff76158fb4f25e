# A parameter server: worker0 keeps a linear model, and every other worker trains it on its own data.
#
#   weft script examples/script/parameter_server.py --workers 3

from typing import List

import torch
import torch.distributed.autograd as dist_autograd
import torch.distributed.rpc as rpc
from torch import Tensor
from torch.distributed.optim import DistributedOptimizer
from torch.distributed.rpc import RRef

STEPS = 200


class Model:
    def __init__(self, inputs: int):
        self.weight = torch.zeros(inputs).requires_grad_()
        self.bias = torch.zeros(1).requires_grad_()

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias

    def parameters(self) -> List[RRef[Tensor]]:
        return [RRef(self.weight), RRef(self.bias)]


def train(model: RRef[Model]) -> float:
    optimizer = DistributedOptimizer(torch.optim.SGD, model.rpc_sync().parameters(), lr=0.05)
    last_loss = 0.0
    for _ in range(STEPS):
        x = torch.randn(32, 3)
        y = x @ torch.tensor([2.0, -1.0, 0.5]) + 3
        with dist_autograd.context() as context_id:
            loss = torch.nn.functional.mse_loss(model.rpc_sync().forward(x), y)
            dist_autograd.backward(context_id, [loss])
            optimizer.step(context_id)
            last_loss = float(loss)
    return last_loss


def main() -> str:
    model = RRef(Model(3))
    workers = rpc.get_worker_infos()
    trainers = workers[1:] if len(workers) > 1 else workers
    losses = [rpc.rpc_async(trainer, train, (model,)) for trainer in trainers]
    for trainer, loss in zip(trainers, losses):
        print(f"{trainer.name} ended with a loss of {loss.wait():.6f}")

    w, b = model.local_value().weight, model.local_value().bias
    return f"y = {w[0]:.2f} x0 {w[1]:+.2f} x1 {w[2]:+.2f} x2 {b:+.2f}"
