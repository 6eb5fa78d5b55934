import torch
from torch import Tensor
from torch_adapter import differentiable, require_one_type


@differentiable
def matmul(a: Tensor, b: Tensor) -> Tensor:
    require_one_type(a, b)
    return torch.matmul(a, b)
