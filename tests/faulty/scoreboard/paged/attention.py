"""paged_attention, varlen_attention, merge_attention and cache_write.

Each operator has one plain kernel, whose keyword arguments are the places where the others differ.
"""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

LOG2_E = F32(np.log2(np.e))


def index(*shape):
    return {"shape": list(shape), "dtype": "i32"}


def caches(*shape, **keys):
    return {name: {"shape": list(shape), **keys} for name in ("k_cache", "v_cache")}


def table(batch, width):
    return {"page_table": index(batch, width), "kv_lengths": index(batch)}


LSE = {"lse": {}}
case("paged_attention", q=[5, 8, 32], **caches(40, 16, 2, 32), **table(5, 20), outputs=LSE)
case(
    "paged_attention",
    q=[40, 4, 16],
    **caches(30, 8, 2, 16),
    **table(5, 9),
    q_offsets=index(6),
    sinks=[4],
    attrs={"window": 20, "softcap": 8},
    outputs=LSE,
)
case(
    "paged_attention",
    q=[5, 8, 32],
    **caches(20, 16, 1, 32, dtype="f8e4m3fn"),
    **table(5, 5),
    k_scale=[],
    v_scale=[],
    plain={"k_scale": None, "v_scale": None},
)
OFFSETS = {"q_offsets": index(6), "kv_offsets": index(6)}
case(
    "varlen_attention", q=[30, 4, 16], k=[70, 2, 16], v=[70, 2, 8], **OFFSETS, attrs={"softcap": 8}
)
case(
    "varlen_attention",
    q=[30, 2, 16],
    k=[70, 2, 16],
    v=[70, 2, 16],
    **OFFSETS,
    attrs={"is_causal": True, "window": 12},
)
case("merge_attention", y_a=[5, 4, 24], lse_a=[5, 4], y_b=[5, 4, 24], lse_b=[5, 4])
case("cache_write", cache=[40, 12, 2, 5], x=[21, 2, 5], slots=index(21))


# --- One sequence. Scores are [heads, queries, keys]; a part is y with its lse ---


