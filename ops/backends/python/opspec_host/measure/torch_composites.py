"""Softmax and the norms as the steps that kernels take. Those add their own errors.

Any other composite step is taken apart by PyTorch's own definition of it.
"""

import math
from typing import Any

import numpy as np
import torch

from .bounds import Bound, first
from .torch_step import Step, array, rule

# Welford's method loses this in a variance, since its running mean is rounded.
_ONE_PASS = Bound(0, scale=4, size=lambda variance, mean: mean * np.sqrt(abs(variance)))


def _stored(step: Step, x: Any, dtype: str) -> Any:
    return torch.from_numpy(step.noise.stored(array(x), dtype)) if dtype else x


def _statistic(step: Step, x: Any) -> Any:
    """It may be narrow only in a kernel that declares narrow intermediates."""
    return _stored(step, x, step.noise.stored_type(""))


@rule("_softmax _safe_softmax", is_composite=True)
def _softmax(step: Step) -> Any:
    x, dim = step.args[:2]
    peak = x.amax(dim, keepdim=True)
    powers = (x - peak).exp()
    total = powers.sum(dim, keepdim=True)
    if step.noise.is_backward and x.numel() in step.noise.products:
        # An attention kernel has the weights from a stored lse, so that they do not add up to 1.
        total = step.add(total, Bound(0, slope=2, size=first), peak)
    y = powers / total
    return y.masked_fill(peak == -math.inf, 0) if step.op.name == "_safe_softmax" else y


@rule("_log_softmax", is_composite=True)
def _log_softmax(step: Step) -> Any:
    x, dim = step.args[:2]
    peak = x.amax(dim, keepdim=True)
    logarithm = (x - peak).exp().sum(dim, keepdim=True).log()
    # PyTorch keeps the sum and its logarithm in the narrow type.
    narrow = step.noise.storing_units(step.dtype)
    return x - (peak + step.add(logarithm, Bound(narrow, narrow + 16)))


@rule("_softmax_backward_data", is_composite=True)
def _softmax_gradient(step: Step) -> Any:
    dy, y, dim = step.args[:3]
    shares = dy * y
    total = shares.sum(dim, keepdim=True)
    if dy.numel() in step.noise.products:
        # An attention kernel has this sum from its stored output, with errors that dy lacks.
        units = 4 + 2 * step.noise.adding_units(dy.numel()) + step.noise.storing_units(step.dtype)
        size = ((dy * dy).mean(dim, keepdim=True) * (y * y).sum(dim, keepdim=True)).sqrt()
        step.add(total, Bound(units, scale=2 * units, size=first), size)
    return shares - y * total


@rule("_log_softmax_backward_data", is_composite=True)
def _log_softmax_gradient(step: Step) -> Any:
    dy, y, dim = step.args[:3]
    # A cross-entropy kernel may store its gradient going forward, and later scale it by dy.
    units = step.noise.storing_units(step.dtype)
    dx = dy - y.exp() * dy.sum(dim, keepdim=True)
    return step.add(dx, Bound(units)) if units else dx


def _moments(step: Step, x: Any, dims: Any) -> tuple[Any, Any, Any]:
    """The mean, the deviations from it, and their mean square."""
    mean = x.mean(dims, keepdim=True)
    deviations = sizes = x - _statistic(step, mean)
    if step.noise.run % 2:  # equal values have no variance, whatever errors their deviations have
        axes = None if dims is None else tuple(np.atleast_1d(dims))
        sizes = torch.from_numpy(np.asarray(array(x) - array(x).mean(axes, keepdims=True)))
    sizes = sizes.abs() if x.is_complex() else sizes
    variance = step.add((sizes * sizes).mean(dims, keepdim=True), _ONE_PASS, mean)
    return mean, deviations, variance.abs()


@rule("var std var_mean std_mean", is_composite=True)
def _variance(step: Step) -> Any:
    x, dims = step.args[0], step["dim"] or None
    mean, _, spread = _moments(step, x, dims)
    count = x.numel() // mean.numel()
    freedom = count - (1 if step["correction"] is None else step["correction"])
    spread = spread * (count / freedom if freedom > 0 else math.inf)
    spread = spread.sqrt() if step.op.name.startswith("std") else spread
    if not step["keepdim"]:
        spread, mean = (t.squeeze(dims) if dims else t.squeeze() for t in (spread, mean))
    return (spread, mean) if step.op.name.endswith("mean") else spread


def _affine(y: Any, step: Step, *shape: int) -> Any:
    weight, bias = step["weight"], step["bias"]
    y = y if weight is None else y * weight.reshape(shape)
    return y if bias is None else y + bias.reshape(shape)


def _weighted(dy: Any, step: Step, *shape: int) -> Any:
    return dy if step["weight"] is None else dy * step["weight"].reshape(shape)


def _input_gradient(dy: Any, x: Any, mean: Any, rstd: Any, dims: Any) -> Any:
    """With its sums taken apart, which is the less accurate of the usual ways."""
    dy_mean = dy.mean(dims, keepdim=True)
    slope = ((dy * x).mean(dims, keepdim=True) - mean * dy_mean) * rstd * rstd * rstd
    return dy * rstd - slope * x + (slope * mean - dy_mean * rstd)


