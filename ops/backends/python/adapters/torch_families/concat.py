import torch
from torch import Tensor
from torch_adapter import differentiable, require_one_type


@differentiable
def concat(x: list[Tensor], *, axis: int) -> Tensor:
    require_one_type(*x)
    return torch.cat(x, axis)
