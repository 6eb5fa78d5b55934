"""Convolution and pooling, over two spatial axes."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, tf32, truncated, wrong

case("conv", x=[2, 19, 9, 11], w=[6, 19, 3, 3], b=[6], attrs={"pads": [1, 1, 1, 1]})
case(
    "conv",
    x=[2, 8, 12, 13],
    w=[4, 8, 3, 2],
    b=[4],
    attrs={"strides": [2, 2], "dilations": [1, 2], "pads": [0, 1, 1, 0]},
)
case(
    "conv_transpose",
    x=[2, 6, 5, 7],
    w=[6, 4, 3, 3],
    b=[4],
    attrs={"strides": [2, 2], "output_padding": [1, 1]},
)
case(
    "conv_transpose",
    x=[1, 8, 6, 6],
    w=[8, 3, 4, 4],
    b=[3],
    attrs={"strides": [2, 2], "pads": [1, 1, 1, 1]},
)
case(
    "max_pool average_pool",
    x=[2, 5, 11, 12],
    attrs={"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]},
)
case("max_pool average_pool", x=[1, 8, 8, 8], attrs={"kernel_shape": [2, 2], "strides": [2, 2]})
case("global_average_pool", x=[2, 9, 7, 7])
case("global_average_pool", x=[1, 6, 56, 56])


def padded(x, attrs, value=0.0):
    top, left, bottom, right_ = attrs["pads"] or (0, 0, 0, 0)
    return np.pad(x, ((0, 0), (0, 0), (top, bottom), (left, right_)), constant_values=value)


def cropped(x, attrs):
    top, left, bottom, right_ = attrs["pads"] or (0, 0, 0, 0)
    return x[..., top : x.shape[2] - bottom, left : x.shape[3] - right_]


def taps(image, kernel, attrs):
    """For each place in the window, a view of the elements that it meets."""
    (sh, sw), (dh, dw) = attrs["strides"] or (1, 1), attrs["dilations"] or (1, 1)
    height, width = image.shape[2] - (kernel[0] - 1) * dh, image.shape[3] - (kernel[1] - 1) * dw
    return [
        image[..., i * dh : i * dh + height : sh, j * dw : j * dw + width : sw]
        for i, j in np.ndindex(*kernel)
    ]


def filters(w):
    return [w[..., i, j] for i, j in np.ndindex(*w.shape[2:])]


def tap_products(image, w, attrs):
    pairs = zip(taps(image, w.shape[2:], attrs), filters(w), strict=True)
    return [np.einsum("nchw,mc->nmhw", tap, weights) for tap, weights in pairs]


def convolve(image, w, b, attrs):
    return sum(tap_products(image, w, attrs)) + b[:, None, None]


@right("conv")
def tap_by_tap(x, w, b, **attrs):
    """One matrix product for each place in the window."""
    return convolve(padded(x, attrs), w, b, attrs)


@right("conv")
def image_to_columns(x, w, b, **attrs):
    """One matrix product over unfolded windows."""
    columns = np.stack(taps(padded(x, attrs), w.shape[2:], attrs), axis=2)
    y = np.tensordot(w.reshape(*w.shape[:2], -1), columns, ((1, 2), (1, 2))).swapaxes(0, 1)
    return y + b[:, None, None]


@wrong("conv", pattern="border")
def padding_reads_next_row(x, w, b, **attrs):
    """The column is not checked, so the right padding holds the next row's start."""
    image, (_, left, _, right_) = padded(x, attrs), attrs["pads"]
    if right_:
        image[..., :-1, -1] = image[..., 1:, left]
    return convolve(image, w, b, attrs)


@wrong("conv")
def pads_swapped(x, w, b, **attrs):
    """The padding meant for the ends goes before."""
    pads = attrs["pads"][2:] + attrs["pads"][:2]
    return convolve(padded(x, {"pads": pads}), w, b, attrs)


@wrong("conv")
def channel_tail_dropped(x, w, b, **attrs):
    """Input channels are taken in whole blocks of 8."""
    c = x.shape[1] // 8 * 8
    return convolve(padded(x[:, :c], attrs), w[:, :c], b, attrs)


