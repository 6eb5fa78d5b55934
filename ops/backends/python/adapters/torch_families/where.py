import torch
from torch import Tensor
from torch_adapter import differentiable, require_one_type


@differentiable
def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    require_one_type(a, b)
    return torch.where(condition, a, b)
