import torch
from torch import Tensor
from torch_adapter import differentiable


@differentiable
def identity(x: Tensor) -> Tensor:
    return torch.clone(x)


@differentiable
def relu(x: Tensor) -> Tensor:
    return torch.relu(x)
