"""PyTorch has no such kernels for the CPU, so these go through the sequences one at a time."""

from collections.abc import Iterable

import torch
from families import Outputs, require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable, forward_only, require_one_type, split_rows, wide_type

Attended = tuple[Tensor, ...]  # y, and lse if it is wanted


def _wide(x: Tensor) -> Tensor:
    return x.to(wide_type(x.dtype))


def _seen(q: Tensor, k: Tensor, is_causal: bool, window: int | None) -> Tensor:
    seen = torch.ones(len(q), len(k), dtype=torch.bool, device=q.device)
    lead = len(k) - len(q)
    seen = seen.tril(lead) if is_causal else seen
    return seen if window is None else seen.triu(lead - min(window, len(k)) + 1)


def _attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    seen: Tensor,
    sinks: Tensor | None,
    scale: float | None,
    softcap: float,
    wants_lse: bool,
) -> Attended:
    """One sequence, by the fused kernel where that has all that the case needs."""
    dtype = q.dtype
    q, k, v = (x.transpose(0, 1) for x in (q, k, v))
    is_plain = sinks is None and softcap <= 0 and not wants_lse and bool(seen.any(1).all())
    is_plain &= k.shape == v.shape  # or PyTorch would copy the keys for each head of q
    # The fused kernel would add up dk and dv in their own type.
    if not is_plain or q.requires_grad or k.requires_grad or v.requires_grad:
        q, k, v = _wide(q), _wide(k), _wide(v)
    if is_plain and q.numel() and v.numel():
        y = functional.scaled_dot_product_attention(
            q[None], k[None], v[None], seen, scale=scale, enable_gqa=True
        )
        return (y[0].transpose(0, 1).to(dtype),)

    grouped = (len(k), len(q) // len(k))
    scores = torch.einsum("hgqd,hkd->hgqk", torch.unflatten(q, 0, grouped), k).flatten(0, 1)
    scores = scores * (q.shape[2] ** -0.5 if scale is None else scale)
    scores = softcap * torch.tanh(scores / softcap) if softcap > 0 else scores
    scores = functional.pad(scores.masked_fill(~seen, -torch.inf), (0, 1), value=-torch.inf)
    if sinks is not None:
        scores[..., -1] = sinks[:, None]
    is_empty = (scores == -torch.inf).all(-1, keepdim=True)
    weights = scores.masked_fill(is_empty, 0).softmax(-1).masked_fill(is_empty, 0)[..., :-1]
    y = torch.einsum("hgqk,hkd->hgqd", torch.unflatten(weights, 0, grouped), v).flatten(0, 1)
    return (y.transpose(0, 1).to(dtype), scores.logsumexp(-1).T)[: 1 + wants_lse]


def _joined(sequences: Iterable[Attended]) -> Attended:
    joined = tuple(torch.cat(parts) for parts in zip(*sequences, strict=True))
    require(joined, "there is no sequence")
    return joined


def _wants_lse(outputs: Outputs) -> bool:
    return any(output and output.name == "lse" for output in outputs)


@forward_only
def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    kv_lengths: Tensor,
    q_offsets: Tensor | None = None,
    sinks: Tensor | None = None,
    k_scale: Tensor | None = None,
    v_scale: Tensor | None = None,
    *,
    scale: float | None,
    window: int | None,
    softcap: float,
    outputs: Outputs,
) -> Attended:
    require_one_type(q, *(cache for cache in (k_cache, v_cache) if cache.itemsize > 1))

    def gather(cache: Tensor, factor: Tensor | None, pages: Tensor, length: int) -> Tensor:
        used = cache.index_select(0, pages[: -(-length // cache.shape[1])]).flatten(0, 1)
        used = used.narrow(0, 0, length).to(q.dtype)
        return used if factor is None else (_wide(used) * factor).to(q.dtype)

    def attend(rows: Tensor, pages: Tensor, length: int) -> Attended:
        k, v = gather(k_cache, k_scale, pages, length), gather(v_cache, v_scale, pages, length)
        seen = _seen(rows, k, True, window)
        return _attend(rows, k, v, seen, sinks, scale, softcap, _wants_lse(outputs))

    queries = list(q[:, None]) if q_offsets is None else split_rows(q, q_offsets)
    return _joined(
        attend(*one) for one in zip(queries, page_table, kv_lengths.tolist(), strict=True)
    )


@differentiable
def varlen_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    q_offsets: Tensor,
    kv_offsets: Tensor,
    *,
    is_causal: bool,
    scale: float | None,
    window: int | None,
    softcap: float,
    outputs: Outputs,
) -> Attended:
    require_one_type(q, k, v)

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Attended:
        seen = _seen(q, k, is_causal, window)
        return _attend(q, k, v, seen, None, scale, softcap, _wants_lse(outputs))

    parts = split_rows(q, q_offsets), split_rows(k, kv_offsets), split_rows(v, kv_offsets)
    return _joined(attend(*one) for one in zip(*parts, strict=True))


@forward_only
def merge_attention(y_a: Tensor, lse_a: Tensor, y_b: Tensor, lse_b: Tensor) -> Attended:
    require_one_type(y_a, y_b)
    lses = torch.stack([lse_a, lse_b])[..., None]
    terms = lses.softmax(0) * _wide(torch.stack([y_a, y_b]))
    y = terms.masked_fill(lses == -torch.inf, 0).sum(0)
    return y.to(y_a.dtype), torch.logaddexp(lse_a, lse_b)


@forward_only
def cache_write(cache: Tensor, x: Tensor, slots: Tensor) -> Tensor:
    is_kept = slots != -1
    kept = slots[is_kept]
    return cache.index_put((kept // cache.shape[1], kept % cache.shape[1]), x[is_kept])