@wrong("conv", pattern=("tail", "offset_by_row"))
def bias_tail_missing(x, w, b, **attrs):
    """The bias is loaded in whole vectors of 4."""
    bias = np.where(np.arange(b.size) < b.size // 4 * 4, b, 0)
    return convolve(padded(x, attrs), w, bias, attrs)


@wrong("conv", pattern="precision", dtypes=("f32",))
def conv_in_tf32(x, w, b, **attrs):
    """The operands are rounded to TF32."""
    return convolve(tf32(padded(x, attrs)), tf32(w), b, attrs)


@wrong("conv", pattern="precision", dtypes=NARROW)
def taps_added_in_output(x, w, b, dtype, **attrs):
    """Each tap's product is added to the stored output."""
    y = b[:, None, None]
    for part in tap_products(padded(x, attrs), w, attrs):
        y = rounded(y + part, dtype)
    return y


def add_to(view, part):
    view += part


def spread(image, values, w, attrs, update=add_to):
    for tap, weights in zip(taps(image, w.shape[2:], attrs), filters(w), strict=True):
        update(tap, np.einsum("nmhw,mc->nchw", values, weights))
    return image


def conv_gradients(x, w, dy, attrs, update=add_to):
    image = padded(x, attrs)
    dx = cropped(spread(np.zeros_like(image), dy, w, attrs, update), attrs)
    dw = np.stack(
        [np.einsum("nchw,nmhw->mc", tap, dy) for tap in taps(image, w.shape[2:], attrs)], axis=-1
    )
    return dx, dw.reshape(w.shape), dy.sum((0, 2, 3))


@right("conv_backward")
def scattered_taps(x, w, b, dy, **attrs):
    """Scatters dy through each tap."""
    return conv_gradients(x, w, dy, attrs)


@wrong("conv_backward")
def overlaps_overwrite(x, w, b, dy, **attrs):
    """Overlapping windows store to dx instead of adding."""
    return conv_gradients(x, w, dy, attrs, np.copyto)


@wrong("conv_backward")
def last_row_left_out_of_dw(x, w, b, dy, **attrs):
    """The filters' gradient takes output rows two at a time, and loses an odd one."""
    dx, _, db = conv_gradients(x, w, dy, attrs)
    even = dy.copy()
    even[:, :, dy.shape[2] // 2 * 2 :] = 0
    return dx, conv_gradients(x, w, even, attrs)[1], db


def transposed(x, w, attrs):
    sizes = zip(
        x.shape[2:], attrs["strides"], w.shape[2:], attrs["output_padding"] or (0, 0), strict=True
    )
    shape = [(size - 1) * stride + kernel + extra for size, stride, kernel, extra in sizes]
    return cropped(spread(np.zeros((len(x), w.shape[1], *shape), F32), x, w, attrs), attrs)


@right("conv_transpose")
def columns_to_image(x, w, b, **attrs):
    """Scatters x through each tap."""
    return transposed(x, w, attrs) + b[:, None, None]


@wrong("conv_transpose", pattern="border")
def output_padding_without_bias(x, w, b, **attrs):
    """The output padding is filled with zeros after the bias is added."""
    y = transposed(x, w, attrs) + b[:, None, None]
    rows, columns = attrs["output_padding"] or (0, 0)
    y[:, :, y.shape[2] - rows :] = y[..., y.shape[3] - columns :] = 0
    return y


@wrong("conv_transpose")
def filter_flipped(x, w, b, **attrs):
    """The filter is flipped once too often."""
    return transposed(x, w[..., ::-1, ::-1], attrs) + b[:, None, None]


def windows(x, attrs, padding):
    return np.stack(taps(padded(x, attrs, padding), attrs["kernel_shape"], attrs))


@right("max_pool")
def running_maximum(x, **attrs):
    """Pads with minus infinity."""
    return windows(x, attrs, -np.inf).max(0)


@wrong("max_pool", pattern="border")
def padding_wins(x, **attrs):
    """The padding counts as zeros."""
    return windows(x, attrs, 0).max(0)


@wrong("max_pool")
def starts_from_flt_min(x, **attrs):
    """The maximum starts at the smallest positive number instead of the lowest."""
    return windows(x, attrs, -np.inf).max(0, initial=np.finfo(F32).tiny)


@wrong("max_pool")
def nan_dropped(x, **attrs):
    """fmax passes over NaN."""
    return np.fmax.reduce(windows(x, attrs, -np.inf))


def route(x, dy, attrs, chosen, update=add_to):
    dx = np.zeros_like(padded(x, attrs))
    for tap, mask in zip(taps(dx, attrs["kernel_shape"], attrs), chosen, strict=True):
        update(tap, np.where(mask, dy, 0))
    return cropped(dx, attrs)


def first_maximum(values):
    return [values.argmax(0) == tap for tap in range(len(values))]


@right("max_pool_backward")
def last_of_equals(x, dy, **attrs):
    """A tie goes to the last element."""
    return route(x, dy, attrs, first_maximum(windows(x, attrs, -np.inf)[::-1])[::-1])


@wrong("max_pool_backward")
def every_tie_gets_all(x, dy, **attrs):
    """Each element that equals the maximum gets the whole gradient."""
    values = windows(x, attrs, -np.inf)
    return route(x, dy, attrs, values == values.max(0))


@wrong("max_pool_backward")
def shared_maximum_loses_updates(x, dy, **attrs):
    """An element that wins two windows keeps one gradient."""
    chosen = first_maximum(windows(x, attrs, -np.inf))
    return route(x, dy, attrs, chosen, lambda view, part: np.copyto(view, part, where=part != 0))


@right("average_pool")
def times_reciprocal(x, **attrs):
    """Multiplies by the reciprocal of the count."""
    return windows(x, attrs, 0).sum(0) * (1 / windows(np.ones_like(x), attrs, 0).sum(0))


@wrong("average_pool", pattern=("border", "scaled_by_row"))
def padding_counted(x, **attrs):
    """The divisor is always the window's size."""
    return windows(x, attrs, 0).mean(0)


@wrong("average_pool", pattern="biased", dtypes=NARROW)
def truncated_average(x, dtype, **attrs):
    """The store drops the low bits."""
    return truncated(windows(x, attrs, 0).sum(0) / windows(np.ones_like(x), attrs, 0).sum(0), dtype)


@right("global_average_pool")
def rows_then_columns(x):
    """The mean of the rows' means."""
    return x.mean(3, keepdims=True).mean(2, keepdims=True)


@wrong("global_average_pool", pattern="precision", dtypes=NARROW)
def narrow_plane_sum(x, dtype):
    """The sum is kept in the output's type."""
    total = np.add.accumulate(x.reshape(*x.shape[:2], -1).astype(dtype), axis=-1)[..., -1]
    return (total.astype(F32) / x[0, 0].size)[..., None, None]
