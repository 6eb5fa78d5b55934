import torch
from families import require
from torch import Tensor
from torch_adapter import forward_only


@forward_only
def arg_max(x: Tensor, *, axis: int, keepdims: bool, select_last_index: bool) -> Tensor:
    require(not select_last_index, "PyTorch gives the first index")
    return torch.argmax(x, axis, bool(keepdims))
