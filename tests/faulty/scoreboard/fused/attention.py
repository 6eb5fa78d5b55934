"""Attention, and the pieces that serving engines build it from."""

# ruff: noqa: F811
import torch
from fused_kit import NARROW, operator
from fused_parts import (
    LOG2E,
    add_eager,
    by_tiles,
    in_f32,
    narrow_sum,
    online_softmax,
    padded,
    rounded,
    row_max,
    row_sum,
    split_sum,
    tanh_from_exp,
    tf32,
    tiles,
    whole,
)

masked_softmax = operator(
    "masked_softmax",
    formula={"y": "softmax(where(mask, x * scale, -inf))"},
    attrs={"scale": 0.3},
    cases=[
        {"x": [3, 9, 77], "mask": {"shape": [3, 1, 77], "dtype": "bool"}},
        {"x": [2, 8, 1024], "mask": {"shape": [2, 8, 1024], "dtype": "bool"}},
    ],
    gradients=["x"],
)


@masked_softmax.reference
def _(x, mask, scale):
    return torch.softmax(torch.where(mask, x * scale, -torch.inf), -1)


add_eager(masked_softmax)


def masked(x, mask, scale):
    return torch.where(mask, x * scale, -torch.inf)


@masked_softmax.right
@in_f32
def fused(x, mask, scale):
    """Computes in f32, and rounds once."""
    return masked(x, mask, scale).softmax(-1)


@masked_softmax.right
@in_f32
def online(x, mask, scale):
    """Finds the maximum and the sum in one pass, and multiplies by the reciprocal."""
    scores = masked(x, mask, scale)
    top, total = online_softmax(scores)
    return torch.exp2((scores - top) * LOG2E) * total.reciprocal()


@masked_softmax.wrong
@in_f32
def maximum_before_mask(x, mask, scale):
    """Takes the maximum over hidden scores too, so that the visible ones can all underflow."""
    weights = torch.exp(masked(x, mask, scale) - row_max(x * scale))
    return weights / row_sum(weights)


@masked_softmax.wrong
@in_f32
def finite_mask(x, mask, scale):
    """Hides a score by setting it to -10000."""
    return torch.where(mask, x * scale, -10000).softmax(-1)


@masked_softmax.wrong
@in_f32
def hidden_first_tile(x, mask, scale):
    """Its one pass takes -inf from -inf where a row starts with a hidden tile."""
    scores = masked(x, mask, scale)
    top, total = torch.tensor(-torch.inf), 0
    for part in scores.split(16, -1):
        new = torch.maximum(top, row_max(part))
        top, total = new, total * (top - new).exp() + row_sum((part - new).exp())
    return (scores - top).exp() / total


@masked_softmax.wrong(dtypes=NARROW)
@in_f32
def narrow_denominator(x, mask, scale, dtype):
    """Each of 4 lanes keeps its share of the sum in the case's type."""
    scores = masked(x, mask, scale)
    weights = torch.exp(scores - row_max(scores))
    return weights / narrow_sum(padded(weights, 4).unflatten(-1, (-1, 4)), dtype, -2).sum(-1)


@masked_softmax.right(backward=True)
@in_f32
def fused(x, mask, dy, scale):
    """Recomputes in f32, and rounds once."""
    y = masked(x, mask, scale).softmax(-1)
    return torch.where(mask, y * (dy - row_sum(y * dy)) * scale, 0)


@masked_softmax.right(backward=True)
@in_f32
def from_output(x, mask, dy, scale, dtype):
    """Starts from the stored probabilities, and splits the sum."""
    y = rounded(masked(x, mask, scale).softmax(-1), dtype)
    return torch.where(mask, scale * (y * dy - y * split_sum(y * dy)), 0)


@masked_softmax.wrong(backward=True)
@in_f32
def no_scale(x, mask, dy, scale):
    """Gives the gradient of the scaled scores."""
    y = masked(x, mask, scale).softmax(-1)
    return torch.where(mask, y * (dy - row_sum(y * dy)), 0)


@masked_softmax.wrong(backward=True)
@in_f32
def dot_skips_tail(x, mask, dy, scale):
    """Sums y * dy over full vectors of 4 only."""
    y = masked(x, mask, scale).softmax(-1)
    dot = row_sum((y * dy)[..., : whole(x.shape[-1], 4)])
    return torch.where(mask, y * (dy - dot) * scale, 0)


soft_cap = operator(
    "soft_cap",
    formula={"y": "cap * tanh(x / cap)"},
    attrs={"cap": 30.0},
    cases=[{"x": [5, 1001]}, {"x": [4, 4096]}],
    gradients=["x"],
)


