"""Matrix products, attention and rotary embedding."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

case("matmul", a=[24, 128], b=[128, 20])
case("matmul", a=[2, 17, 203], b=[2, 203, 19])
case("gemm", a=[16, 96], b=[96, 24], c=[24], attrs={"alpha": 0.125})
case("gemm", a=[13, 300], b=[300, 21], c=[13, 21], attrs={"alpha": 0.05, "beta": 0.5})
case("attention", q=[2, 2, 19, 32], k=[2, 2, 45, 32], v=[2, 2, 45, 32])
case(
    "attention",
    q=[1, 2, 24, 16],
    k=[1, 2, 40, 16],
    v=[1, 2, 40, 16],
    attrs={"is_causal": True, "causal_align": "bottom_right"},
)
case(
    "attention",
    q=[1, 2, 33, 32],
    k=[1, 2, 33, 32],
    v=[1, 2, 33, 32],
    attrs={"is_causal": True, "softcap": 30.0},
)
case("rotary_embedding", x=[2, 3, 9, 16], cos=[2, 9, 8], sin=[2, 9, 8])
case(
    "rotary_embedding",
    x=[2, 3, 9, 32],
    cos=[2, 9, 8],
    sin=[2, 9, 8],
    attrs={"rotary_embedding_dim": 16},
)

TILE = 16


@wrong("matmul")
def stale_tile_in_k_tail(a, b):
    """The last, partial tiles along K still hold the previous ones' values past their end."""
    tile_a = np.zeros((*a.shape[:-1], TILE), F32)
    tile_b = np.zeros((*b.shape[:-2], TILE, b.shape[-1]), F32)
    y = 0
    for start in range(0, a.shape[-1], TILE):
        size = min(TILE, a.shape[-1] - start)
        tile_a[..., :size] = a[..., start : start + size]
        tile_b[..., :size, :] = b[..., start : start + size, :]
        y = y + tile_a @ tile_b
    return y


@right("matmul")
def interleaved_split_k(a, b):
    """Four workers take every fourth term, and their f32 sums are added in pairs."""
    parts = [a[..., lane::4] @ b[..., lane::4, :] for lane in range(4)]
    return (parts[0] + parts[2]) + (parts[1] + parts[3])


@wrong("gemm", pattern="precision", dtypes=NARROW)
def narrow_before_epilogue(a, b, c, alpha, beta, dtype):
    """Stores the product in the output's type before alpha brings it back into range."""
    return alpha * rounded(a @ b, dtype) + beta * c


def flip(x):
    return x.swapaxes(-1, -2)


def scaled_scores(q, k):
    return q @ flip(k) * q.shape[-1] ** -0.5


def capped(scores, softcap):
    return softcap * np.tanh(scores / softcap) if softcap else scores


def visible(q, k, is_causal, causal_align):
    queries, keys = q.shape[2], k.shape[2]
    lead = keys - queries if causal_align == "bottom_right" else 0
    return np.tri(queries, keys, lead if is_causal else keys, dtype=bool)


def masked(scores, seen):
    return np.where(seen, scores, F32(-np.inf))


def normalised(scores):
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@wrong("attention")
def tiles_skipped_from_top_left(q, k, v, is_causal, causal_align, softcap):
    """The mask follows causal_align, but the loop over key tiles stops at the main diagonal."""
    seen = visible(q, k, is_causal, causal_align)
    if is_causal:
        seen &= np.arange(k.shape[2]) // TILE <= np.arange(q.shape[2])[:, None] // TILE
    return normalised(masked(capped(scaled_scores(q, k), softcap), seen)) @ v


@wrong("attention")
def capped_after_mask(q, k, v, is_causal, causal_align, softcap):
    """The cap lifts masked scores from minus infinity to -softcap, so later keys leak in."""
    seen = visible(q, k, is_causal, causal_align)
    return normalised(capped(masked(scaled_scores(q, k), seen), softcap)) @ v


@right("attention")
def split_keys_merged(q, k, v, is_causal, causal_align, softcap):
    """Each tile of keys gives its own maximum, sum and output, merged at the end in f32."""
    seen = visible(q, k, is_causal, causal_align)
    parts = []
    for start in range(0, k.shape[2], TILE):
        keys = slice(start, start + TILE)
        scores = masked(capped(scaled_scores(q, k[:, :, keys]), softcap), seen[:, keys])
        peak = scores.max(-1, keepdims=True, initial=np.finfo(F32).min)
        powers = np.exp(scores - peak)
        parts.append((peak, powers.sum(-1, keepdims=True), powers @ v[:, :, keys]))
    peaks, sums, values = (np.stack(column) for column in zip(*parts, strict=True))
    shares = np.exp(peaks - peaks.max(0))
    return (shares * values).sum(0) / (shares * sums).sum(0)


@wrong("attention_backward")
def cap_not_differentiated(q, k, v, dy, is_causal, causal_align, softcap):
    """Recomputes the capped scores, but passes the gradient through the cap unchanged."""
    scores = capped(scaled_scores(q, k), softcap)
    p = normalised(masked(scores, visible(q, k, is_causal, causal_align)))
    dp = dy @ flip(v)
    ds = p * (dp - (p * dp).sum(-1, keepdims=True)) * q.shape[-1] ** -0.5
    return ds @ k, flip(ds) @ q, flip(p) @ dy


@wrong("rotary_embedding")
def partner_half_a_head_away(x, cos, sin):
    """Pairs elements half a head apart, even when only a part of the head rotates."""
    pairs = cos.shape[-1]
    gap = x.shape[-1] // 2
    first, second = x[..., :pairs], x[..., gap : gap + pairs]
    y = x.copy()
    y[..., :pairs] = first * cos[:, None] - second * sin[:, None]
    y[..., gap : gap + pairs] = first * sin[:, None] + second * cos[:, None]
    return y
