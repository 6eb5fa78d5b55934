import torch
from families import Outputs, require
from torch import Tensor
from torch_adapter import differentiable, forward_only, require_one_type, split_rows, wide_type


@differentiable
def grouped_matmul(a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    require_one_type(a, b)
    require(a.ndim == 2 and b.ndim == 3 and offsets.ndim == 1, "PyTorch has no axes to check")
    require(len(offsets) == len(b) + 1 > 1 and offsets[0] == 0, "PyTorch has no offsets to check")
    return torch.cat([rows @ one for rows, one in zip(split_rows(a, offsets), b, strict=True)])


@forward_only
def moe_route(
    logits: Tensor, *, k: int, normalize: bool, outputs: Outputs
) -> tuple[Tensor, Tensor]:
    """As models do it: in f32 or better, whatever the types of the logits and the results."""
    require(logits.ndim == 2, "PyTorch takes any number of axes")
    weights, experts = logits.softmax(-1, dtype=wide_type(logits.dtype)).topk(k)
    if normalize:
        weights = weights / weights.sum(-1, keepdim=True)
    dtypes = [output.dtype for output in outputs if output]
    return weights.to(dtypes[0]), experts.to(dtypes[1])