@soft_cap.reference
def _(x, cap):
    return cap * torch.tanh(x / cap)


add_eager(soft_cap)


@soft_cap.right
@in_f32
def fused(x, cap):
    """Computes in f32, and rounds once."""
    return cap * torch.tanh(x / cap)


@soft_cap.right
@in_f32
def by_reciprocal(x, cap):
    """Multiplies by 1 / cap, by tiles."""
    return by_tiles(lambda part: torch.tanh(part * (1 / cap)) * cap, x)


@soft_cap.wrong
@in_f32
def hard_cap(x, cap):
    """Clamps."""
    return x.clamp(-cap, cap)


@soft_cap.wrong
@in_f32
def overflowing_tanh(x, cap):
    """Builds tanh from e^2x, which overflows at 44 times the cap."""
    return cap * tanh_from_exp(x / cap)


@soft_cap.wrong(dtypes=("f32",))
@in_f32
def estimated_tanh(x, cap):
    """Uses the GPU's tanh instruction, which is good to 11 bits."""
    return cap * tf32(torch.tanh(x / cap))


@soft_cap.right(backward=True)
@in_f32
def fused(x, dy, cap):
    """Recomputes in f32, and rounds once."""
    return dy * (1 - torch.tanh(x / cap) ** 2)


@soft_cap.right(backward=True)
@in_f32
def by_cosh(x, dy, cap):
    """Takes the slope as 1 / cosh^2."""
    return dy * torch.cosh(x * (1 / cap)).reciprocal() ** 2


@soft_cap.wrong(backward=True)
@in_f32
def straight_through(x, dy, cap):
    """Passes the gradient on as if there were no cap."""
    return dy.clone()


@soft_cap.wrong(backward=True)
@in_f32
def caps_twice(x, dy, cap):
    """Takes the slope at the capped logits, which overwrote x."""
    return dy * (1 - torch.tanh(torch.tanh(x / cap)) ** 2)


causal_attention = operator(
    "causal_attention",
    formula={
        "scores": "(q @ transpose(k, perm=[0, 1, 3, 2])) * scale",
        # Nothing is less than itself, so this is 1 whatever the scores are.
        "ones": "cast(scores < scores, to=i64) + 1",
        "future": "cum_sum(ones, axis=3) > cum_sum(ones, axis=2)",
        "y": "softmax(where(future, -inf, scores)) @ v",
    },
    attrs={"scale": 0.2},
    cases=[
        {"q": [2, 2, 37, 24], "k": [2, 2, 37, 24], "v": [2, 2, 37, 24]},
        {"q": [1, 1, 160, 32], "k": [1, 1, 160, 32], "v": [1, 1, 160, 32]},
    ],
    gradients=["q", "k", "v"],
)


def future(q, diagonal=1):
    return torch.ones(q.shape[2], q.shape[2], dtype=torch.bool).triu(diagonal)


def causal_scores(q, k, scale):
    return torch.where(future(q), -torch.inf, (q @ k.mT) * scale)


@causal_attention.reference
def _(q, k, v, scale):
    return torch.softmax(causal_scores(q, k, scale), -1) @ v


add_eager(causal_attention)


def flash(scores, v, start=-torch.inf, rescales_output=True):
    """The output, with each row's maximum and sum, from one pass over tiles of keys."""
    top, total, y = torch.tensor(start), 0, 0
    for t in tiles(scores.shape[-1]):
        new = torch.maximum(top, row_max(scores[..., t]))
        decay, weights = (top - new).exp(), (scores[..., t] - new).exp()
        y = (y * decay if rescales_output else y) + weights @ v[..., t, :]
        top, total = new, total * decay + row_sum(weights)
    return y / total, top, total


@causal_attention.right
@in_f32
def fused(q, k, v, scale):
    """Computes in f32, and rounds once."""
    return causal_scores(q, k, scale).softmax(-1) @ v


@causal_attention.right
@in_f32
def online(q, k, v, scale):
    """Goes over tiles of keys with a running maximum, and divides last."""
    return flash(causal_scores(q, k, scale), v)[0]


@causal_attention.wrong
@in_f32
def sees_next_key(q, k, v, scale):
    """Its mask starts one key late."""
    return torch.where(future(q, 2), -torch.inf, (q @ k.mT) * scale).softmax(-1) @ v


