from typing import Any

import torch
from torch import Tensor
from torch_adapter import differentiable, require_one_type


def _sparse_tensor(a: Any) -> Tensor:
    if a.format == "csr":
        return torch.sparse_csr_tensor(a.rows, a.columns, a.values, a.shape)
    return torch.sparse_coo_tensor(torch.stack([a.rows, a.columns]), a.values, a.shape)


@differentiable
def sparse_matmul(a: Any, b: Tensor, *, adjoint_a: bool, adjoint_b: bool) -> Tensor:
    require_one_type(a.values, b)
    matrix = _sparse_tensor(a)
    return torch.mm(matrix.mH if adjoint_a else matrix, b.mH if adjoint_b else b)
