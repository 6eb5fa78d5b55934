import torch
from families import Outputs, require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable


def _named(results: tuple[Tensor, ...], outputs: Outputs) -> tuple[Tensor, ...]:
    return tuple(result for result, output in zip(results, outputs, strict=False) if output)


def _require_usual_stash(x: Tensor, stash_type: str | None) -> None:
    usual = "f64" if x.dtype == torch.float64 else "f32"
    require(stash_type in (None, usual), f"it computes in {usual}")


def _last_axes(x: Tensor, axis: int, *parameters: Tensor | None) -> torch.Size:
    require(-x.ndim <= axis < x.ndim, "it takes a shape, not an axis")
    shape = x.shape[axis:]
    require(all(one is None or one.shape == shape for one in parameters), "it does not broadcast")
    return shape


def _require_matching_types(x: Tensor, *parameters: Tensor | None) -> None:
    dtypes = {one.dtype for one in parameters if one is not None}
    allowed = [{x.dtype}, {torch.float32}] if x.element_size() == 2 else [{x.dtype}]
    require(dtypes in allowed, "the parameters must have the type of x, or be f32 for a narrow one")


@differentiable
def layer_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: str | None,
    outputs: Outputs,
) -> tuple[Tensor, ...]:
    _require_usual_stash(x, stash_type)
    _require_matching_types(x, scale, bias)
    shape = _last_axes(x, axis, scale, bias)
    return _named(torch.native_layer_norm(x, shape, scale, bias, epsilon), outputs)


@differentiable
def rms_norm(
    x: Tensor, scale: Tensor, *, axis: int, epsilon: float, stash_type: str | None
) -> Tensor:
    _require_usual_stash(x, stash_type)
    _require_matching_types(x, scale)
    return torch.rms_norm(x, _last_axes(x, axis, scale), scale, epsilon)


@differentiable
def group_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    num_groups: int,
    epsilon: float,
    stash_type: str | None,
) -> Tensor:
    _require_usual_stash(x, stash_type)
    _require_matching_types(x, scale, bias)
    return torch.group_norm(x, num_groups, scale, bias, epsilon)


@differentiable
def instance_norm(
    x: Tensor, scale: Tensor, bias: Tensor | None = None, *, epsilon: float
) -> Tensor:
    _require_matching_types(x, scale, bias)
    return torch.instance_norm(x, scale, bias, None, None, True, 0, epsilon, True)


@differentiable
def batch_norm(
    x: Tensor,
    scale: Tensor,
    mean: Tensor,
    var: Tensor,
    bias: Tensor | None = None,
    *,
    epsilon: float,
    momentum: float,
    training_mode: bool,
    outputs: Outputs,
) -> tuple[Tensor, ...]:
    _require_matching_types(x, scale, bias, mean, var)
    require(x.ndim != 1, "it needs an axis of channels")
    wants_var = any(output and output.name == "running_var" for output in outputs)
    require(not (training_mode and wants_var), "its running variance is divided by n - 1")
    if training_mode:
        mean, var = mean.clone(), var.clone()  # it updates them in place
    y = torch.batch_norm(
        x, scale, bias, mean, var, bool(training_mode), 1 - momentum, epsilon, True
    )
    return _named((y, mean, var), outputs)


@differentiable
def lrn(x: Tensor, *, size: int, alpha: float, beta: float, bias: float) -> Tensor:
    require(x.ndim != 2, "it needs 3 or more axes")
    require(size % 2 == 1 or size < 1, "its even windows reach further back than ahead")
    return functional.local_response_norm(x, size, alpha, beta, bias)
