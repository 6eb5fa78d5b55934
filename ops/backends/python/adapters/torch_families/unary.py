import torch
from families import require
from torch import Tensor
from torch_adapter import differentiable


@differentiable
def identity(x: Tensor, *, out: Tensor | None) -> Tensor:
    if out is None:
        return torch.clone(x)
    require(out.dtype == x.dtype or out.is_floating_point(), "PyTorch truncates and wraps integers")
    return out.copy_(x)


@differentiable
def relu(x: Tensor) -> Tensor:
    return torch.relu(x)
