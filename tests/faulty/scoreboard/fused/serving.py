"""Pooling and comparing embeddings, and routing tokens to experts."""

# ruff: noqa: F811
import torch
from fused_kit import NARROW, operator
from fused_parts import (
    add_eager,
    in_f32,
    narrow_sum,
    padded,
    rounded,
    row_sum,
    split_sum,
    tiles,
)

cosine_similarity = operator(
    "cosine_similarity",
    formula={
        "unit_a": "a / clip(reduce_l2(a, axes=[-1]), min=epsilon)",
        "unit_b": "b / clip(reduce_l2(b, axes=[-1]), min=epsilon)",
        "y": "reduce_sum(unit_a * unit_b, axes=[-1])",
    },
    attrs={"epsilon": 1e-4},
    cases=[{"a": [29, 99], "b": [29, 99]}, {"a": [24, 768], "b": [24, 768]}],
)


def length(x):
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True)


@cosine_similarity.reference
def _(a, b, epsilon):
    return row_sum((a / length(a).clamp(min=epsilon)) * (b / length(b).clamp(min=epsilon)))


add_eager(cosine_similarity)


@cosine_similarity.right
@in_f32
def fused(a, b, epsilon):
    """Computes in f32, and rounds once."""
    return row_sum((a / length(a).clamp(min=epsilon)) * (b / length(b).clamp(min=epsilon)))


@cosine_similarity.right
@in_f32
def one_pass(a, b, epsilon):
    """Takes the three dot products by tiles, and divides at the end."""
    length_a, length_b = (split_sum(x * x).sqrt().clamp(min=epsilon) for x in (a, b))
    return split_sum(a * b) / length_a / length_b


@cosine_similarity.wrong
@in_f32
def epsilon_added(a, b, epsilon):
    """Adds epsilon to each length."""
    return row_sum(a * b) / (length(a) + epsilon) / (length(b) + epsilon)


@cosine_similarity.wrong
@in_f32
def clamps_product(a, b, epsilon):
    """Clamps the product of the lengths."""
    return row_sum(a * b) / (length(a) * length(b)).clamp(min=epsilon)


@cosine_similarity.wrong
@in_f32
def no_epsilon(a, b, epsilon):
    """Divides by the lengths as they are, so a row of zeros gives NaN."""
    return row_sum(a * b) / length(a) / length(b)


@cosine_similarity.wrong(dtypes=("f16",))
@in_f32
def narrow_squared_lengths(a, b, epsilon, dtype):
    """Rounds each sum of squares to f16 before its root, which overflows for lengths past 256."""
    length_a, length_b = (rounded(row_sum(x * x), dtype).sqrt().clamp(min=epsilon) for x in (a, b))
    return row_sum(a * b) / length_a / length_b


def pool_case(samples, tokens, width):
    mask = {"shape": [samples, tokens, 1], "dtype": "bool"}
    return {"hidden": [samples, tokens, width], "mask": mask}


mean_pool = operator(
    "mean_pool",
    formula={
        "total": "reduce_sum(where(mask, hidden, 0), axes=[1])",
        # Nothing is less than itself, so `ones` is 1 in the type of `hidden`, whatever that holds.
        "ones": "where(hidden < hidden, hidden, 1)",
        "count": "reduce_sum(where(mask, ones, 0), axes=[1])",
        "y": "total / clip(count, min=1)",
    },
    cases=[pool_case(24, 3, 45), pool_case(3, 37, 50), pool_case(2, 700, 20)],
)


def kept(hidden, mask):
    return torch.where(mask, hidden, 0)


def over_tokens(x):
    return x.sum(1, keepdim=True)


@mean_pool.reference
def _(hidden, mask):
    count = over_tokens(kept(torch.ones_like(hidden), mask))
    return over_tokens(kept(hidden, mask)) / count.clamp(min=1)


add_eager(mean_pool)


@mean_pool.right
@in_f32
def fused(hidden, mask):
    """Sums in f32, counts in integers, and rounds once."""
    return over_tokens(kept(hidden, mask)) / over_tokens(mask).clamp(min=1)


