"""Decoding from a paged cache, with one query in each sequence."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.int32]


def paged_attention(
    q: Floats, k_cache: Floats, v_cache: Floats, page_table: Indices, kv_lengths: Indices
) -> Floats:
    _, page_size, kv_heads, head_size = k_cache.shape
    y = np.zeros((*q.shape[:2], v_cache.shape[3]), q.dtype)
    for b, length in enumerate(kv_lengths):
        if length == 0:
            continue
        page, place = np.divmod(np.arange(length), page_size)
        slots = page_table[b, page], place
        keys, values = k_cache[slots].astype(np.float32), v_cache[slots].astype(np.float32)
        queries = q[b].astype(np.float32).reshape(kv_heads, -1, head_size)
        scores = queries @ keys.transpose(1, 2, 0) / head_size**0.5
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        weights /= weights.sum(-1, keepdims=True)
        y[b] = (weights @ values.transpose(1, 0, 2)).reshape(y[b].shape)
    return y
