"""Reductions, scans, softmax and the norms."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

case("reduce_sum reduce_min reduce_l2", x=[12, 96], attrs={"axes": [-1]})
case("reduce_sum reduce_min reduce_l2", x=[5, 1024], attrs={"axes": [-1]})
case("reduce_min reduce_l2", x=[40, 6], attrs={"axes": [-1]})
case("arg_min", x=[24, 128], attrs={"axis": -1})
case("arg_min", x=[24, 141], attrs={"axis": -1})
case("cum_sum", x=[6, 100], attrs={"axis": -1})
case("cum_sum", x=[4, 300], attrs={"axis": -1})
case("top_k", x=[8, 200], attrs={"k": 5})
case("top_k", x=[32, 8], attrs={"k": 2})
case("softmax log_softmax", x=[12, 50])
case("softmax log_softmax", x=[3, 640])
case("layer_norm", x=[10, 96], scale=[96], bias=[96])
case("layer_norm", x=[2, 3, 1000], scale=[1000], bias=[1000])
case("rms_norm", x=[10, 96], scale=[96])
case("rms_norm", x=[3, 1024], scale=[1024], attrs={"epsilon": 1e-06})
case("instance_norm", x=[2, 5, 9, 11], scale=[5], bias=[5])
case("instance_norm", x=[3, 4, 64], scale=[4], bias=[4])
case("group_norm", x=[2, 8, 6, 7], scale=[8], bias=[8], attrs={"num_groups": 2})
case("group_norm", x=[2, 16, 8, 8], scale=[16], bias=[16], attrs={"num_groups": 8})


def total(x):
    return x.sum(-1, keepdims=True)


def average(x):
    return x.mean(-1, keepdims=True)


def blocks(x, size):
    return [x[..., start : start + size] for start in range(0, x.shape[-1], size)]


def padded(x, multiple, value):
    margins = [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % multiple)]
    return np.pad(x, margins, constant_values=value)


@wrong("reduce_sum")
def tree_needs_power_of_two(x):
    """Halves the row until one is left, and loses the odd element of any level."""
    while x.shape[-1] > 1:
        half = x.shape[-1] // 2
        x = x[..., :half] + x[..., half : 2 * half]
    return x


@right("reduce_sum")
def lanes_then_butterfly(x):
    """32 lanes each sum a strided share, and then fold in halves."""
    lanes = sum(blocks(padded(x, 32, 0), 32))
    for half in (16, 8, 4, 2, 1):
        lanes = lanes[..., :half] + lanes[..., half:]
    return lanes


@wrong("reduce_min", dtypes=("f32", "bf16"))
def billion_for_infinity(x):
    """The running minimum starts at 1e9."""
    return x.min(-1, keepdims=True, initial=1e9)


@wrong("reduce_l2_backward", pattern="scaled_by_row")
def norm_guarded(x, dy):
    """Adds 1e-6 to the norm so as not to divide by zero."""
    norm = np.hypot.reduce(x, -1, keepdims=True)
    return dy * (x / (norm + 1e-6))


@wrong("arg_min")
def tail_index_is_local(x):
    """The loop for what is left after blocks of 32 counts from zero again."""
    best = x.argmin(-1)[..., None]
    body = x.shape[-1] // 32 * 32
    return np.where(best < body, best, best - body)


@wrong("cum_sum", pattern="end")
def block_totals_not_scanned(x):
    """A block of 64 is offset by its neighbour's total, not by those of all earlier blocks."""
    parts, carry = [], 0
    for block in blocks(x, 64):
        local = block.cumsum(-1)
        parts.append(local + carry)
        carry = local[..., -1:]
    return np.concatenate(parts, -1)


@right("cum_sum")
def doubling_scan(x):
    """Adds the row to itself, moved by 1, 2, 4 and so on."""
    y, step = x.copy(), 1
    while step < x.shape[-1]:
        y[..., step:] = y[..., step:] + y[..., :-step]
        step *= 2
    return y


