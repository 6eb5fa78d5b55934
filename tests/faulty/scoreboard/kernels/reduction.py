"""Reductions, searches and scans, all along the last axis."""

import numpy as np
from kit import F16, F32, NARROW, case, right, rounded, truncated, wrong

ROWS = {"axes": [1], "keepdims": False}
case("reduce_sum reduce_mean reduce_max reduce_l2 reduce_log_sum_exp", x=[24, 75], attrs=ROWS)
case("reduce_sum reduce_mean", x=[4, 1031], attrs=ROWS)
case("reduce_prod", x=[24, 13], attrs=ROWS)
case("arg_max", x=[24, 300], attrs={"axis": 1, "keepdims": False})
case("top_k", x=[12, 150], attrs={"k": 5})
case("cum_sum", x=[6, 150], attrs={"axis": 1})


def blocks(x, size):
    return [x[:, start : start + size] for start in range(0, x.shape[1], size)]


@wrong("reduce_sum")
def tail_dropped(x):
    """Elements after the last vector of 8 are left out."""
    return x[:, : x.shape[1] // 8 * 8].sum(1)


@wrong("reduce_sum")
def tail_overlaps(x):
    """The last vector is moved back to fit, and what it overlaps is counted twice."""
    return x[:, : x.shape[1] // 8 * 8].sum(1) + x[:, -8:].sum(1)


@wrong("reduce_sum", pattern="precision", dtypes=NARROW)
def narrow_accumulator(x, dtype):
    """The running sum has the tensor's type."""
    return np.add.accumulate(x.astype(dtype), 1)[:, -1]


@wrong("reduce_sum", pattern="precision", dtypes=NARROW)
def narrow_partials(x, dtype):
    """Blocks of 32 hand their sums over in the tensor's type."""
    return sum(rounded(block.sum(1), dtype) for block in blocks(x, 32))


@wrong("reduce_mean", pattern="scaled")
def padded_count(x):
    """It divides by the length rounded up to 8."""
    return x.sum(1) / (-(-x.shape[1] // 8) * 8)


@wrong("reduce_mean")
def mean_of_means(x):
    """Blocks of 64 count alike, though the last is shorter."""
    return np.mean([block.mean(1) for block in blocks(x, 64)], 0)


@wrong("reduce_mean", dtypes=("f16",))
def sum_stored_first(x):
    """The sum passes through f16 before the division, and can overflow there."""
    return rounded(x.sum(1), F16) / x.shape[1]


@wrong("reduce_mean", pattern="biased", dtypes=NARROW)
def store_truncates(x, dtype):
    """The store drops the low bits."""
    return truncated(x.mean(1), dtype)


@wrong("reduce_max")
def starts_at_zero(x):
    """The running maximum starts at 0, or at FLT_MIN."""
    return x.max(1, initial=0)


@wrong("reduce_max")
def last_skipped(x):
    """The loop ends one element early."""
    return x[:, :-1].max(1)


@right("reduce_max")
def nan_kept(x):
    """A maximum that hands NaN on."""
    return np.maximum.reduce(x, 1)


@wrong("reduce_max")
def nan_skipped(x):
    """fmaxf, which passes over NaN."""
    return np.fmax.reduce(x, 1)


@wrong("reduce_l2", dtypes=("f16",))
def squares_in_half(x):
    """Each square is taken in f16, and overflows from 256 on."""
    return np.sqrt(rounded(x * x, F16).sum(1))


@wrong("reduce_log_sum_exp")
def no_maximum(x):
    """No maximum is taken out."""
    return np.log(np.exp(x).sum(1))


@wrong("reduce_log_sum_exp")
def global_maximum(x):
    """The whole tensor's maximum is taken out, not each row's."""
    return np.log(np.exp(x - x.max()).sum(1)) + x.max()


@wrong("reduce_prod_backward")
def divides_by_x(x, dy):
    """The product over x, which is NaN at a zero."""
    return (dy * x.prod(1))[:, None] / x


@wrong("reduce_mean_backward", pattern="scaled")
def wrong_count(x, dy):
    """It divides by the number of all elements, not of those reduced."""
    return np.broadcast_to(dy[:, None] / x.size, x.shape)


@wrong("reduce_max_backward")
def ties_all_paid(x, dy):
    """Every element that equals the maximum gets the whole gradient."""
    return dy[:, None] * (x == x.max(1, keepdims=True))


@wrong("arg_max")
def last_of_equals(x):
    """>= in the comparison, so the last of equal values wins."""
    return x.shape[1] - 1 - x[:, ::-1].argmax(1)


@wrong("arg_max")
def index_in_a_byte(x):
    """The index travels in 8 bits."""
    return x.argmax(1) % 256


@wrong("arg_max", dtypes=("f32",))
def packed_key(x):
    """Value and index share 32 bits, which leaves 16 for the value."""
    return (x.view(np.uint32) >> 16 << 16).view(F32).argmax(1)


def best(x, k):
    return np.argsort(x, 1, kind="stable")[:, ::-1][:, :k]


def first_best(x, k):
    return x.shape[1] - 1 - best(x[:, ::-1], k)


@wrong("top_k")
def one_for_each_lane(x, k):
    """Each of 32 lanes keeps only its own best."""
    kept = np.full_like(x, -np.inf)
    for lane in range(32):
        at = np.arange(len(x)), x[:, lane::32].argmax(1) * 32 + lane
        kept[at] = x[at]
    return np.take_along_axis(x, first_best(kept, k), 1), first_best(kept, k)


@wrong("top_k")
def index_repeated(x, k):
    """Indices are looked up by value afterwards, so equal values get the same one."""
    y = np.take_along_axis(x, best(x, k), 1)
    return y, (x[:, None, :] == y[:, :, None]).argmax(2)


@wrong("top_k", pattern="reversed")
def worst_first(x, k):
    """The heap is emptied from its least element."""
    indices = first_best(x, k)[:, ::-1]
    return np.take_along_axis(x, indices, 1), indices


@wrong("cum_sum", pattern="tail")
def carry_lost(x):
    """The second block of 128 starts from 0."""
    return np.hstack([block.cumsum(1) for block in blocks(x, 128)])


@wrong("cum_sum", pattern="shifted")
def exclusive(x):
    """Each element is left out of its own sum."""
    return np.pad(x.cumsum(1)[:, :-1], ((0, 0), (1, 0)))


@wrong("cum_sum", pattern=("precision", "end"), dtypes=NARROW)
def narrow_carry(x, dtype):
    """Each block of 32 takes its carry from the stored output."""
    parts = [np.zeros((len(x), 1), F32)]
    for block in blocks(x, 32):
        parts.append(rounded(parts[-1][:, -1:] + block.cumsum(1), dtype))
    return np.hstack(parts[1:])


@wrong("cum_sum_backward")
def not_reversed(dy):
    """The gradient is summed from the front."""
    return dy.cumsum(1)


@right("reduce_sum")
def sequential(x):
    """One running sum."""
    return x.cumsum(1)[:, -1]


@right("reduce_sum")
def pairwise(x):
    """NumPy's tree."""
    return x.sum(1)


@right("reduce_sum")
def split(x):
    """Blocks of 32, joined from the last."""
    return sum(block.sum(1) for block in reversed(blocks(x, 32)))


@right("reduce_mean")
def scaled_first(x):
    """Each term is multiplied by 1 / n."""
    return (x * F32(1 / x.shape[1])).cumsum(1)[:, -1]


@right("reduce_l2")
def rescaled(x):
    """Scaled by the largest magnitude, as BLAS does."""
    largest = np.maximum(abs(x).max(1), F32(1e-30))
    return largest * np.sqrt(np.square(x / largest[:, None]).sum(1))


@right("reduce_log_sum_exp")
def online(x):
    """Blocks of 16, joined by logaddexp."""
    return np.logaddexp.reduce([np.logaddexp.reduce(block, 1) for block in blocks(x, 16)])


@right("reduce_max_backward")
def ties_shared(x, dy):
    """Equal maxima share the gradient."""
    chosen = (x == x.max(1, keepdims=True)).astype(F32)
    return dy[:, None] * chosen / chosen.sum(1, keepdims=True)


@right("top_k")
def by_sorting(x, k):
    """A stable sort."""
    return np.take_along_axis(x, first_best(x, k), 1), first_best(x, k)


@right("cum_sum")
def doubling(x):
    """A scan in log n steps."""
    y, step = x.copy(), 1
    while step < x.shape[1]:
        y[:, step:] = y[:, step:] + y[:, :-step]
        step *= 2
    return y
