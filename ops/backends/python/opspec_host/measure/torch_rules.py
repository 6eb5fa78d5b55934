"""The rules of PyTorch's operators that move, choose, or work on each element."""

from typing import Any

import numpy as np
import torch

from .bounds import BOUNDS, FUNCTION, QUOTIENT, ROUNDED, Bound, bound_of, first
from .torch_shadows import is_float
from .torch_step import Step, array, rule

# Run in place, these cost no more than their updates do.
SCATTERS = (
    "index_put _index_put_impl _unsafe_index_put scatter index_copy index_fill masked_scatter"
)


@rule(
    """clone _to_copy copy cat stack flip roll rot90 repeat tril triu diag_embed index
    _unsafe_index index_select gather take masked_select embedding constant_pad_nd
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d im2col pixel_shuffle pixel_unshuffle channel_shuffle max_unpool2d
    max_unpool3d upsample_nearest1d upsample_nearest2d upsample_nearest3d
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d
    slice_scatter select_scatter diagonal_scatter as_strided_scatter slice_backward
    select_backward diagonal_backward masked_scatter masked_scatter_backward index_copy
    complex conj_physical _conj_physical neg amax amin aminmax nan_to_num copysign zero
    empty empty_like empty_strided empty_permuted new_empty new_empty_strided zeros zeros_like
    new_zeros ones ones_like new_ones eye""",
    reads=False,
)
@rule(
    """where masked_fill index_fill fill full full_like new_full scalar_tensor clamp clamp_min
    clamp_max hardtanh maximum minimum fmax fmin""",
    reads=False,
    has_numbers=True,
)
@rule(
    """floor ceil trunc frac fmod sign signbit isnan isinf isposinf isneginf logical_and
    logical_or logical_xor logical_not any all nonzero count_nonzero argmax argmin searchsorted
    bucketize isin histc equal allclose frexp heaviside""",
)
@rule("ne threshold hardshrink hardshrink_backward softshrink_backward", has_numbers=True)
def exact(step: Step) -> Any:
    return step.run()


def _tie_broken(step: Step, x: Any, *axes: int) -> Any:
    return torch.from_numpy(step.noise.tie_broken(array(x), axes)) if is_float(x) else x


@rule("relu", reads=False)
def _relu(step: Step) -> Any:
    """Its gradient looks at its result, so the side of the kink is chosen here."""
    x = step.args[0]
    if step.noise.is_backward and (x == 0).any():
        x = torch.where(x == 0, _tie_broken(step, x), x)
    return step.run(x)


@rule("threshold_backward")
def _relu_gradient(step: Step) -> Any:
    return step.run(step.unread[0])


@rule("abs", reads=False)
def _abs(step: Step) -> Any:
    return step.add(step.run(), FUNCTION) if step.args[0].is_complex() else step.run()


@rule("eq lt le gt ge sgn", has_numbers=True)
def _compare(step: Step) -> Any:
    """In autograd's own formulas, any subgradient is right."""
    node = torch._C._current_autograd_node()
    kind = node.name().partition("Backward")[0] if node else ""
    if step.op.name == "eq" and kind in ("Amax", "Amin", "Max", "Min"):
        x, extreme = sorted(step.args, key=torch.numel, reverse=True)
        shape = (1,) * (x.ndim - extreme.ndim) + tuple(extreme.shape)
        axes = [axis for axis, size in enumerate(shape) if size == 1]
        if x.numel() > extreme.numel():
            x = _tie_broken(step, x, *axes)
            return x == (x.amax if "ax" in kind else x.amin)(axes, keepdim=True)
    if step.args[0].is_complex():
        return step.add(step.run(), FUNCTION)
    if kind in ("Maximum", "Minimum", "Clamp", "ClampMin", "ClampMax", "Abs"):
        return step.run(_tie_broken(step, step.args[0]))
    return step.run()


@rule(
    """max min topk sort kthvalue median cummax cummin max_pool2d_with_indices
    max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d"""
)
def _choose(step: Step) -> Any:
    """The values are only picked. Their indices come from what a kernel may have stored."""
    picked, x = step.run(step.unread[0]), step.args[0]
    if not isinstance(picked, tuple):
        return picked
    is_open = step.op.name in ("topk", "sort", "kthvalue", "median") and not step["stable"]
    if is_open or (step.noise.is_backward and not step["stable"]):
        axes = range(x.ndim)[-3 if "3d" in step.op.name else -2 :]
        x = _tie_broken(step, x, *(axes if step["dim"] is None else [step["dim"]]))
    return picked if x is step.unread[0] else (picked[0], step.run(x)[1])


