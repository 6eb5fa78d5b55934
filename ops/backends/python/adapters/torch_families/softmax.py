import torch
from torch import Tensor
from torch_adapter import differentiable


@differentiable
def softmax(x: Tensor, *, axis: int) -> Tensor:
    return torch.softmax(x, axis)
