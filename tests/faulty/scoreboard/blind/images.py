"""Convolutions, pools, resizing and grid sampling."""

import numpy as np
from kit import F32, NARROW, case, right, tf32, truncated, wrong

case("conv", x=[2, 8, 9, 11], w=[6, 8, 3, 3], b=[6], attrs={"strides": [1, 1], "pads": [1] * 4})
case(
    "conv",
    x=[2, 4, 12, 13],
    w=[8, 1, 3, 3],
    b=[8],
    attrs={"strides": [2, 2], "pads": [1] * 4, "group": 4},
)
case("conv_transpose", x=[2, 6, 5, 7], w=[6, 4, 4, 4], attrs={"strides": [2, 2], "pads": [1] * 4})
case("conv_transpose", x=[2, 6, 5, 7], w=[6, 4, 3, 3], attrs={"strides": [2, 2], "pads": [1] * 4})

POOL = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
case("average_pool", x=[2, 3, 11, 13], attrs={**POOL, "count_include_pad": True})
case("average_pool", x=[2, 3, 12, 14], attrs={**POOL, "count_include_pad": True, "ceil_mode": True})
case("max_pool", x=[2, 3, 11, 13], attrs={**POOL, "dilations": [1, 1]})
case("max_pool", x=[2, 3, 12, 15], attrs={**POOL, "dilations": [2, 2]})

case("resize", x=[2, 3, 7, 9], attrs={"mode": "nearest", "sizes": [2, 3, 14, 18]})
case("resize", x=[2, 3, 12, 16], attrs={"mode": "nearest", "sizes": [2, 3, 6, 12]})
case("resize", x=[2, 3, 9, 11], attrs={"mode": "linear", "sizes": [2, 3, 14, 19]})
case("grid_sample", x=[2, 3, 9, 11], grid=[2, 8, 10, 2], attrs={"padding_mode": "border"})
case("grid_sample", x=[2, 3, 8, 7], grid=[2, 9, 12, 2], attrs={"padding_mode": "reflection"})


def framed(x, pads):
    return np.pad(x, [(0, 0), (0, 0), (pads[0], pads[2]), (pads[1], pads[3])])


def tap(offset, counts, strides):
    """The elements that one tap of a window meets as the window slides."""
    steps = zip(offset, counts, strides, strict=True)
    return (..., *(slice(start, start + (n - 1) * step + 1, step) for start, n, step in steps))


def patches(x, w, strides, pads):
    """[N, C, rows, columns, kernel height, kernel width]."""
    every = np.lib.stride_tricks.sliding_window_view(framed(x, pads), w.shape[2:], (2, 3))
    return every[:, :, :: strides[0], :: strides[1]]


def patches_by_filter(x, w, strides, pads, groups):
    """[N, filters, C / group, ...]: the patches of the group that `groups` gives each filter."""
    depth = w.shape[1]
    return patches(x, w, strides, pads)[:, groups[:, None] * depth + np.arange(depth)]


@wrong("conv")
def multiplier_interleaved(x, w, b, strides, pads, group):
    """Filter m reads group m % group, which is right only with one filter a group."""
    groups = np.arange(len(w)) % group
    windows = patches_by_filter(x, w, strides, pads, groups)
    return np.einsum("nmchwij,mcij->nmhw", windows, w) + b[:, None, None]