@rule(" ".join(BOUNDS), has_numbers=True)
def _elementwise(step: Step) -> Any:
    if step["rounding_mode"]:
        return _whole_quotient(step)
    if step["alpha"] not in (None, 1):
        scaled = step.args[step.op.name != "rsub"]
        units = 2 * (1 + step.noise.storing_units(step.dtype)) * abs(step["alpha"])
        return step.add(step.run(), Bound(3, scale=units, size=first), scaled)
    bound = bound_of(step.op.name, step.args[-1], on_integers=not any(map(is_float, step.args)))
    return step.add(step.run(), bound, step.args[0])


@rule("floor_divide", has_numbers=True)
def _whole_quotient(step: Step) -> Any:
    quotient = step.add(torch.div(*step.args[:2]), QUOTIENT._replace(keeps_whole=True))
    return quotient.trunc() if step["rounding_mode"] == "trunc" else quotient.floor()


@rule("round")
def _round(step: Step) -> Any:
    if not step["decimals"]:
        return step.run()
    factor = 10.0 ** step["decimals"]
    return step.add(step.add(step.args[0] * factor, ROUNDED).round() / factor, QUOTIENT)


@rule("arange linspace")
def _range(step: Step) -> Any:
    result = step.run()
    ends = (step["start"] or 0, step["end"] if step.op.name == "linspace" else 0)
    return step.add(result, Bound(2, 2 * float(max(map(abs, ends))), keeps_whole=True))


def _on_slope(r: Any, x: Any) -> Any:
    return abs(x) < 3.001


_ACTIVATIONS = {
    "leaky_relu": lambda step: Bound(2, keeps_whole=True),
    "_prelu_kernel": lambda step: ROUNDED,
    "softshrink": lambda step: Bound(1, scale=step["lambd"], size=lambda r, x: r != 0),
    "elu": lambda step: Bound(8, 16 * abs(step["alpha"] * step["scale"])),
    "celu": lambda step: Bound(8, 16 * abs(step["alpha"])),
    "softplus": lambda step: Bound(8, 16 / abs(step["beta"]), scale=16, size=first),
    "hardsigmoid": lambda step: Bound(0, scale=4, size=_on_slope),
    "hardswish": lambda step: Bound(2, scale=4, size=lambda r, x: x * _on_slope(r, x)),
    "polar": lambda step: Bound(12),
}


@rule(" ".join(_ACTIVATIONS))
def _activation(step: Step) -> Any:
    return step.add(step.run(), _ACTIVATIONS[step.op.name](step), step.args[0])


_SMOOTH_GRADIENT = Bound(32, scale=32, size=first)

# The slope of the tanh's argument multiplies the error of a tanh that is nearly 1.
_GELU_GRADIENT = Bound(32, scale=32, size=lambda r, dy, x: dy * (1 + np.minimum(x * x, 36) / 8))


@rule("sigmoid_backward tanh_backward silu_backward mish_backward softplus_backward gelu_backward")
def _smooth_gradient(step: Step) -> Any:
    bound = _GELU_GRADIENT if step["approximate"] == "tanh" else _SMOOTH_GRADIENT
    return step.add(step.run(), bound, *step.args[:2])


@rule(
    """hardtanh_backward leaky_relu_backward elu_backward hardsigmoid_backward hardswish_backward
    _prelu_kernel_backward""",
    has_numbers=True,
)
def _kinked_gradient(step: Step) -> Any:
    dy, x = step.args[:2]
    result = step.run(dy, _tie_broken(step, x))
    if isinstance(result, tuple):
        return tuple(step.add(part, ROUNDED) for part in result)
    is_curved = step.op.name in ("elu_backward", "hardswish_backward")
    return step.add(result, _SMOOTH_GRADIENT if is_curved else Bound(2, keeps_whole=True), dy)


@rule("_fft_r2c _fft_c2r _fft_c2c")
def _fourier(step: Step) -> Any:
    result = step.run()
    step.noise.add_to_transform(array(result), step.dtype, step.args[0].shape, step["dim"])
    return result
