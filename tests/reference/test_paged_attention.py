"""The references for serving. The peer sees the batch as one sequence under a mask."""

import ml_dtypes
import numpy as np
import torch
from torch.nn import functional

from reference.peers import NARROW, Example, agrees, by_torch, from_torch, to_torch


def offsets_of(counts):
    return np.cumsum([0, *counts], dtype=np.int32)


def batch_mask(queries, keys, is_causal, window):
    blocks = []
    for rows, columns in zip(queries, keys, strict=True):
        age = torch.arange(columns - rows, columns)[:, None] - torch.arange(columns)
        blocks.append(((age >= 0) | (not is_causal)) & (age < (window or np.inf)))
    return torch.block_diag(*blocks)


def fused(q, k, v, mask, scale=None):
    q, k, v = (x.transpose(0, 1)[None] for x in (q, k, v))
    y = functional.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)
    return y[0].transpose(0, 1)


def plain(q, k, v, mask, softcap, sinks=None):
    k, v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = torch.einsum("qhd,khd->qhk", q, k) / q.shape[2] ** 0.5
    scores = softcap * torch.tanh(scores / softcap) if softcap else scores
    powers = scores.exp() * mask[:, None]
    total = powers.sum(2) + (0 if sinks is None else sinks.exp())
    y = torch.einsum("qhk,khd->qhd", powers, v) / total.where(total > 0, 1)[..., None]
    return {"y": y, "lse": total.log()}


def draw_paged(draw, dtype):
    """The inputs, each sequence's counts of queries and keys, and where the keys lie."""
    count, size, shared = draw.integer(1, 4), draw.choice([1, 3, 16]), draw.integer(1, 2)
    keys = [draw.choice([1, size, size + 1, 70]) for _ in range(count)] + [0]
    is_decode, width = draw.flag(), -(-max(keys) // size) + 1
    queries = [1 if is_decode else draw.integer(0, max(n, 1)) for n in keys]
    table = draw.rng.permutation(len(keys) * width).reshape(-1, width)
    inputs = {
        "q": draw.array([sum(queries), shared * draw.integer(1, 3), 8], dtype),
        "k_cache": draw.array([table.size, size, shared, 8], dtype),
        "v_cache": draw.array([table.size, size, shared, draw.choice([8, 3])], dtype),
        "page_table": table,
        "kv_lengths": np.array(keys),
    } | ({} if is_decode else {"q_offsets": offsets_of(queries)})
    places = [(table[b, j // size], j % size) for b, n in enumerate(keys) for j in range(n)]
    return inputs, queries, keys, tuple(np.array(places).T)


@agrees
def test_paged_attention_against_the_fused_kernel(draw):
    inputs, queries, keys, places = draw_paged(draw, draw.choice([np.float64, *NARROW]))
    attrs = {"window": draw.choice([None, 1, 5]), "scale": draw.choice([None, 0.3])}
    k, v = (to_torch(inputs[name][places]) for name in ("k_cache", "v_cache"))
    mask = batch_mask(queries, keys, True, attrs["window"])
    y = fused(to_torch(inputs["q"]), k, v, mask, attrs["scale"])
    yield Example("paged_attention", inputs, {"y": from_torch(y)}, attrs)


@agrees
def test_paged_attention_with_every_input_and_output(draw):
    inputs, queries, keys, places = draw_paged(draw, np.float64)
    attrs = {"window": draw.choice([None, 4]), "softcap": draw.choice([0, 1.5])}
    if draw.flag():
        inputs["sinks"] = 3 * draw.array([inputs["q"].shape[1]])
    for side in draw.choice(["", "k", "v", "kv"]):
        inputs[f"{side}_scale"] = draw.array([])
        inputs[f"{side}_cache"] = inputs[f"{side}_cache"].astype(ml_dtypes.float8_e4m3fn)
    k, v = (
        to_torch(inputs[f"{side}_cache"][places].astype(float) * inputs.get(f"{side}_scale", 1))
        for side in "kv"
    )
    mask = batch_mask(queries, keys, True, attrs["window"])
    sinks = to_torch(inputs["sinks"]) if "sinks" in inputs else None
    outputs = plain(to_torch(inputs["q"]), k, v, mask, attrs["softcap"], sinks)
    yield Example("paged_attention", inputs, {n: from_torch(y) for n, y in outputs.items()}, attrs)


@agrees
def test_varlen_attention(draw):
    dtype, count, shared = (
        draw.choice([np.float64, *NARROW]),
        draw.integer(1, 3),
        draw.integer(1, 2),
    )
    queries, keys = ([draw.choice([0, 1, 6, 40]) for _ in range(count)] + [2] for _ in "qk")
    inputs = {
        "q": draw.array([sum(queries), shared * draw.integer(1, 3), 8], dtype),
        "k": draw.array([sum(keys), shared, 8], dtype),
        "v": draw.array([sum(keys), shared, 8], dtype),
        "q_offsets": offsets_of(queries),
        "kv_offsets": offsets_of(keys),
    }
    is_causal, window = draw.choice([(False, None), (True, None), (True, 3)])
    softcap = draw.choice([0, 1.5]) if dtype == np.float64 else 0
    mask = batch_mask(queries, keys, is_causal, window)
    attrs = {"is_causal": is_causal, "window": window, "softcap": softcap}

    def attention(q, k, v, **_):
        return plain(q, k, v, mask, softcap)["y"] if softcap else fused(q, k, v, mask)

    forward, backward = by_torch(draw, "varlen_attention", attention, inputs, attrs)
    if np.dtype(dtype).itemsize == 2:  # it adds up dk and dv tile by tile in their own type
        backward.keys["precision"] = {"intermediates": np.dtype(dtype).name}
    if dtype == np.float64:
        lse = plain(*(to_torch(inputs[name]) for name in "qkv"), mask, softcap)["lse"]
        forward.outputs["lse"] = from_torch(lse)
    yield from (forward, backward)


@agrees
def test_merge_attention_gives_the_attention_to_all_keys(draw):
    q, k, v = (to_torch(draw.array([rows, 2, 5])) for rows in (7, 4, 4))
    seen, is_first = (torch.from_numpy(draw.array([7, 4]) > 0) for _ in range(2))
    sides = {"a": plain(q, k, v, seen & is_first, 0), "b": plain(q, k, v, seen & ~is_first, 0)}
    inputs = {f"{n}_{side}": from_torch(y) for side in sides for n, y in sides[side].items()}
    outputs = {name: from_torch(y) for name, y in plain(q, k, v, seen, 0).items()}
    # The sides bring their own roundings with them.
    yield Example("merge_attention", inputs, outputs, keys={"tolerance": {"atol": 1e-13}})


@agrees
def test_cache_write(draw):
    dtype, shape = draw.choice([*NARROW, np.int8]), draw.shape(ranks=(4, 4))
    slots = draw.rng.permutation([*range(shape[0] * shape[1]), -1, -1])[: draw.integer(0, 9)]
    cache, x = draw.array(shape, dtype), draw.array([len(slots), *shape[2:]], dtype)
    kept = torch.from_numpy(slots[slots >= 0])
    y = to_torch(cache).flatten(0, 1).index_copy(0, kept, to_torch(x[slots >= 0])).view(shape)
    yield Example("cache_write", {"cache": cache, "x": x, "slots": slots}, {"y": from_torch(y)})
