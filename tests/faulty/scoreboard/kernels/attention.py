"""attention and rotary_embedding."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, tf32, wrong

case("attention", q=[1, 4, 37, 16], k=[1, 2, 37, 16], v=[1, 2, 37, 16], attrs={"is_causal": True})
case("attention", q=[2, 2, 5, 64], k=[2, 2, 150, 64], v=[2, 2, 150, 32])
case("attention", q=[2, 2, 9, 32], k=[2, 2, 48, 32], v=[2, 2, 48, 32], mask=[2, 1, 9, 48])
case("rotary_embedding", x=[2, 3, 7, 16], cos=[50, 8], sin=[50, 8], positions=[2, 7])
case(
    "rotary_embedding",
    x=[2, 2, 5, 32],
    cos=[600, 8],
    sin=[600, 8],
    positions=[2, 5],
    attrs={"rotary_embedding_dim": 16},
)
TILE = 16


def for_each_head(shared, q):
    return np.repeat(shared, q.shape[1] // shared.shape[1], axis=1)


def dots(q, k):
    return q @ for_each_head(k, q).swapaxes(-1, -2)


def masked(scores, mask, is_causal, ahead=0):
    if mask is not None:
        scores = scores + mask
    return (
        np.where(np.tri(*scores.shape[-2:], ahead, dtype=bool), scores, -np.inf)
        if is_causal
        else scores
    )


def scores_of(q, k, mask, is_causal, ahead=0):
    return masked(dots(q, k) * q.shape[-1] ** -0.5, mask, is_causal, ahead)


def weights_of(scores):
    """A row with no key that counts gives zeros."""
    powers = np.exp(scores - scores.max(-1, keepdims=True, initial=np.finfo(F32).min))
    return powers / np.maximum(powers.sum(-1, keepdims=True), 1)


def blend(scores, v):
    return weights_of(scores) @ for_each_head(v, scores)


def tiled(scores, v, operand=F32, accumulator=F32, rescale=True):
    values, top, total, y = for_each_head(v, scores), np.finfo(F32).min, F32(0), F32(0)
    for start in range(0, scores.shape[-1], TILE):
        tile = scores[..., start : start + TILE]
        new_top = np.maximum(top, tile.max(-1, keepdims=True))
        powers, fade = np.exp(tile - new_top), np.exp(top - new_top)
        part = rounded(powers, operand) @ values[:, :, start : start + TILE]
        y = rounded(y * (fade if rescale else 1) + part, accumulator)
        top, total = new_top, total * fade + powers.sum(-1, keepdims=True)
    return y / np.maximum(total, 1)


@right("attention")
def whole_rows(q, k, v, is_causal, mask=None):
    """Holds all the scores at once."""
    return blend(scores_of(q, k, mask, is_causal), v)


@right("attention")
def tiled_attention(q, k, v, is_causal, mask=None):
    """An online softmax over tiles of keys."""
    return tiled(scores_of(q, k, mask, is_causal), v)


@right("attention")
def tiled_for_tensor_cores(q, k, v, is_causal, dtype, mask=None):
    """Rounds the weights to the type of v for the second product, as fused GPU kernels do."""
    return tiled(scores_of(q, k, mask, is_causal), v, operand=dtype)


@wrong("attention")
def sees_one_key_ahead(q, k, v, is_causal, mask=None):
    """The causal mask is off by one."""
    return blend(scores_of(q, k, mask, is_causal, ahead=1), v)


@wrong("attention")
def output_not_rescaled(q, k, v, is_causal, mask=None):
    """The running output is not rescaled when the maximum rises."""
    return tiled(scores_of(q, k, mask, is_causal), v, rescale=False)


@wrong("attention", pattern="scaled_by_row")
def key_tail_unmasked(q, k, v, is_causal, mask=None):
    """Keys past the end of the last tile load as zeros, and still count."""
    extra = ((0, 0), (0, 0), (0, -k.shape[2] % TILE), (0, 0))
    return blend(scores_of(q, np.pad(k, extra), mask, is_causal), np.pad(v, extra))


@wrong("attention")
def shared_heads_by_remainder(q, k, v, is_causal, mask=None):
    """A query head's key head is found with % instead of /."""
    heads = np.arange(q.shape[1]) % k.shape[1]
    return blend(scores_of(q, k[:, heads], mask, is_causal), v[:, heads])


