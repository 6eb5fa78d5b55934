"""The rules of PyTorch's operators that add up terms.

Each is linear in every operand, so it gives the sizes of its own sums when run on their squares or
magnitudes.
"""

import math
from typing import Any

import torch

from .bounds import Bound, first
from .torch_shadows import is_float
from .torch_step import Step, array, each, rule


def _sizes(step: Step) -> Any:
    factors = {
        name: abs(step[name]) ** step.noise.power for name in step.kwargs.keys() & {"alpha", "beta"}
    }
    return step.run(*each(step.noise.magnitudes, step.args), **factors)


def _add(step: Step, result: Any, sizes: Any, terms: Any, **traits: Any) -> Any:
    if is_float(result):
        step.noise.add_to_sums(array(result), step.dtype, array(sizes), array(terms), **traits)
    return result


@rule("sum nansum mean trace")
def _reduce(step: Step) -> Any:
    x, result = step.args[0], step.run()
    if not is_float(x) or not is_float(result):
        return step.add(result, Bound(2, keeps_whole=True))
    terms = min(x.shape) if step.op.name == "trace" else x.numel() // max(result.numel(), 1)
    if step.op.name == "mean":
        return _add(step, result, _sizes(step), terms, divisor=terms)
    return _add(step, result, _sizes(step), terms) if terms > 1 else result


def _positions(step: Step) -> Any:
    x = step.args[0]
    return torch.ones_like(x, dtype=torch.float64).cumsum(step["dim"])


@rule("cumsum")
def _running_sum(step: Step) -> Any:
    result = step.run()
    if not is_float(step.args[0]) or not result.ndim:
        return result
    return _add(step, result, _sizes(step), _positions(step))


@rule("logcumsumexp _logcumsumexp")
def _running_logarithm(step: Step) -> Any:
    """Each term so far may have cost a logaddexp."""
    counts = _positions(step) ** (1 / step.noise.power)
    return step.add(step.run(), Bound(0, slope=2, scale=8, size=first), counts)


@rule("prod cumprod")
def _product(step: Step) -> Any:
    x, result = step.args[0], step.run()
    if step.op.name == "prod":
        return step.add(result, Bound(x.numel() // max(result.numel(), 1)))
    return step.add(result, Bound(0, slope=1, size=first), _positions(step))


def _store_before(step: Step, result: Any, addend: Any) -> None:
    """Some libraries store a product, and then add its bias."""
    stored = step.noise.stored_type(step.dtype)
    if stored and addend is not None and not step.within:
        product = (result - addend).nan_to_num_(0, 0, 0)
        result += torch.from_numpy(step.noise.stored(array(product), stored)) - product


@rule("mm bmm mv dot vdot addmm addmv baddbmm addbmm")
def _matrix_product(step: Step) -> Any:
    has_addend = "beta" in step.op.places
    left, result = step.args[has_addend], step.run()
    terms = left.shape[-1] * (len(left) if step.op.name == "addbmm" else 1) + has_addend
    terms += 3 * (has_addend and (step["alpha"], step["beta"]) != (1, 1))
    _add(step, result, _sizes(step), terms, is_product=True)
    _store_before(step, result, step.args[0] * step["beta"] if has_addend else None)
    return result


def _taps(step: Step, scatters: bool) -> int:
    """How many of a filter's taps can meet in one result."""
    sizes = step["weight"].shape[2:]
    if not scatters or any(spacing > 1 for spacing in step["dilation"]):
        return math.prod(sizes)
    strides = step["stride"] * len(sizes)
    return math.prod(-(-size // stride) for size, stride in zip(sizes, strides, strict=False))


@rule("convolution")
def _convolution(step: Step) -> Any:
    result, bias = step.run(), step["bias"]
    terms = step["input"].shape[1] // step["groups"] * _taps(step, step["transposed"])
    _add(step, result, _sizes(step), terms + (bias is not None), is_product=True)
    _store_before(step, result, None if bias is None else bias.view(-1, *[1] * (result.ndim - 2)))
    return result


@rule("convolution_backward")
def _convolution_gradients(step: Step) -> Any:
    dy, x, is_transposed = step["grad_output"], step["input"], step["transposed"]
    terms = (
        dy.shape[1] // step["groups"] * _taps(step, not is_transposed),
        (x if is_transposed else dy)[:, 0].numel(),
        dy[:, 0].numel(),
    )
    parts = zip(step.run(), _sizes(step), terms, strict=True)
    return tuple(_add(step, *part, is_product=True) for part in parts)


def accumulates(step: Step) -> bool:
    return bool(step["accumulate"] or step["reduce"])


@rule("index_put _index_put_impl _unsafe_index_put scatter put")
def _scatter(step: Step) -> Any:
    return _collect(step) if accumulates(step) else step.run(*step.unread)


@rule(
    """index_add scatter_add scatter_reduce index_reduce embedding_dense_backward bincount col2im
    unfold_backward max_pool2d_with_indices_backward max_pool3d_with_indices_backward
    adaptive_max_pool2d_backward adaptive_max_pool3d_backward reflection_pad1d_backward
    reflection_pad2d_backward reflection_pad3d_backward replication_pad1d_backward
    replication_pad2d_backward replication_pad3d_backward upsample_nearest1d_backward
    upsample_nearest2d_backward upsample_nearest3d_backward _upsample_nearest_exact1d_backward
    _upsample_nearest_exact2d_backward _upsample_nearest_exact3d_backward"""
)
def _collect(step: Step) -> Any:
    """Each result has its own number of terms, which PyTorch adds up in the result's type."""
    if step["reduce"] in ("amax", "amin"):
        return step.run(*step.unread)
    if step["reduce"] not in (None, "sum", "add") or step["scale_grad_by_freq"]:
        raise step.refuse()
    result, sizes = step.run(), _sizes(step)
    ones = each(lambda x: (x != 0).to(torch.float64), step.args)
    counts = step.run(*ones, **{"alpha": 2} if "alpha" in step.kwargs else {})
    units = step.noise.storing_units(step.dtype)
    if units and not step.within:
        roundings = (counts - 2).clamp_min(0)
        reach = sizes ** (1 / step.noise.power) + result.abs()
        size = roundings ** (1 / step.noise.power) * reach / 2
        step.add(result, Bound(0, scale=units, size=first), size)
    return _add(step, result, sizes, counts)


def _pooled_sizes(step: Step, x: Any, y: Any) -> list[tuple[int, int]]:
    rank = 3 if "3d" in step.op.name else 2
    return list(zip(x.shape[-rank:], y.shape[-rank:], strict=True))


@rule("avg_pool2d avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d")
def _average(step: Step) -> Any:
    result = step.run()
    pairs = _pooled_sizes(step, step.args[0], result)
    window = step["kernel_size"] or [-(-size // max(count, 1)) for size, count in pairs]
    terms = math.prod((window * len(pairs))[: len(pairs)])
    return _add(step, result, _sizes(step), terms, divisor=abs(step["divisor_override"] or terms))


@rule(
    """avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward
    _adaptive_avg_pool3d_backward"""
)
def _average_gradient(step: Step) -> Any:
    dy, x = step.args[:2]
    pairs = _pooled_sizes(step, x, dy)
    if step["kernel_size"]:
        windows, strides = step["kernel_size"] * 3, (step["stride"] or step["kernel_size"]) * 3
        terms = math.prod(-(-windows[i] // strides[i]) for i in range(len(pairs)))
    else:
        terms = math.prod(-(-count // size) + bool(size % max(count, 1)) for size, count in pairs)
    return step.add(step.run(), Bound(0, scale=terms + 2, size=first), step.run(dy.abs()))
