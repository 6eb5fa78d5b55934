import torch
from torch import Tensor
from torch_adapter import differentiable


@differentiable
def softmax(x: Tensor, *, axis: int) -> Tensor:
    return torch.softmax(x, axis)


@differentiable
def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    return torch.log_softmax(x, axis)