@right("conv")
def im2col_by_group(x, w, b, strides, pads, group):
    """Unfolds the input, and takes one matrix product for each sample and group."""
    windows = patches(x, w, strides, pads)
    rows, columns = windows.shape[2:4]
    unfolded = windows.transpose(0, 1, 4, 5, 2, 3).reshape(len(x), group, -1, rows * columns)
    y = w.reshape(group, len(w) // group, -1) @ unfolded
    return y.reshape(len(x), len(w), rows, columns) + b[:, None, None]


@wrong("conv_backward", pattern="precision", dtypes=("f32",))
def only_dw_in_tf32(x, w, b, dy, strides, pads, group):
    """The filters' gradient alone is computed from operands rounded to TF32."""
    groups = np.arange(len(w)) // (len(w) // group)
    windows = patches_by_filter(tf32(x), w, strides, pads, groups)
    dw = np.einsum("nmchwij,nmhw->mcij", windows, tf32(dy))
    dx = np.zeros_like(framed(x, pads))
    grouped = dy.reshape(len(x), group, -1, *dy.shape[2:])
    for i, j in np.ndindex(w.shape[2:]):
        weights = w[..., i, j].reshape(group, -1, w.shape[1])
        spread = np.einsum("ngmhw,gmc->ngchw", grouped, weights)
        dx[tap((i, j), dy.shape[2:], strides)] += spread.reshape(*x.shape[:2], *dy.shape[2:])
    return dx[tap(pads[:2], x.shape[2:], (1, 1))], dw, dy.sum((0, 2, 3))


@wrong("conv_transpose")
def taps_per_phase_rounded_down(x, w, strides, pads):
    """Gives each output phase kernel // stride taps, so an odd kernel loses its last ones."""
    kernel = np.array(w.shape[2:])
    rows, columns = (np.array(x.shape[2:]) - 1) * strides + kernel
    y = np.zeros((len(x), w.shape[1], rows, columns), F32)
    for i, j in np.ndindex(*(kernel // strides * strides)):
        y[tap((i, j), x.shape[2:], strides)] += np.einsum("nchw,cm->nmhw", x, w[..., i, j])
    return y[..., pads[0] : rows - pads[2], pads[1] : columns - pads[3]]


def window_starts(x, kernel_shape, strides, pads, ceil_mode=False):
    """For each spatial axis, where its windows start; the padding is below zero."""
    starts = []
    for axis, (size, step) in enumerate(zip(kernel_shape, strides, strict=True)):
        room = x.shape[2 + axis] + pads[axis] + pads[2 + axis] - size
        count = (room + (step - 1 if ceil_mode else 0)) // step + 1
        starts.append(np.arange(count) * step - pads[axis])
    return starts


def padded_areas(x, starts, kernel_shape, pads):
    """How much of each window lies on the image or its padding."""
    sides = [np.minimum(kernel_shape[a], x.shape[2 + a] + pads[2 + a] - starts[a]) for a in (0, 1)]
    return np.outer(*sides).astype(F32)


@wrong("average_pool", pattern="border")
def overhang_counted(x, kernel_shape, strides, pads, ceil_mode):
    """Divides by the whole kernel, also where ceil_mode lets a window pass the padding's end."""
    starts = window_starts(x, kernel_shape, strides, pads, ceil_mode)
    counts = [len(along) for along in starts]
    wide = framed(x, [*pads[:2], *kernel_shape])
    sums = sum(wide[tap(offset, counts, strides)] for offset in np.ndindex(*kernel_shape))
    return sums / F32(np.prod(kernel_shape))


def gathered(x, shares, first, last):
    """For each element of x, the sum of `shares` from its first window to its last."""
    dx = np.zeros_like(x)
    for i, j in np.ndindex(*(int((last[a] - first[a]).max()) + 1 for a in (0, 1))):
        rows, columns = first[0] + i, first[1] + j
        covers = np.outer(rows <= last[0], columns <= last[1])
        dx += np.where(covers, shares.take(rows, 2, mode="clip").take(columns, 3, mode="clip"), 0)
    return dx


def covering_windows(x, starts, kernel_shape):
    """For each spatial axis, the first and the last window that cover each index."""
    indices = [np.arange(size) for size in x.shape[2:]]
    first = [np.searchsorted(starts[a] + kernel_shape[a], indices[a], "right") for a in (0, 1)]
    last = [np.searchsorted(starts[a], indices[a], "right") - 1 for a in (0, 1)]
    return first, last


@wrong("average_pool_backward", pattern=("border", "end", "index"))
def extra_row_of_windows_ignored(x, dy, kernel_shape, strides, pads, ceil_mode):
    """Limits the rows of windows by a height worked out without ceil_mode."""
    starts = window_starts(x, kernel_shape, strides, pads, ceil_mode)
    first, last = covering_windows(x, starts, kernel_shape)
    height = len(window_starts(x, kernel_shape, strides, pads)[0])
    last[0] = np.minimum(last[0], height - 1)
    return gathered(x, dy / padded_areas(x, starts, kernel_shape, pads), first, last)


@right("average_pool_backward")
def gathers_from_windows(x, dy, kernel_shape, strides, pads, ceil_mode):
    """Each element of dx sums its shares of the windows that cover it."""
    starts = window_starts(x, kernel_shape, strides, pads, ceil_mode)
    shares = dy / padded_areas(x, starts, kernel_shape, pads)
    return gathered(x, shares, *covering_windows(x, starts, kernel_shape))


@wrong("max_pool", pattern="border")
def start_clamped_off_the_lattice(x, kernel_shape, strides, pads, dilations):
    """Clamps a window's start to zero, so a dilated one then steps on the wrong elements."""
    spans = [(size - 1) * step + 1 for size, step in zip(kernel_shape, dilations, strict=True)]
    for axis, starts in enumerate(window_starts(x, spans, strides, pads)):
        step = dilations[axis]
        lines = []
        for start in starts:
            taps = np.arange(max(start, 0), min(start + spans[axis], x.shape[2 + axis]), step)
            lines.append(x.take(taps, 2 + axis).max(2 + axis))
        x = np.stack(lines, 2 + axis)
    return x


def source_positions(old, new):
    """Half-pixel positions, as exact numerators over one denominator."""
    return (2 * np.arange(new) + 1) * old - new, 2 * new


def nearest_lower(numerators, denominator):
    return (numerators + denominator // 2 - 1) // denominator


def resampled(x, mode, sizes, nearest=nearest_lower):
    for axis in (3, 2):
        numerators, denominator = source_positions(x.shape[axis], sizes[axis])
        if mode == "nearest":
            x = x.take(nearest(numerators, denominator), axis, mode="clip")
            continue
        low, rest = np.divmod(numerators, denominator)
        rest = rest.reshape(-1, *[1] * (3 - axis)).astype(F32)
        before, after = x.take(low, axis, mode="clip"), x.take(low + 1, axis, mode="clip")
        x = before * ((denominator - rest) / denominator) + after * (rest / denominator)
    return x


@wrong("resize")
def nearest_ties_to_even(x, mode, sizes):
    """Rounds positions with rint, so every other tie goes up."""
    return resampled(x, mode, sizes, lambda top, bottom: np.rint(top / bottom).astype(int))


@wrong("resize", pattern="biased", dtypes=NARROW)
def blend_stored_truncated(x, mode, sizes, dtype):
    """Blends in f32, and drops the extra bits when it stores."""
    return truncated(resampled(x, mode, sizes), dtype)


@right("resize")
def two_passes_integer_positions(x, mode, sizes):
    """Resamples the width and then the height, with positions from integer arithmetic."""
    return resampled(x, mode, sizes)


def unnormalised(x, grid):
    """Positions in pixels, as (x, y), and the image's (width, height)."""
    size = np.array(x.shape[:1:-1], F32)
    return ((grid + 1) * size - 1) / 2, size


def reflected(position, size):
    """The position folded into the image, and the slope of that folding."""
    phase = np.mod(position + 0.5, 2 * size)
    return np.minimum(phase, 2 * size - phase) - 0.5, np.where(phase < size, F32(1), F32(-1))


def corners(x, position, size):
    """For each bilinear tap: its index in NHWC, its two weights and their slopes."""
    position = np.clip(np.nan_to_num(position), 0, size - 1)
    low = np.minimum(np.floor(position), size - 2)
    sample = np.arange(len(x))[:, None, None]
    for corner in np.ndindex(2, 2):
        at = low.astype(int) + corner
        weights = np.where(corner, position - low, 1 - (position - low))
        yield (sample, at[..., 1], at[..., 0]), weights, np.array(corner, F32) * 2 - 1


@wrong("grid_sample")
def reflected_only_once(x, grid, padding_mode):
    """Mirrors a position once, and clamps one that is more than an image away."""
    position, size = unnormalised(x, grid)
    if padding_mode == "reflection":
        beyond = np.where(position > size - 0.5, 2 * size - 1 - position, position)
        position = np.where(position < -0.5, -1 - position, beyond)
    pixels = x.transpose(0, 2, 3, 1)
    y = sum(pixels[at] * w.prod(-1, keepdims=True) for at, w, _ in corners(x, position, size))
    return y.transpose(0, 3, 1, 2)


@wrong("grid_sample_backward")
def clamp_passes_gradient(x, grid, dy, padding_mode):
    """A position that was clamped to the border still gets the image's slope there."""
    position, size = unnormalised(x, grid)
    slope = F32(1)
    if padding_mode == "reflection":
        position, slope = reflected(position, size)
    pixels, dy = x.transpose(0, 2, 3, 1), dy.transpose(0, 2, 3, 1)
    dx, dgrid = np.zeros_like(pixels), np.zeros_like(grid)
    for at, weights, signs in corners(x, position, size):
        np.add.at(dx, at, dy * weights.prod(-1, keepdims=True))
        dgrid += (pixels[at] * dy).sum(-1, keepdims=True) * signs * weights[..., ::-1]
    return dx.transpose(0, 3, 1, 2), dgrid * slope * size / 2