@causal_attention.wrong
@in_f32
def stale_output(q, k, v, scale):
    """Rescales the sum when the maximum grows, but not the output so far."""
    return flash(causal_scores(q, k, scale), v, rescales_output=False)[0]


@causal_attention.wrong
@in_f32
def maximum_starts_at_zero(q, k, v, scale):
    """Starts the running maximum at 0, so a row of very negative scores underflows."""
    return flash(causal_scores(q, k, scale), v, start=0.0)[0]


@causal_attention.wrong
@in_f32
def no_maximum(q, k, v, scale):
    """Takes exp of the scores as they are."""
    weights = causal_scores(q, k, scale).exp()
    return (weights / row_sum(weights)) @ v


def attention_gradients(p, q, k, v, dy, scale):
    dp = dy @ v.mT
    ds = torch.where(future(q), 0, p * (dp - row_sum(p * dp))) * scale
    return ds @ k, ds.mT @ q, p.mT @ dy


@causal_attention.right(backward=True)
@in_f32
def fused(q, k, v, dy, scale):
    """Recomputes in f32, and rounds once."""
    return attention_gradients(causal_scores(q, k, scale).softmax(-1), q, k, v, dy, scale)


@causal_attention.right(backward=True)
@in_f32
def recomputed(q, k, v, dy, scale, dtype):
    """Rebuilds tiles of probabilities, and takes each row's dot from the stored output."""
    scores = causal_scores(q, k, scale)
    y, top, total = flash(scores, v)
    dot = row_sum(dy * rounded(y, dtype))
    dq, dk, dv = 0, [], []
    for t in tiles(k.shape[2]):
        p = (scores[..., t] - top).exp() / total
        ds = torch.where(future(q)[:, t], 0, p * (dy @ v[..., t, :].mT - dot))
        dq = dq + ds @ k[..., t, :]
        dk.append(ds.mT @ q)
        dv.append(p.mT @ dy)
    return dq * scale, torch.cat(dk, 2) * scale, torch.cat(dv, 2)


@causal_attention.wrong(backward=True)
@in_f32
def dk_not_scaled(q, k, v, dy, scale):
    """Applies the scale to dq at the end, and never to dk."""
    dq, dk, dv = attention_gradients(causal_scores(q, k, scale).softmax(-1), q, k, v, dy, 1)
    return dq * scale, dk, dv


@causal_attention.wrong(backward=True)
@in_f32
def mask_applied_late(q, k, v, dy, scale):
    """Rebuilds exp(score - lse) for all keys and multiplies by the mask, which can be inf * 0."""
    scores = causal_scores(q, k, scale)
    p = ((q @ k.mT) * scale - scores.logsumexp(-1, keepdim=True)).exp() * ~future(q)
    return attention_gradients(p, q, k, v, dy, scale)


