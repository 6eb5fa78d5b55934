import torch
from families import require
from torch import Tensor
from torch_adapter import forward_only, require_one_type


@forward_only
def allclose(
    a: Tensor, b: Tensor, *, rtol: float, atol: float, equal_nan: bool, slack: float
) -> Tensor:
    require(slack == 0, "PyTorch has no slack")
    require_one_type(a, b)
    return torch.tensor(torch.allclose(a, b, rtol, atol, bool(equal_nan)), device=a.device)
