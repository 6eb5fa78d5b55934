"""scaled_dot_product_attention as fused kernels compute it: in f32, but for the weights and their
gradients, which go into products in the narrow type. PyTorch's own choice of kernel would make
the allowance depend on the operands' shapes."""

import math
from typing import Any

import torch


def _widen(x: Any) -> Any:
    return x.float() if x.dtype.itemsize < 4 else x


def _scores(q: Any, k: Any, mask: Any, scale: float) -> Any:
    scores = _widen(q) * scale @ _widen(k).mT
    if mask is None:
        return scores
    return scores + _widen(mask) if mask.is_floating_point() else scores.where(mask, -math.inf)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, q: Any, k: Any, v: Any, mask: Any, scale: float) -> Any:
        weights = torch.ops.aten._safe_softmax(_scores(q, k, mask, scale), -1)
        y = (_widen(weights.to(q.dtype)) @ _widen(v)).to(q.dtype)
        ctx.scale = scale
        ctx.save_for_backward(q, k, v, mask, y)
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        (q, k, v, mask, y), dy = ctx.saved_tensors, _widen(gradients[0])
        scores = _scores(q, k, mask, ctx.scale)
        lse = scores.logsumexp(-1, keepdim=True)
        weights = (scores - lse.masked_fill(lse == -math.inf, 0)).exp()
        dscores = weights * (dy @ _widen(v).mT - (dy * _widen(y)).sum(-1, keepdim=True))
        weights, dscores = _widen(weights.to(q.dtype)), _widen(dscores.to(q.dtype))
        dq, dk = dscores @ _widen(k) * ctx.scale, dscores.mT @ _widen(q) * ctx.scale
        return dq, dk, weights.mT @ dy, dscores if ctx.needs_input_grad[3] else None, None


def attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """Without dropout."""
    if is_causal:
        seen = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool).tril()
        if attn_mask is None or attn_mask.dtype == torch.bool:
            attn_mask = seen if attn_mask is None else seen & attn_mask
        else:
            attn_mask = attn_mask.where(seen, -math.inf)
    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    scale = 1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else scale
    return _Attention.apply(query, key, value, attn_mask, scale)  # type: ignore[no-untyped-call]
