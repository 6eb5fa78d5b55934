"""Norms and attention in f32, which are right until the option `fault` names a fault."""

import numpy as np

OPTIONS = ("fault",)


def layer_norm(x, scale, *, epsilon, outputs, options):
    fault, wide = options.get("fault"), x.astype(np.float32)
    seen = wide[..., :-1] if fault == "tail" else wide
    mean = seen.mean(-1, keepdims=True)
    variance = seen.var(-1, keepdims=True, ddof=int(fault == "unbiased"))
    if fault == "one-pass":
        squares = np.cumsum(wide * wide, -1)[..., -1:]
        variance = squares / x.shape[-1] - mean * mean
    rstd = 1 / (np.sqrt(variance) + epsilon if fault == "epsilon" else np.sqrt(variance + epsilon))
    normal = (wide - mean) * rstd
    if fault == "rounds-early":
        normal = ((wide - mean) * rstd.astype(x.dtype).astype(np.float32)).astype(x.dtype)
        normal = normal.astype(np.float32)
    results = (normal * scale).astype(x.dtype), mean, variance if fault == "variance" else rstd
    return tuple(result for result, output in zip(results, outputs, strict=True) if output)


def attention(q, k, v, *, is_causal, outputs, options):
    """An online softmax over tiles of 16 keys."""
    fault, dtype = options.get("fault"), q.dtype
    q, k, v = (x.astype(np.float32) for x in (q, k, v))
    scores = q @ k.swapaxes(-1, -2) / np.float32(np.sqrt(q.shape[-1]))
    if fault == "stores-scores":
        scores = scores.astype(dtype).astype(np.float32)
    if is_causal:
        is_seen = np.tri(*scores.shape[-2:], int(fault == "diagonal"), bool)
        scores = np.where(is_seen, scores, -np.inf)
    keys = k.shape[2] - (fault == "tail")
    peak, total, y = np.float32(0 if fault == "peak-from-zero" else -np.inf), 0, 0
    for first in range(0, keys, 16):
        tile = slice(first, min(first + 16, keys))
        old, peak = peak, np.maximum(peak, scores[..., tile].max(-1, keepdims=True))
        weights, decay = np.exp(scores[..., tile] - peak), np.exp(old - peak)
        total = total * decay + weights.sum(-1, keepdims=True)
        y = y * (1 if fault == "no-rescale" else decay)
        y = y + weights.astype(dtype).astype(np.float32) @ v[:, :, tile]
    lse = (peak + (np.log2 if fault == "base-2" else np.log)(total))[..., 0]
    return ((y / total).astype(dtype), lse) if outputs[-1] else (y / total).astype(dtype)
