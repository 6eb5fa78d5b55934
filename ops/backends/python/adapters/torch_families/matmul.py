from typing import Any

import torch
from families import require
from torch import Tensor
from torch_adapter import differentiable, require_one_type


@differentiable
def matmul(a: Tensor, b: Tensor) -> Tensor:
    require_one_type(a, b)
    return torch.matmul(a, b)


@differentiable
def gemm(a: Tensor, b: Tensor, c: Tensor | None = None, **attrs: Any) -> Tensor:
    require_one_type(a, b, c)
    left, right = a.t() if attrs["transA"] else a, b.t() if attrs["transB"] else b
    alpha, beta = attrs["alpha"], 0 if c is None else attrs["beta"]
    if c is None and alpha == 1:
        return torch.mm(left, right)
    require(a.is_floating_point() or alpha % 1 == beta % 1 == 0, "PyTorch would cut a factor")
    return torch.addmm(a.new_zeros(()) if c is None else c, left, right, beta=beta, alpha=alpha)


@differentiable
def einsum(x: list[Tensor], *, equation: str) -> Tensor:
    require_one_type(*x)
    return torch.einsum(equation, *x).clone(memory_format=torch.contiguous_format)
