import numpy as np
import torch
from torch.nn import functional

from reference.peers import NARROW, Example, agrees, by_torch, from_torch, to_torch


@agrees
def test_attention_against_the_fused_kernel(draw):
    dtype = draw.choice([np.float64, *NARROW])
    shared, group, size = draw.integer(1, 2), draw.integer(1, 3), draw.choice([3, 8, 64])
    queries, keys = draw.choice([1, 5, 70]), draw.choice([1, 9, 150])
    shapes = {"q": [2, shared * group, queries, size]} | dict.fromkeys(
        "kv", (2, shared, keys, size)
    )
    inputs = {name: draw.array(shape, dtype) for name, shape in shapes.items()}
    attrs = {"is_causal": draw.flag()} | ({"scale": 0.3} if draw.flag() else {})

    def attention(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, enable_gqa=True, **attrs)

    forward, backward = by_torch(draw, "attention", attention, inputs, attrs)
    if np.dtype(dtype).itemsize == 2:  # it adds up dk and dv tile by tile in their own type
        backward.keys["precision"] = {"intermediates": np.dtype(dtype).name}
    yield from (forward, backward)


def stages(attrs, q, k, v, mask=None, past_key=None, past_value=None, nonpad_kv_seqlen=None):
    """Every output, from whole tensors."""
    is_packed, past = q.ndim == 3, 0 if past_key is None else past_key.shape[2]
    if is_packed:
        q = q.unflatten(2, (attrs["q_num_heads"], -1)).transpose(1, 2)
        k, v = (x.unflatten(2, (attrs["kv_num_heads"], -1)).transpose(1, 2) for x in (k, v))
    if past_key is not None:
        k, v = torch.cat([past_key, k], 2), torch.cat([past_value, v], 2)
    group, cap, keys = q.shape[1] // k.shape[1], attrs["softcap"], k.shape[2]
    plain = q @ k.repeat_interleave(group, 1).mT / q.shape[3] ** 0.5
    scores = capped = cap * torch.tanh(plain / cap) if cap else plain
    if mask is not None:
        added = torch.where(mask, 0, -torch.inf) if mask.dtype == torch.bool else mask
        scores = scores + functional.pad(added, (0, keys - mask.shape[-1]), value=-torch.inf)
    count = keys if nonpad_kv_seqlen is None else nonpad_kv_seqlen.view(-1, 1, 1, 1)
    query, key = torch.arange(q.shape[2]).view(-1, 1), torch.arange(keys)
    lead = past if attrs["causal_align"] == "top_left" else count - q.shape[2]
    scores = scores.masked_fill(
        (key >= count) | (key > query + lead) & attrs["is_causal"], -torch.inf
    )
    weights = scores.softmax(-1)
    y = weights @ v.repeat_interleave(group, 1)
    return {
        "y": y.transpose(1, 2).flatten(2) if is_packed else y,
        "present_key": k,
        "present_value": v,
        "qk_matmul_output": [plain, capped, scores, weights][attrs["qk_matmul_output_mode"]],
        "lse": scores.logsumexp(-1),
    }


def draw_heads(draw, is_packed, heads, tokens, size):
    return draw.array([2, tokens, heads * size] if is_packed else [2, heads, tokens, size])


@agrees
def test_attention_with_every_input_and_output(draw):
    shared, group, is_packed = draw.integer(1, 2), draw.integer(1, 3), draw.flag()
    queries, past = draw.choice([1, 3, 5, 67]), draw.choice([0, 4])
    keys = queries + draw.integer(0, 3)
    inputs = {
        "q": draw_heads(draw, is_packed, shared * group, queries, 4),
        "k": draw_heads(draw, is_packed, shared, keys, 4),
        "v": draw_heads(draw, is_packed, shared, keys, 3),
    }
    if draw.flag():
        shape = [*draw.part_of([2, shared * group, queries]), draw.integer(1, past + keys)]
        is_kept = (draw.array(shape) > 0) | (np.arange(shape[-1]) == 0)
        inputs["mask"] = is_kept if draw.flag() else draw.array(shape)
    if past:
        inputs["past_key"] = draw.array([2, shared, past, 4])
        inputs["past_value"] = draw.array([2, shared, past, 3])
    elif draw.flag():
        inputs["nonpad_kv_seqlen"] = draw.rng.integers(queries, keys + 1, [2])
    attrs = {
        "q_num_heads": shared * group,
        "kv_num_heads": shared,
        "is_causal": draw.flag(),
        "causal_align": draw.choice(["top_left", "bottom_right"]),
        "softcap": draw.choice([0, 1.5]),
        "qk_matmul_output_mode": draw.integer(0, 3),
    }
    yield from by_torch(draw, "attention", lambda **x: stages(attrs, **x)["y"], inputs, attrs)
    outputs = stages(attrs, **{name: to_torch(x) for name, x in inputs.items()})
    named = {name: from_torch(y) for name, y in outputs.items() if name == "y" or draw.flag()}
    yield Example("attention", inputs, named, attrs)


@agrees
def test_rotary_embedding_against_complex_products(draw):
    heads, tokens, pairs, still = (draw.integer(1, 4) for _ in range(4))
    is_packed, rows = draw.flag(), draw.integer(1, 2)
    attrs = {"interleaved": draw.flag(), "num_heads": heads, "rotary_embedding_dim": 2 * pairs}
    inputs = {"x": draw_heads(draw, is_packed, heads, tokens, 2 * pairs + still)}
    table = [rows, tokens, pairs]
    if draw.flag():
        table, inputs["positions"] = [7, pairs], draw.rng.integers(0, 7, [rows, tokens])
    inputs |= {"cos": draw.array(table), "sin": draw.array(table)}

    def rotate(x, cos, sin, positions=...):
        x = x.unflatten(2, (heads, -1)).transpose(1, 2) if is_packed else x
        shape, axis = ((pairs, 2), -1) if attrs["interleaved"] else ((2, pairs), -2)
        points = torch.complex(*x[..., : 2 * pairs].unflatten(-1, shape).unbind(axis))
        points = points * torch.complex(cos, sin)[positions].unsqueeze(1)
        turned = torch.stack([points.real, points.imag], axis).flatten(-2)
        y = torch.cat([turned, x[..., 2 * pairs :]], -1)
        return y.transpose(1, 2).flatten(2) if is_packed else y

    yield from by_torch(draw, "rotary_embedding", rotate, inputs, attrs)