def _wanted(step: Step, *gradients: Any) -> tuple[Any, ...]:
    pairs = zip(step["output_mask"], gradients, strict=True)
    return tuple(make() if is_wanted else None for is_wanted, make in pairs)


@rule("native_layer_norm", is_composite=True)
def _layer_norm(step: Step) -> Any:
    x, shape = step.args[:2]
    mean, deviations, variance = _moments(step, x, list(range(-len(shape), 0)))
    rstd = _statistic(step, (variance + step["eps"]).rsqrt())
    y = deviations * rstd
    if step["weight"] is not None:  # most models round here
        y = _stored(step, y, step.noise.stored_type(step.dtype))
    return _affine(y, step, *shape), mean, rstd


@rule("native_layer_norm_backward", is_composite=True)
def _layer_norm_gradients(step: Step) -> Any:
    shape, size = step["normalized_shape"], math.prod(step["normalized_shape"])
    dy, x = (tensor.reshape(-1, size) for tensor in step.args[:2])
    mean, rstd = step["mean"].reshape(-1, 1), step["rstd"].reshape(-1, 1)
    return _wanted(
        step,
        lambda: _input_gradient(_weighted(dy, step, -1), x, mean, rstd, 1).reshape(
            step["input"].shape
        ),
        lambda: (dy * (x * rstd - mean * rstd)).sum(0).reshape(shape),
        lambda: dy.sum(0).reshape(shape),
    )


def _grouped(step: Step, x: Any) -> Any:
    return x.reshape(step["N"], step["group"], -1, step["HxW"])


@rule("native_group_norm", is_composite=True)
def _group_norm(step: Step) -> Any:
    x, groups = step["input"], step["group"]
    mean, deviations, variance = _moments(step, _grouped(step, x), (2, 3))
    rstd = _statistic(step, (variance + step["eps"]).rsqrt())
    y = _affine(deviations * rstd, step, groups, -1, 1)
    return y.reshape(x.shape), mean.reshape(-1, groups), rstd.reshape(-1, groups)


@rule("native_group_norm_backward", is_composite=True)
def _group_norm_gradients(step: Step) -> Any:
    dy, x = (_grouped(step, tensor) for tensor in step.args[:2])
    mean, rstd = step["mean"][..., None, None], step["rstd"][..., None, None]
    totals = dy.sum(3, keepdim=True)
    return _wanted(
        step,
        lambda: _input_gradient(
            _weighted(dy, step, step["group"], -1, 1), x, mean, rstd, (2, 3)
        ).reshape(step["input"].shape),
        lambda: (((dy * x).sum(3, keepdim=True) - mean * totals) * rstd).sum(0).reshape(-1),
        lambda: totals.sum(0).reshape(-1),
    )


def _by_channel(x: Any) -> Any:
    return x.reshape(*x.shape[:2], -1)


@rule("native_batch_norm", is_composite=True)
def _batch_norm(step: Step) -> Any:
    x, shape = _by_channel(step["input"]), step["input"].shape
    if not step["training"]:
        rstd = (step["running_var"][:, None] + step["eps"]).rsqrt()
        y = _affine(x * rstd - step["running_mean"][:, None] * rstd, step, -1, 1)
        return y.reshape(shape), x.new_zeros(0), x.new_zeros(0)
    mean, deviations, variance = _moments(step, x, (0, 2))
    count, share = x.numel() // x.shape[1], step["momentum"]
    latest = (mean, variance * (count / (count - 1) if count > 1 else math.nan))
    for running, old, new in zip(step.unread[3:5], step.args[3:5], latest, strict=True):
        if running is not None:
            terms = (old * (1 - share), new.reshape(-1) * share)
            units = 4 * step.noise.storing_units("")  # of the term, its factors and their sum
            running.copy_(torch.add(*(step.add(term, Bound(units)) for term in terms)))
    rstd = _statistic(step, (variance + step["eps"]).rsqrt())
    y = _affine(deviations * rstd, step, -1, 1)
    return y.reshape(shape), mean.reshape(-1), rstd.reshape(-1)


@rule("native_batch_norm_backward", is_composite=True)
def _batch_norm_gradients(step: Step) -> Any:
    dy, x = map(_by_channel, step.args[:2])
    if step["train"]:
        mean, rstd = step["save_mean"], step["save_invstd"]
    else:
        mean, rstd = step["running_mean"], torch.rsqrt(step["running_var"] + step["eps"])

    def dx() -> Any:
        weighted = _weighted(dy, step, -1, 1)
        if not step["train"]:
            return weighted * rstd[:, None]
        return _input_gradient(weighted, x, mean[:, None], rstd[:, None], (0, 2))

    return _wanted(
        step,
        lambda: dx().reshape(step["input"].shape),
        lambda: ((dy * x).sum((0, 2)) - mean * dy.sum((0, 2))) * rstd,
        lambda: dy.sum((0, 2)),
    )
