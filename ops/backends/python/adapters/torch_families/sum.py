import torch
from families import require
from torch import Tensor
from torch_adapter import differentiable, require_one_type


@differentiable
def sum(x: list[Tensor]) -> Tensor:
    require(len(x) == 2, "PyTorch adds two tensors at a time")
    require_one_type(*x)
    return torch.add(x[0], x[1])