@wrong("attention")
def mask_scaled_too(q, k, v, is_causal, mask=None):
    """The mask is added before the scale is applied."""
    return blend(masked(dots(q, k), mask, is_causal) * q.shape[-1] ** -0.5, v)


@wrong("attention", pattern="precision", dtypes=NARROW)
def narrow_scores(q, k, v, is_causal, dtype, mask=None):
    """The unscaled scores are stored in the input's type."""
    return blend(masked(rounded(dots(q, k), dtype) * q.shape[-1] ** -0.5, mask, is_causal), v)


@wrong("attention", pattern="precision", dtypes=NARROW)
def narrow_running_output(q, k, v, is_causal, dtype, mask=None):
    """The running output is kept in the output's type between tiles."""
    return tiled(scores_of(q, k, mask, is_causal), v, accumulator=dtype)


@wrong("attention", pattern="precision", dtypes=("f32",))
def scores_in_tf32(q, k, v, is_causal, mask=None):
    """q and k are rounded to TF32."""
    return blend(scores_of(tf32(q), tf32(k), mask, is_causal), v)


def attention_gradients(
    q, k, v, dy, mask, is_causal, merge=lambda heads: heads.sum(2), dk_scaled=True
):
    weights, scale = weights_of(scores_of(q, k, mask, is_causal)), q.shape[-1] ** -0.5
    delta = (dy * (weights @ for_each_head(v, q))).sum(-1, keepdims=True)
    dscores = weights * (dots(dy, v) - delta)
    dq = dscores @ for_each_head(k, q) * scale
    dk = dscores.swapaxes(-1, -2) @ q * (scale if dk_scaled else 1)
    dv = weights.swapaxes(-1, -2) @ dy
    shared = [merge(each.reshape(*k.shape[:2], -1, *each.shape[2:])) for each in (dk, dv)]
    return dq, *shared, None if mask is None else dscores.sum(1, keepdims=True)


@right("attention_backward")
def delta_from_output(q, k, v, dy, is_causal, mask=None):
    """Takes the softmax's row term from dy and y."""
    return attention_gradients(q, k, v, dy, mask, is_causal)


@wrong("attention_backward")
def shared_heads_overwrite(q, k, v, dy, is_causal, mask=None):
    """Query heads that share a key head store to its gradients instead of adding."""
    return attention_gradients(q, k, v, dy, mask, is_causal, merge=lambda heads: heads[:, :, -1])


@wrong("attention_backward", pattern="scaled")
def dk_not_scaled(q, k, v, dy, is_causal, mask=None):
    """The scale is left out of dk."""
    return attention_gradients(q, k, v, dy, mask, is_causal, dk_scaled=False)


def rotated(x, cos, sin, positions):
    half, y = cos.shape[-1], x.copy()
    cos, sin = cos[positions][:, None], sin[positions][:, None]
    first, second = x[..., :half], x[..., half : 2 * half]
    y[..., :half], y[..., half : 2 * half] = first * cos - second * sin, first * sin + second * cos
    return y


@right("rotary_embedding")
def halves(x, cos, sin, positions):
    """Rotates the two halves."""
    return rotated(x, cos, sin, positions)


@wrong("rotary_embedding", pattern="index")
def positions_of_first_sample(x, cos, sin, positions):
    """The positions' batch stride is ignored."""
    return rotated(x, cos, sin, positions[:1])


@wrong("rotary_embedding", dtypes=("bf16",))
def positions_in_input_type(x, cos, sin, positions, dtype):
    """The positions pass through the type of x."""
    return rotated(x, cos, sin, np.minimum(rounded(positions, dtype).astype(int), len(cos) - 1))


@wrong("rotary_embedding", pattern="unwritten")
def rest_not_copied(x, cos, sin, positions, out):
    """The elements that do not rotate are never stored."""
    out[..., : 2 * cos.shape[-1]] = rotated(x, cos, sin, positions)[..., : 2 * cos.shape[-1]]
