"""PyTorch has no scans, so these take one step at a time, in f32 or better."""

import itertools

import torch
from families import require
from torch import Tensor
from torch.nn import functional
from torch_adapter import forward_only, wide_type


def _require_shape(x: Tensor | None, *shape: int) -> None:
    require(x is None or x.shape == shape, "PyTorch would broadcast the inputs")


def _delta_steps(steps: list[Tensor], state: Tensor, y: Tensor) -> Tensor:
    """Writes `y`, and gives the last state."""
    for t in range(y.shape[1]):
        q, k, v, g, beta = (x[:, t, :, None] for x in steps)
        state = state * g.exp()[..., None]
        state = state + k.mT * (beta[..., None] * (v - k @ state))
        y[:, t] = (q @ state).squeeze(2)
    return state


@forward_only
def gated_delta_rule(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    initial_state: Tensor | None = None,
    cu_seqlens: Tensor | None = None,
    *,
    scale: float | None,
    use_qk_l2norm_in_kernel: bool,
) -> tuple[Tensor, Tensor]:
    require(q.ndim == v.ndim == 4 and q.shape[2] > 0, "PyTorch has no axes to check")
    batch, length, heads, width = v.shape
    _require_shape(q, batch, length, *k.shape[2:])
    for x in (g, beta):
        _require_shape(x, batch, length, heads)
    ends = [0, length] if cu_seqlens is None else cu_seqlens.tolist()
    are_valid = len(ends) > 1 and ends == sorted(ends) and (ends[0], ends[-1]) == (0, length)
    require(are_valid and (cu_seqlens is None or batch == 1), "PyTorch has no offsets to check")
    shape = (batch * (len(ends) - 1), heads, k.shape[3], width)
    _require_shape(initial_state, *shape)

    wide = wide_type(v.dtype)
    q, k = (x.to(wide).repeat_interleave(heads // x.shape[2], 2) for x in (q, k))
    if use_qk_l2norm_in_kernel:
        q, k = (x * torch.rsqrt(x.square().sum(-1, keepdim=True) + 1e-6) for x in (q, k))
    q = q * (k.shape[3] ** -0.5 if scale is None else scale)
    steps = [q, k, v.to(wide), g.to(wide), beta.to(wide)]
    states = q.new_zeros(shape) if initial_state is None else initial_state.to(wide)
    y = v.new_empty(v.shape)
    finals = [
        _delta_steps([x[:, a:b] for x in steps], states[i * batch : (i + 1) * batch], y[:, a:b])
        for i, (a, b) in enumerate(itertools.pairwise(ends))
    ]
    return y, torch.cat(finals)


def _by_channel(x: Tensor, u: Tensor, states: int) -> Tensor:
    """B or C as a view of [batch, groups, channels of a group, N, L]."""
    batch, channels, length = u.shape
    if x.ndim == 2:
        _require_shape(x, channels, states)
        return x[None, :, None, :, None].expand(batch, -1, 1, -1, length)
    x = x[:, None] if x.ndim == 3 else x
    require(x.ndim == 4 and x.shape[1] and channels % x.shape[1] == 0, "PyTorch has no groups")
    _require_shape(x, batch, x.shape[1], states, length)
    return x[:, :, None].expand(-1, -1, channels // x.shape[1], -1, -1)


@forward_only
def selective_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None = None,
    z: Tensor | None = None,
    delta_bias: Tensor | None = None,
    initial_state: Tensor | None = None,
    *,
    delta_softplus: bool,
) -> tuple[Tensor, Tensor]:
    require(u.ndim == 3 and A.ndim == 2, "PyTorch has no axes to check")
    shape = (*u.shape[:2], A.shape[1])
    for x, wanted in (A, shape[1:]), (delta, u.shape), (z, u.shape), (initial_state, shape):
        _require_shape(x, *wanted)
    for x in (D, delta_bias):
        _require_shape(x, shape[1])

    dtype, wide = u.dtype, wide_type(u.dtype)
    u, delta, A = u.to(wide), delta.to(wide), A.to(wide)
    B, C = (_by_channel(x.to(wide), u, shape[2]) for x in (B, C))
    if delta_bias is not None:
        delta = delta + delta_bias.to(wide)[:, None]
    if delta_softplus:
        delta = functional.softplus(delta, threshold=40)  # at 20, f64 can tell it from x
    state = u.new_zeros(shape) if initial_state is None else initial_state.to(wide, copy=True)
    y = u.new_empty(u.shape)
    for t in range(u.shape[2]):
        step = delta[..., t, None]
        state = (step * A).exp() * state + step * u[..., t, None] * B[..., t].flatten(1, 2)
        y[..., t] = (state * C[..., t].flatten(1, 2)).sum(-1)
    if D is not None:
        y = y + D.to(wide)[:, None] * u
    if z is not None:
        y = y * functional.silu(z.to(wide))
    return y.to(dtype), state