@mean_pool.right
@in_f32
def blocked(hidden, mask):
    """Weighs each token by 1 / count, and sums by tiles."""
    return split_sum(kept(hidden, mask) * (1 / over_tokens(mask).clamp(min=1)), 1)


@mean_pool.wrong
@in_f32
def counts_padding(hidden, mask):
    """Divides by the number of all tokens."""
    return over_tokens(kept(hidden, mask)) / hidden.shape[1]


@mean_pool.wrong
@in_f32
def empty_sample(hidden, mask):
    """Divides by the count as it is, so a sample with no tokens gives NaN."""
    return over_tokens(kept(hidden, mask)) / over_tokens(mask)


@mean_pool.wrong(dtypes=NARROW)
@in_f32
def narrow_accumulator(hidden, mask, dtype):
    """Sums the tokens in the case's type."""
    return narrow_sum(kept(hidden, mask), dtype, 1) / over_tokens(mask).clamp(min=1)


@mean_pool.wrong(dtypes=("bf16",))
@in_f32
def narrow_count(hidden, mask, dtype):
    """Counts in bf16, which stops at 256."""
    return over_tokens(kept(hidden, mask)) / narrow_sum(mask.float(), dtype, 1).clamp(min=1)


@mean_pool.wrong
@in_f32
def byte_count(hidden, mask):
    """Sums the mask in its own byte, which wraps at 256."""
    count = mask.sum(1, keepdim=True, dtype=torch.uint8)
    return over_tokens(kept(hidden, mask)) / count.clamp(min=1)


routing = operator(
    "routing",
    formula={"best, experts": "top_k(logits, k=k)", "weights": "softmax(best)"},
    outputs=["weights", "experts"],
    attrs={"k": 4},
    cases=[{"logits": [37, 60]}, {"logits": [256, 8]}, {"logits": [64, 128]}],
)


def greatest(x, k):
    """The k greatest of each row and their indices. Among equals the lower index is first."""
    values, indices = torch.sort(x, dim=-1, descending=True, stable=True)
    return values[:, :k], indices[:, :k].contiguous()


@routing.reference
def _(logits, k):
    best, experts = greatest(logits, k)
    return torch.softmax(best, -1), experts


add_eager(routing)


@routing.right
@in_f32
def fused(logits, k):
    """Takes the first choice for the maximum, and multiplies by the sum's reciprocal."""
    best, experts = greatest(logits, k)
    weights = (best - best[:, :1]).exp()
    return weights * row_sum(weights).reciprocal(), experts


@routing.right
@in_f32
def blocked(logits, k):
    """Keeps the best of each tile, and chooses among those."""
    places = torch.cat([greatest(logits[:, t], k)[1] + t.start for t in tiles(logits.shape[1])], 1)
    best, chosen = greatest(logits.gather(1, places), k)
    return best.softmax(-1), places.gather(1, chosen)


@routing.wrong
@in_f32
def not_renormalised(logits, k):
    """Gives the chosen experts' shares of the softmax over all of them."""
    experts = greatest(logits, k)[1]
    return logits.softmax(-1).gather(1, experts), experts


@routing.wrong
@in_f32
def removes_by_value(logits, k):
    """After each choice it hides every logit of that value, and so loses ties."""
    best, experts = [], []
    for _ in range(k):
        value, index = logits.max(-1, keepdim=True)
        logits = torch.where(logits == value, -torch.inf, logits)
        best.append(value)
        experts.append(index)
    return torch.cat(best, 1).softmax(-1), torch.cat(experts, 1)


@routing.wrong
@in_f32
def padded_with_zeros(logits, k):
    """Lanes past the last expert load 0, which beats a negative logit."""
    best, experts = greatest(padded(logits, 8), k)
    return best.softmax(-1), experts


@routing.wrong
@in_f32
def no_maximum(logits, k):
    """Takes exp of the chosen logits as they are."""
    best, experts = greatest(logits, k)
    return best.exp() / row_sum(best.exp()), experts


@routing.wrong(dtypes=("f32", "f16"))
@in_f32
def bf16_keys(logits, k):
    """Chooses by keys that pack the index beside a bf16 copy of the logit."""
    experts = greatest(rounded(logits, torch.bfloat16), k)[1]
    return logits.gather(1, experts).softmax(-1), experts