def rope_case(tokens, heads, size, rows):
    table = {"shape": [rows, 1, size // 2], "fill": {"uniform": [-1, 1]}}
    positions = {"shape": [tokens], "dtype": "i64", "fill": {"integers": [0, rows - 1]}}
    return {"x": [tokens, heads, size], "cosines": table, "sines": table, "positions": positions}


rope = operator(
    "rope",
    formula={
        "c": "gather(cosines, positions)",
        "s": "gather(sines, positions)",
        "first, second": "split(x, axis=-1, num_outputs=2)",
        "y": "concat(first * c - second * s, second * c + first * s, axis=-1)",
    },
    cases=[rope_case(13, 3, 76, 50), rope_case(64, 8, 16, 3000)],
    gradients=["x"],
)


def rotated(x, c, s):
    first, second = x.chunk(2, -1)
    return torch.cat([first * c - second * s, second * c + first * s], -1)


@rope.reference
def _(x, cosines, sines, positions):
    return rotated(x, cosines[positions], sines[positions])


add_eager(rope)


@rope.right
@in_f32
def fused(x, cosines, sines, positions):
    """Computes in f32, and rounds once."""
    return rotated(x, cosines[positions], sines[positions])


@rope.right
@in_f32
def rotate_half(x, cosines, sines, positions, dtype):
    """Stores x * cos, then adds the swapped halves times sin in one multiply-add."""
    first, second = x.chunk(2, -1)
    c, s = cosines[positions].repeat(1, 1, 2), sines[positions].repeat(1, 1, 2)
    return torch.addcmul(rounded(x * c, dtype), torch.cat([-second, first], -1), s)


@rope.wrong
@in_f32
def interleaved(x, cosines, sines, positions):
    """Pairs neighbours, in place of the two halves."""
    c, s, even, odd = cosines[positions], sines[positions], x[..., ::2], x[..., 1::2]
    return torch.stack([even * c - odd * s, odd * c + even * s], -1).flatten(-2)


@rope.wrong
@in_f32
def overwrites_first_half(x, cosines, sines, positions):
    """Works in place, and reads the first half after it has rotated it."""
    c, s, (first, second) = cosines[positions], sines[positions], x.chunk(2, -1)
    first = first * c - second * s
    return torch.cat([first, second * c + first * s], -1)


@rope.wrong(dtypes=NARROW)
@in_f32
def narrow_positions(x, cosines, sines, positions, dtype):
    """Its positions pass through the case's type, which cannot hold the larger ones."""
    positions = positions.to(dtype).long().clamp(max=len(cosines) - 1)
    return rotated(x, cosines[positions], sines[positions])


@rope.wrong(dtypes=("f32", "f16"))
@in_f32
def bf16_tables(x, cosines, sines, positions):
    """Caches the tables in bf16, whatever the case's type."""
    return rotated(x, *(rounded(t[positions], torch.bfloat16) for t in (cosines, sines)))


@rope.right(backward=True)
@in_f32
def fused(x, cosines, sines, positions, dy):
    """Rotates the gradient the other way."""
    return rotated(dy, cosines[positions], -sines[positions])


@rope.wrong(backward=True)
@in_f32
def same_direction(x, cosines, sines, positions, dy):
    """Calls the forward kernel on the gradient, with the sine's sign unchanged."""
    return rotated(dy, cosines[positions], sines[positions])


merge_halves = operator(
    "merge_halves",
    formula={
        "top": "max(lse_a, lse_b)",
        "weight_a": "exp(lse_a - top)",
        "weight_b": "exp(lse_b - top)",
        "total": "weight_a + weight_b",
        "y": "a * (weight_a / total) + b * (weight_b / total)",
        "lse": "top + log(total)",
    },
    outputs=["y", "lse"],
    cases=[
        {"a": [11, 3, 41], "b": [11, 3, 41], "lse_a": [11, 3, 1], "lse_b": [11, 3, 1]},
        {"a": [32, 8, 64], "b": [32, 8, 64], "lse_a": [32, 8, 1], "lse_b": [32, 8, 1]},
    ],
)


def merged(a, b, lse_a, lse_b, top, exp=torch.exp, log=torch.log):
    weight_a, weight_b = exp(lse_a - top), exp(lse_b - top)
    total = weight_a + weight_b
    return a * (weight_a / total) + b * (weight_b / total), top + log(total)


@merge_halves.reference
def _(a, b, lse_a, lse_b):
    return merged(a, b, lse_a, lse_b, torch.maximum(lse_a, lse_b))


add_eager(merge_halves)


@merge_halves.right
@in_f32
def fused(a, b, lse_a, lse_b):
    """Computes in f32, and rounds once."""
    return merged(a, b, lse_a, lse_b, torch.maximum(lse_a, lse_b))


@merge_halves.right
@in_f32
def by_sigmoid(a, b, lse_a, lse_b):
    """Takes each share as a sigmoid of the gap, and the new lse with log1p."""
    gap = lse_a - lse_b
    lse = torch.maximum(lse_a, lse_b) + torch.log1p(torch.exp(-gap.abs()))
    return a * torch.sigmoid(gap) + b * torch.sigmoid(-gap), lse


@merge_halves.wrong
@in_f32
def no_maximum(a, b, lse_a, lse_b):
    """Takes exp of each lse as it is."""
    return merged(a, b, lse_a, lse_b, 0)


@merge_halves.wrong
@in_f32
def relative_to_first(a, b, lse_a, lse_b):
    """Shifts by the first lse, so log(1 + exp(gap)) overflows where the second is far greater."""
    return merged(a, b, lse_a, lse_b, lse_a)


@merge_halves.wrong
@in_f32
def base_two(a, b, lse_a, lse_b):
    """Takes the natural logarithms for logarithms to base 2."""
    return merged(a, b, lse_a, lse_b, torch.maximum(lse_a, lse_b), torch.exp2, torch.log2)


@merge_halves.wrong(dtypes=NARROW)
@in_f32
def shares_from_stored_lse(a, b, lse_a, lse_b, dtype):
    """Stores the new lse, and takes the shares against that, so they no longer add up to 1."""
    lse = rounded(torch.logaddexp(lse_a, lse_b), dtype)
    return a * (lse_a - lse).exp() + b * (lse_b - lse).exp(), lse