@wrong("top_k")
def bits_as_signed_keys(x, k):
    """Compares the bits as signed integers, which orders negative values backward."""
    keys = np.ascontiguousarray(x).view(np.int32).astype(np.int64)
    indices = np.argsort(-keys, -1, kind="stable")[..., :k]
    return np.take_along_axis(x, indices, -1), indices


@wrong("softmax", pattern="scaled_by_row")
def spare_lanes_hold_minus_10000(x):
    """Pads the row to a multiple of 32 with -10000, which wins against lower logits."""
    lanes = padded(x, 32, -1e4)
    powers = np.exp(lanes - lanes.max(-1, keepdims=True))
    return (powers / total(powers))[..., : x.shape[-1]]


@right("softmax")
def merged_block_statistics(x):
    """Each block of 48 has its own maximum and sum, and a second step merges them."""
    floor = np.finfo(F32).min
    parts = blocks(x, 48)
    peaks = [part.max(-1, keepdims=True, initial=floor) for part in parts]
    peak = np.max(peaks, 0)
    divisor = sum(
        total(np.exp(part - own)) * np.exp(own - peak)
        for part, own in zip(parts, peaks, strict=True)
    )
    return np.exp(x - peak) / divisor


@wrong("log_softmax_backward", pattern="precision", dtypes=NARROW)
def narrow_sum_of_dy(x, dy, dtype):
    """Sums dy one element at a time in the tensor's own type."""
    running = np.zeros_like(dy[..., :1])
    for column in blocks(dy, 1):
        running = rounded(running + column, dtype)
    powers = np.exp(x - x.max(-1, keepdims=True))
    return dy - powers / total(powers) * running


@wrong("layer_norm")
def merge_forgets_gap_between_means(x, scale, bias, epsilon):
    """Adds the squared deviations of blocks of 256, each about its own mean, and no more."""
    squares = sum(total((block - average(block)) ** 2) for block in blocks(x, 256))
    return (x - average(x)) / np.sqrt(squares / x.shape[-1] + epsilon) * scale + bias


@right("layer_norm")
def welford_by_blocks(x, scale, bias, epsilon):
    """Merges the count, mean and squared deviations of blocks of 40 into running ones."""
    count, mean, squares = 0, 0, 0
    for block in blocks(x, 40):
        size, own = block.shape[-1], average(block)
        gap, share = own - mean, size / (count + size)
        squares = squares + total((block - own) ** 2) + gap * (gap * (count * share))
        mean, count = mean + gap * share, count + size
    return (x - mean) / np.sqrt(squares / count + epsilon) * scale + bias


@wrong("rms_norm", pattern=("scaled_by_row", "precision"))
def one_newton_step(x, scale, epsilon):
    """Guesses the inverse root from the bits and refines it only once."""
    square = (average(x * x) + epsilon).astype(F32)
    inverse = (np.int32(0x5F3759DF) - (square.view(np.int32) >> 1)).view(F32)
    for _ in range(1):
        inverse = inverse * (1.5 - 0.5 * square * inverse * inverse)
    return x * inverse * scale


@wrong("instance_norm")
def epsilon_as_floor(x, scale, bias, epsilon):
    """Takes the greater of the variance and epsilon instead of their sum."""
    planes = x.reshape(*x.shape[:2], -1)
    centred = planes - average(planes)
    deviation = np.sqrt(np.maximum(average(centred**2), epsilon))
    return (centred / deviation * scale[:, None] + bias[:, None]).reshape(x.shape)


@wrong("group_norm_backward")
def scale_outside_the_means(x, scale, bias, dy, num_groups, epsilon):
    """Multiplies by scale last, as batch norm may, though it varies within a group."""
    grouped = (len(x), num_groups, -1)
    centred = x.reshape(grouped) - average(x.reshape(grouped))
    inverse = 1 / np.sqrt(average(centred**2) + epsilon)
    unit = centred * inverse

    def project(gradient):
        g = gradient.reshape(grouped)
        return (inverse * (g - average(g) - unit * average(g * unit))).reshape(x.shape)

    dx = project(dy) * scale[:, None, None]
    return dx, (dy * unit.reshape(x.shape)).sum((0, 2, 3)), dy.sum((0, 2, 3))