def for_each_head(x, heads):
    return np.repeat(x, heads // x.shape[1], axis=1).transpose(1, 0, 2)


def band(queries, keys, window, lead=None):
    """Which keys each query sees."""
    lead = keys - queries if lead is None else lead
    age = np.arange(queries)[:, None] + lead - np.arange(keys)
    return (age >= 0) & (age < (np.inf if window is None else window))


def capped(scores, cap):
    return F32(cap) * np.tanh(scores / F32(cap)) if cap else scores


def peak_of(scores):
    top = scores.max(-1, keepdims=True, initial=-np.inf)
    return np.where(top == -np.inf, F32(0), top)


def finish(y, top, total):
    return y / np.where(total == 0, 1, total), top + np.log(total)


def whole(scores, v, peak=peak_of):
    top = peak(scores)
    powers = np.exp(scores - top)
    return finish(powers @ v, top, powers.sum(-1, keepdims=True))


def online(scores, v, operand=F32, running=F32, rescale=True, stuck_at_zero=False):
    """In tiles of 16 keys, with powers of two."""
    top = np.full((*scores.shape[:2], 1), -np.inf, F32)
    total, y = np.zeros_like(top), np.zeros((*scores.shape[:2], v.shape[-1]), F32)
    for start in range(0, scores.shape[-1], 16):
        tile = scores[..., start : start + 16] * LOG2_E
        new_top = np.maximum(top, tile.max(-1, keepdims=True))
        shift = np.where(new_top == -np.inf, F32(0), new_top)
        powers, fade = np.exp2(tile - shift), np.exp2(top - shift)
        part = rounded(powers, operand) @ v[:, start : start + 16]
        y = rounded(y * (fade if rescale else 1) + part, running)
        total = total * fade + powers.sum(-1, keepdims=True)
        top = shift if stuck_at_zero else new_top
    return finish(y, top / LOG2_E, total)


def merged(parts):
    ys, lses = (np.stack(each, -1) for each in zip(*parts, strict=True))
    top = peak_of(lses)
    powers = np.exp(lses - top)
    terms = np.where(lses == -np.inf, 0, powers * ys)
    return finish(terms.sum(-1), top[..., 0], powers.sum(-1))


def split(scores, v, ways=4, store=F32, size=None, merge=merged):
    size = -(-scores.shape[-1] // ways) if size is None else size
    cuts = [slice(i * size, (i + 1) * size) for i in range(ways)]
    parts = [whole(scores[..., cut], v[:, cut]) for cut in cuts]
    return merge([(rounded(y, store), lse) for y, lse in parts])


def attend(
    q, k, v, seen, scale, softcap, softmax=whole, share=for_each_head, cap=capped, hidden=-np.inf
):
    heads, size = q.shape[1:]
    scores = q.transpose(1, 0, 2) @ share(k, heads).mT * F32(scale or size**-0.5)
    return softmax(np.where(seen, cap(scores, softcap), F32(hidden)), share(v, heads))


def joined(parts):
    y, lse = (np.concatenate(each, 1).transpose(1, 0, 2) for each in zip(*parts, strict=True))
    return y, lse[..., 0]


# --- paged_attention ---


def gathered(cache, pages, length):
    position = np.arange(length)
    return cache[pages[position // cache.shape[1]], position % cache.shape[1]].astype(F32)


def with_sink(part, sink):
    return merged([part, (np.zeros_like(part[0]), np.zeros_like(part[1]) + sink)])


def paged(x, gather=gathered, sees=band, sink=with_sink, widen=np.multiply, **changes):
    offsets, parts = x.get("q_offsets", range(len(x["q"]) + 1)), []
    for b, (pages, length) in enumerate(zip(x["page_table"], x["kv_lengths"], strict=True)):
        q = x["q"][offsets[b] : offsets[b + 1]]
        k, v = (widen(gather(x[f"{s}_cache"], pages, length), x.get(f"{s}_scale", 1)) for s in "kv")
        seen = sees(len(q), length, x["window"])
        seen = np.pad(seen, ((0, 0), (0, len(k) - length)))
        part = attend(q, k, v, seen, x["scale"], x["softcap"], **changes)
        parts.append(sink(part, x["sinks"][:, None, None]) if "sinks" in x else part)
    return joined(parts)


@right("paged_attention")
def whole_rows(**x):
    """Gathers a sequence's keys, and holds all its scores at once."""
    return paged(x)


@right("paged_attention")
def online_for_tensor_cores(dtype, **x):
    """An online softmax by exp2. The weights, and a scaled cache, are rounded to the type of q."""
    return paged(
        x,
        softmax=lambda scores, v: online(scores, v, operand=dtype),
        widen=lambda cache, scale: rounded(cache * scale, dtype),
    )


@right("paged_attention")
def split_keys(**x):
    """Four splits of the keys, merged by their lse."""
    return paged(x, softmax=split)


@right("paged_attention")
def split_keys_stored_narrow(dtype, **x):
    """Likewise, with each split's output stored in the type of y."""
    return paged(x, softmax=lambda scores, v: split(scores, v, store=dtype))


@right("paged_attention")
def scales_folded(**x):
    """k_scale goes into the scale of the scores, and v_scale multiplies the result."""
    scale, gain = x.pop("k_scale", 1) * x["q"].shape[-1] ** -0.5, x.pop("v_scale", 1)
    y, lse = paged(x | {"scale": scale})
    return y * gain, lse


@wrong("paged_attention")
def pages_taken_as_consecutive(**x):
    """Only a sequence's first page is looked up."""

    def gather(cache, pages, length):
        return gathered(cache, (pages[0] + np.arange(len(pages))) % len(cache), length)

    return paged(x, gather=gather)


@wrong("paged_attention")
def table_rows_packed(**x):
    """The table's stride is taken to be the page count of the longest sequence."""
    width = max(-(-x["kv_lengths"].max() // x["k_cache"].shape[1]), 1)
    rows = x["page_table"].ravel()[: len(x["kv_lengths"]) * width].reshape(-1, width)
    return paged(x | {"page_table": rows})


@wrong("paged_attention")
def newest_key_dropped(**x):
    """The length is taken to be that before this step's token."""
    return paged(x, sees=lambda q, k, window: band(q, k, window) & (np.arange(k) < max(k - 1, 1)))


@wrong("paged_attention")
def lone_key_on_last_page_dropped(**x):
    """The pages are counted from the last position, and not from the length."""
    size = x["k_cache"].shape[1]

    def sees(queries, keys, window):
        pages = max(-(-(keys - 1) // size), 1)
        return band(queries, keys, window) & (np.arange(keys) < pages * size)

    return paged(x, sees=sees)


@wrong("paged_attention")
def full_last_page_dropped(**x):
    """The last page is taken to hold length % size keys, which is none if it is full."""
    size = x["k_cache"].shape[1]
    return paged(
        x, sees=lambda q, k, w: band(q, k, w) & (np.arange(k) < k - size * (k % size == 0))
    )


@wrong("paged_attention")
def last_page_read_whole(**x):
    """The end of the last page gets the weight 0, but its values are multiplied by that."""
    size = x["k_cache"].shape[1]
    return paged(x, gather=lambda cache, pages, n: gathered(cache, pages, n + -n % size))


@wrong("paged_attention")
def last_page_unmasked(**x):
    """The end of the last page counts."""
    return paged(x | {"kv_lengths": x["kv_lengths"] + -x["kv_lengths"] % x["k_cache"].shape[1]})


@wrong("paged_attention")
def one_page_too_many(**x):
    """After a full page it loads the next in the table. That is masked, and multiplied by 0."""
    size = x["k_cache"].shape[1]

    def gather(cache, pages, n):
        return gathered(cache, pages, min(n + size * (n % size == 0 < n), len(pages) * size))

    return paged(x, gather=gather)


@wrong("paged_attention")
def empty_sequence_gives_nan(**x):
    """It divides by a total of 0."""
    y, lse = paged(x)
    return np.where(lse[..., None] == -np.inf, np.nan, y), lse


@wrong("paged_attention")
def empty_sequence_has_finite_lse(**x):
    """The running maximum starts from the lowest f32."""
    y, lse = paged(x)
    return y, np.maximum(lse, np.finfo(F32).min)


@wrong("paged_attention")
def lse_in_base_two(**x):
    """The logarithm is left as exp2 needs it."""
    y, lse = paged(x)
    return y, lse * LOG2_E


@wrong("paged_attention")
def queries_aligned_first(**x):
    """Several queries are taken to be a sequence's first positions."""
    return paged(x, sees=lambda q, k, window: band(q, k, window, lead=0 if q > 1 else None))


@wrong("paged_attention")
def sees_one_key_ahead(**x):
    """The causal mask is off by one."""
    return paged(x, sees=lambda q, k, w: band(q, k, w and w + 1, lead=k - q + 1))


@wrong("paged_attention")
def window_one_too_wide(**x):
    """The window does not count the query's own key."""
    return paged(x, sees=lambda q, k, w: band(q, k, w and w + 1))


@wrong("paged_attention")
def window_of_last_query(**x):
    """Keys before the last query's window are skipped for all the queries."""
    return paged(x, sees=lambda q, k, w: band(q, k, w) & (np.arange(k) >= k - (w or k)))


@wrong("paged_attention")
def shared_heads_by_remainder(**x):
    """A query head's key head is found with % instead of /."""
    return paged(x, share=lambda k, heads: k[:, np.arange(heads) % k.shape[1]].transpose(1, 0, 2))


@wrong("paged_attention")
def no_maximum(**x):
    """Nothing is subtracted before exp."""
    return paged(x, softmax=lambda scores, v: whole(scores, v, peak=lambda _: F32(0)))


@wrong("paged_attention")
def masks_with_minus_ten_thousand(**x):
    """A hidden key has a finite score. It also pads the keys to a tile with zeros."""

    def gather(cache, pages, n):
        return np.pad(gathered(cache, pages, n), ((0, -n % 16), (0, 0), (0, 0)))

    return paged(x, gather=gather, hidden=-1e4)


@wrong("paged_attention")
def output_not_rescaled(**x):
    """The running output is not rescaled when the maximum rises."""
    return paged(x, softmax=lambda scores, v: online(scores, v, rescale=False))


@wrong("paged_attention", pattern="precision", dtypes=NARROW)
def narrow_running_output(dtype, **x):
    """The running output is kept in the output's type between tiles."""
    return paged(x, softmax=lambda scores, v: online(scores, v, running=dtype))


@wrong("paged_attention")
def splits_rounded_down(**x):
    """The keys that are left over by four equal splits are lost."""
    return paged(x, softmax=lambda scores, v: split(scores, v, size=max(scores.shape[-1] // 4, 1)))


@wrong("paged_attention", pattern="precision", dtypes=NARROW)
def narrow_lse_of_splits(dtype, **x):
    """Each split's lse is stored in the output's type."""

    def merge(parts):
        return merged([(y, rounded(lse, dtype)) for y, lse in parts])

    return paged(x, softmax=lambda scores, v: split(scores, v, merge=merge))


@wrong("paged_attention")
def sink_in_every_split(**x):
    """Each of two splits starts from the sink."""
    return paged(x, sink=lambda part, sink: with_sink(with_sink(part, sink), sink))


@wrong("paged_attention")
def sink_scaled(**x):
    """The sink is multiplied by the scale."""
    return paged(x, sink=lambda part, sink: with_sink(part, sink * x["q"].shape[-1] ** -0.5))


@wrong("paged_attention")
def sink_capped(**x):
    """The sink goes through the cap."""
    return paged(x, sink=lambda part, sink: with_sink(part, capped(sink, x["softcap"])))


@wrong("paged_attention")
def sink_not_in_lse(**x):
    """The sink weighs on y alone."""
    return paged(x, sink=lambda part, sink: (with_sink(part, sink)[0], part[1]))


@wrong("paged_attention")
def cap_by_two_exponentials(**x):
    """tanh is a quotient of exponentials, which overflow."""

    def cap(scores, limit):
        up, down = np.exp(scores / F32(limit or 1)), np.exp(-scores / F32(limit or 1))
        return F32(limit) * (up - down) / (up + down) if limit else scores

    return paged(x, cap=cap)


@wrong("paged_attention")
def scales_swapped(**x):
    """k_scale multiplies v, and v_scale k."""
    return paged(x | {"k_scale": x.get("v_scale", 1), "v_scale": x.get("k_scale", 1)})


@wrong("paged_attention", pattern="precision")
def scaled_cache_back_in_fp8(**x):
    """The product with the scale is stored in the cache's type."""
    kept = x["k_cache"].dtype
    return paged(x, widen=lambda cache, scale: rounded(cache * scale, kept))


@wrong("paged_attention", pattern="precision")
def weights_in_fp8(**x):
    """The weights are rounded to the cache's type, and not the values to that of q."""
    return paged(x, softmax=lambda scores, v: online(scores, v, operand=x["v_cache"].dtype))


# --- varlen_attention ---


def sequences(x, sees):
    """For each, its rows of q and of k, and which keys each query sees."""
    for b in range(len(x["q_offsets"]) - 1):
        rows, keys = (slice(*x[name][b : b + 2]) for name in ("q_offsets", "kv_offsets"))
        shape = len(x["q"][rows]), len(x["k"][keys])
        yield rows, keys, sees(*shape, x["window"]) if x["is_causal"] else np.ones(shape, bool)


def varlen(x, sees=band, **changes):
    q, k, v, scale, softcap = (x[name] for name in ("q", "k", "v", "scale", "softcap"))
    return joined(
        attend(q[rows], k[keys], v[keys], seen, scale, softcap, **changes)
        for rows, keys, seen in sequences(x, sees)
    )


@right("varlen_attention")
def one_sequence_at_a_time(**x):
    """Holds all of a sequence's scores at once."""
    return varlen(x)


@right("varlen_attention")
def online_by_exp2(dtype, **x):
    """An online softmax whose weights are rounded to the type of v."""
    return varlen(x, softmax=lambda scores, v: online(scores, v, operand=dtype))


@wrong("varlen_attention")
def causal_from_top_left(**x):
    """The first query is level with the first key."""
    return varlen(x, sees=lambda q, k, window: band(q, k, window, lead=0))


@wrong("varlen_attention")
def keys_by_query_offsets(**x):
    """q_offsets serves for both."""
    return varlen(x | {"kv_offsets": x["q_offsets"]})


@wrong("varlen_attention")
def stops_at_empty_sequence(**x):
    """Equal offsets mislead the search for a row's sequence, which finds the empty one."""
    empty = np.flatnonzero(np.diff(x["q_offsets"])[:-1] == 0)
    offsets = x["q_offsets"].copy()
    offsets[empty + 1] = offsets[empty + 2]
    return varlen(x | {"q_offsets": offsets})


@wrong("varlen_attention")
def query_without_keys_gives_nan(**x):
    """It divides by a total of 0."""
    y, lse = varlen(x)
    return np.where(lse[..., None] == -np.inf, np.nan, y), lse


@wrong("varlen_attention")
def maximum_zero_after_hidden_tile(**x):
    """A tile that the window hides leaves the running maximum at 0."""
    return varlen(x, softmax=lambda scores, v: online(scores, v, stuck_at_zero=True))


def gradients(
    x, sees=band, operand=F32, through_cap=True, merge=lambda heads: heads.sum(2), start=0
):
    q, k, v, heads, cap = x["q"], x["k"], x["v"], x["q"].shape[1], x["softcap"]
    scale = F32(q.shape[-1] ** -0.5)
    dq, dk, dv = np.zeros_like(q), np.full_like(k, start), np.full_like(v, start)
    for rows, keys, seen in sequences(x, sees):
        if not len(seen):
            continue
        qs, dy = q[rows].transpose(1, 0, 2), x["dy"][rows].transpose(1, 0, 2)
        ks, vs = for_each_head(k[keys], heads), for_each_head(v[keys], heads)
        scores = capped(qs @ ks.mT * scale, cap)
        y, lse = whole(np.where(seen, scores, -np.inf), vs)
        weights = np.where(seen, np.exp(scores - lse), 0)
        ds = weights * (dy @ vs.mT - (dy * rounded(y, operand)).sum(-1, keepdims=True))
        ds = rounded(ds * (1 - (scores / cap) ** 2 if cap and through_cap else 1) * scale, operand)
        dq[rows] = (ds @ ks).transpose(1, 0, 2)
        for to, each in ((dk, ds.mT @ qs), (dv, rounded(weights, operand).mT @ dy)):
            shape = seen.shape[1], k.shape[1], heads // k.shape[1], each.shape[-1]
            to[keys] = merge(each.transpose(1, 0, 2).reshape(shape))
    return dq, dk, dv


@right("varlen_attention_backward")
def from_lse(**x):
    """Makes the weights again from lse, and takes their row term from dy and y."""
    return gradients(x)


@right("varlen_attention_backward")
def from_stored_output(dtype, **x):
    """y, the weights and the scores' gradient are rounded to the tensors' type."""
    return gradients(x, operand=dtype)


@wrong("varlen_attention_backward")
def unmet_keys_unwritten(**x):
    """A sequence without queries leaves its dk and dv as they were."""
    return gradients(x, start=np.nan)


@wrong("varlen_attention_backward")
def cap_has_no_slope(**x):
    """The gradient does not go through the cap."""
    return gradients(x, through_cap=False)


@wrong("varlen_attention_backward")
def window_one_too_narrow(**x):
    """The window loses its oldest key."""
    return gradients(x, sees=lambda q, k, w: band(q, k, w and w - 1))


@wrong("varlen_attention_backward")
def shared_heads_overwrite(**x):
    """Query heads that share a key head store to its gradients instead of adding."""
    return gradients(x, merge=lambda heads: heads[:, :, -1])


# --- merge_attention ---


def merge(y_a, lse_a, y_b, lse_b, how=merged):
    y, lse = how([(y_a, lse_a[..., None]), (y_b, lse_b[..., None])])
    return y, lse[..., 0]


def by_weights(parts, weigh, blend=lambda term, lse: np.where(lse == -np.inf, 0, term)):
    (y_a, a), (y_b, b) = parts
    lse = np.logaddexp(a, b)
    y = blend(weigh(a, b, lse) * y_a, a) + blend(weigh(b, a, lse) * y_b, b)
    return np.where(lse == -np.inf, 0, y), lse


def from_total(own, other, lse):
    return np.exp(own - lse)


@right("merge_attention")
def by_maximum(y_a, lse_a, y_b, lse_b):
    """Subtracts the greater lse, and divides by the sum of the weights."""
    return merge(y_a, lse_a, y_b, lse_b)


@right("merge_attention")
def by_merged_lse(**x):
    """Weighs each side by exp of its lse less the result's."""
    return merge(**x, how=lambda parts: by_weights(parts, from_total))


@right("merge_attention")
def by_sigmoid_and_exp2(**x):
    """Weighs each side by the sigmoid of the difference, in base two."""

    def weigh(own, other, _):
        return 1 / (1 + np.exp2(other * LOG2_E - own * LOG2_E))

    return merge(**x, how=lambda parts: by_weights(parts, weigh))


@wrong("merge_attention")
def plain_exponentials(**x):
    """Nothing is subtracted before exp."""

    def weigh(own, other, _):
        return np.exp(own) / (np.exp(own) + np.exp(other))

    return merge(**x, how=lambda parts: by_weights(parts, weigh))


@wrong("merge_attention")
def relative_to_first_side(y_a, lse_a, y_b, lse_b):
    """lse_a is subtracted, whether or not it is the greater."""
    ratio = np.exp(lse_b - lse_a)[..., None]
    y = (y_a + np.where(ratio == 0, 0, ratio * y_b)) / (1 + ratio)
    right_y, lse = merge(y_a, lse_a, y_b, lse_b)
    return np.where(lse_a[..., None] == -np.inf, right_y, y), lse


@wrong("merge_attention")
def lse_taken_in_base_two(y_a, lse_a, y_b, lse_b):
    """It uses exp2 and log2."""
    y, lse = merge(y_a, lse_a / LOG2_E, y_b, lse_b / LOG2_E)
    return y, lse * LOG2_E


@wrong("merge_attention")
def both_sides_empty_give_nan(**x):
    """It subtracts minus infinity from itself."""
    y, lse = merge(**x)
    return np.where(lse[..., None] == -np.inf, np.nan, y), lse


@wrong("merge_attention")
def empty_side_multiplied(**x):
    """An empty side's y, which may never have been written, is multiplied by 0."""
    return merge(**x, how=lambda parts: by_weights(parts, from_total, lambda term, _: term))


@wrong("merge_attention", pattern="precision", dtypes=NARROW)
def narrow_weights(dtype, **x):
    """The weights are rounded to the type of y."""
    return merge(**x, how=lambda p: by_weights(p, lambda *lse: rounded(from_total(*lse), dtype)))


# --- cache_write ---


def written(cache, x, slots, kept, place=np.divmod):
    y = cache.copy()
    y[place(slots[kept], cache.shape[1])] = x[kept]
    return y


@right("cache_write")
def by_page_and_place(cache, x, slots):
    """Skips the negative slots."""
    return written(cache, x, slots, slots >= 0)


@wrong("cache_write")
def padding_wraps_to_last_slot(cache, x, slots):
    """A slot of -1 is counted from the end."""
    return written(cache, x, slots, slice(None))


@wrong("cache_write")
def padding_clamped_to_first_slot(cache, x, slots):
    """A slot of -1 becomes 0."""
    return written(cache, x, np.maximum(slots, 0), slice(None))


@wrong("cache_write")
def slot_zero_skipped(cache, x, slots):
    """The test for padding is `slot <= 0`."""
    return written(cache, x, slots, slots > 0)


@wrong("cache_write")
def stops_at_padding(cache, x, slots):
    """Padding is taken to come only at the end."""
    return written(cache, x, slots, np.cumsum(slots < 0) == 0)


@wrong("cache_write")
def page_size_taken_as_power_of_two(cache, x, slots):
    """The place is found with a mask of bits."""
    return written(cache, x, slots, slots >= 0, lambda at, size: (at // size, at & (size - 1)))


@wrong("cache_write")
def last_token_lost(cache, x, slots):
    """The grid of pairs of tokens is rounded down."""
    return written(cache, x, slots, (slots >= 0) & (np.arange(len(x)) < len(x) // 2 * 2))
