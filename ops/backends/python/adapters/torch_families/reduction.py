import torch
from families import require
from torch import Tensor
from torch_adapter import differentiable, forward_only

Axes = list[int] | None


def _dims(x: Tensor, axes: Axes, noop: bool) -> list[int]:
    require(axes or not noop, "PyTorch takes no axes to mean all of them")
    return list(axes or range(x.ndim))


@differentiable
def reduce_sum(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return torch.sum(x, _dims(x, axes, noop_with_empty_axes), bool(keepdims), dtype=x.dtype)


@differentiable
def reduce_mean(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return torch.mean(_floating(x), _dims(x, axes, noop_with_empty_axes), bool(keepdims))


def _floating(x: Tensor) -> Tensor:
    require(x.is_floating_point(), "PyTorch has this for floating-point types only")
    return x


def _filled_dims(x: Tensor, axes: Axes, noop: bool) -> list[int]:
    dims = _dims(x, axes, noop)
    is_filled = all(x.shape[dim] for dim in dims if -x.ndim <= dim < x.ndim)
    require(is_filled, "PyTorch has no extreme of an empty set")
    return dims


@differentiable
def reduce_max(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return torch.amax(x, _filled_dims(x, axes, noop_with_empty_axes), bool(keepdims))


@differentiable
def reduce_min(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return torch.amin(x, _filled_dims(x, axes, noop_with_empty_axes), bool(keepdims))


@differentiable
def reduce_prod(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    dims = _dims(x, axes, noop_with_empty_axes)
    if len(dims) == 1:
        return torch.prod(x, dims[0], bool(keepdims), dtype=x.dtype)
    require(not axes, "PyTorch multiplies along one axis or all")
    return torch.prod(x, dtype=x.dtype).reshape([1] * x.ndim if keepdims else [])


def _norm(x: Tensor, order: int, dims: list[int], keepdims: bool) -> Tensor:
    y: Tensor = torch.linalg.vector_norm(_floating(x), order, dims, bool(keepdims))
    return y


@differentiable
def reduce_l1(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return _norm(x, 1, _dims(x, axes, noop_with_empty_axes), keepdims)


@differentiable
def reduce_l2(x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Tensor:
    return _norm(x, 2, _dims(x, axes, noop_with_empty_axes), keepdims)


@differentiable
def reduce_log_sum_exp(
    x: Tensor, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool
) -> Tensor:
    dims = _dims(x, axes, noop_with_empty_axes)
    return torch.logsumexp(_floating(x), dims or [0], bool(keepdims))


@forward_only
def arg_max(x: Tensor, *, axis: int, keepdims: bool, select_last_index: bool) -> Tensor:
    require(not select_last_index, "PyTorch gives the first index")
    return torch.argmax(x, axis, bool(keepdims))


@forward_only
def arg_min(x: Tensor, *, axis: int, keepdims: bool, select_last_index: bool) -> Tensor:
    require(not select_last_index, "PyTorch gives the first index")
    return torch.argmin(x, axis, bool(keepdims))


@differentiable
def cum_sum(x: Tensor, *, axis: int, exclusive: bool, reverse: bool) -> Tensor:
    require(not exclusive and not reverse, "PyTorch has only the inclusive sum from the front")
    return torch.cumsum(x, axis, dtype=x.dtype)


@differentiable
def top_k(x: Tensor, *, k: int, axis: int, largest: bool, sorted: bool) -> tuple[Tensor, Tensor]:
    y, indices = torch.topk(x, k, axis, bool(largest), bool(sorted))
    return y, indices
