"""Softmax and the norms."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

case("softmax log_softmax", x=[9, 77])
case("softmax log_softmax", x=[4, 1000])
case("layer_norm", x=[9, 77], scale=[77], bias=[77])
case("layer_norm", x=[2, 3, 768], scale=[768], bias=[768])
case("rms_norm", x=[9, 77], scale=[77])
case("rms_norm", x=[4, 2048], scale=[2048], attrs={"epsilon": 1e-06})
case("group_norm", x=[3, 12, 7, 9], scale=[12], bias=[12], attrs={"num_groups": 3})
case(
    "batch_norm",
    x=[3, 12, 7, 9],
    scale=[12],
    bias=[12],
    mean=[12],
    var=[12],
    plain={"var": {"uniform": [0.5, 2]}},
)
case("lrn", x=[2, 16, 5, 5], attrs={"size": 5})


def row_sum(x):
    return x.sum(-1, keepdims=True)


def row_mean(x):
    return x.mean(-1, keepdims=True)


def shifted(x):
    return x - x.max(-1, keepdims=True)


def shares(powers):
    return powers / row_sum(powers)


def online(x, rescale):
    top, total = np.finfo(F32).min, F32(0)
    for start in range(0, x.shape[-1], 32):
        block = x[..., start : start + 32]
        new_top = np.maximum(top, block.max(-1, keepdims=True))
        total = total * (np.exp(top - new_top) if rescale else 1) + row_sum(np.exp(block - new_top))
        top = new_top
    return np.exp(x - top) / total


@right("softmax")
def online_softmax(x):
    """Finds the maximum and the sum in one pass."""
    return online(x, rescale=True)


@right("softmax")
def base_two(x):
    """Uses exp2, a sequential sum and a reciprocal."""
    powers = np.exp2(shifted(x) * F32(np.log2(np.e)))
    return powers * (1 / np.cumsum(powers, axis=-1)[..., -1:])


@wrong("softmax")
def maximum_not_subtracted(x):
    """Large logits overflow."""
    return shares(np.exp(x))


@wrong("softmax")
def maximum_starts_at_zero(x):
    """A row of very negative logits underflows."""
    return shares(np.exp(x - x.max(-1, keepdims=True, initial=0)))


@wrong("softmax")
def maximum_of_first_block(x):
    """The maximum is not shared between warps, and the first one's is used."""
    return shares(np.exp(x - x[..., :32].max(-1, keepdims=True)))


@wrong("softmax", pattern="scaled_by_row")
def sum_not_rescaled(x):
    """The online sum is not rescaled when the maximum rises."""
    return online(x, rescale=False)


@wrong("softmax", pattern="scaled_by_row")
def masked_lanes_load_zero(x):
    """Lanes past the row's end load 0 instead of minus infinity."""
    whole = np.pad(x, ((0, 0), (0, -x.shape[-1] % 16)))
    return shares(np.exp(shifted(whole)))[:, : x.shape[-1]]


@wrong("softmax", pattern="precision")
def cubic_exp(x):
    """exp is a cubic polynomial, good to about 1e-4."""
    power = np.maximum(shifted(x), -200) * F32(np.log2(np.e))
    whole = np.floor(power)
    part = power - whole
    return shares(np.exp2(whole) * (1 + part * (0.6951 + part * (0.2276 + part * 0.0771))))


@right("softmax_backward")
def from_recomputed_output(x, dy):
    """Recomputes y in f32."""
    y = shares(np.exp(shifted(x)))
    return y * (dy - row_sum(y * dy))


@wrong("softmax_backward")
def dot_tail_dropped(x, dy):
    """The dot product of y and dy takes whole vectors of 8."""
    y = shares(np.exp(shifted(x)))
    return y * (dy - row_sum((y * dy)[:, : x.shape[-1] // 8 * 8]))


@right("log_softmax")
def shifted_log_sum(x):
    """Subtracts the maximum, then the logarithm of the sum."""
    return shifted(x) - np.log(row_sum(np.exp(shifted(x))))


@wrong("log_softmax")
def log_of_softmax(x):
    """A probability that underflows gives minus infinity."""
    return np.log(shares(np.exp(shifted(x))))


@wrong("log_softmax", pattern="offset_by_row")
def sum_tail_dropped(x):
    """The sum takes whole vectors of 8."""
    return shifted(x) - np.log(row_sum(np.exp(shifted(x))[:, : x.shape[-1] // 8 * 8]))


def moments(x):
    mean = row_mean(x)
    return mean, row_mean((x - mean) ** 2)


def affine(x, mean, deviation, scale, bias):
    return (x - mean) / deviation * scale + bias


@right("layer_norm")
def two_pass(x, scale, bias, epsilon):
    """The mean, then the squared distances from it."""
    mean, variance = moments(x)
    return affine(x, mean, np.sqrt(variance + epsilon), scale, bias)


@right("layer_norm")
def welford(x, scale, bias, epsilon):
    """Updates the mean and the variance with each element."""
    mean = squares = F32(0)
    for count, value in enumerate(np.moveaxis(x[..., None], -2, 0), start=1):
        step = value - mean
        mean = mean + step / count
        squares = squares + step * (value - mean)
    return affine(x, mean, np.sqrt(squares / x.shape[-1] + epsilon), scale, bias)


@wrong("layer_norm")
def epsilon_outside_root(x, scale, bias, epsilon):
    """epsilon is added to the deviation."""
    mean, variance = moments(x)
    return affine(x, mean, np.sqrt(variance) + epsilon, scale, bias)


@wrong("layer_norm")
def unbiased_variance(x, scale, bias, epsilon):
    """The variance is divided by n - 1."""
    mean, variance = moments(x)
    return affine(
        x, mean, np.sqrt(variance * x.shape[-1] / (x.shape[-1] - 1) + epsilon), scale, bias
    )


@wrong("layer_norm", pattern="precision")
def variance_by_cancellation(x, scale, bias, epsilon):
    """The variance is the mean square less the squared mean."""
    mean = row_mean(x)
    return affine(x, mean, np.sqrt(np.maximum(row_mean(x**2) - mean**2, 0) + epsilon), scale, bias)


@wrong("layer_norm")
def masked_lanes_in_variance(x, scale, bias, epsilon):
    """Lanes past the row's end add the squared mean to the variance."""
    (mean, variance), n = moments(x), x.shape[-1]
    return affine(x, mean, np.sqrt(variance + mean**2 * (-n % 16) / n + epsilon), scale, bias)


@wrong("layer_norm", pattern="precision", dtypes=NARROW)
def narrow_mean(x, scale, bias, epsilon, dtype):
    """The mean passes through a buffer of the input's type."""
    mean, variance = moments(x)
    return affine(x, rounded(mean, dtype), np.sqrt(variance + epsilon), scale, bias)


def layer_gradients(x, scale, dy, epsilon, rows=slice(None), centre=True):
    mean, variance = moments(x)
    inverse = 1 / np.sqrt(variance + epsilon)
    unit, pull = (x - mean) * inverse, dy * scale
    dx = inverse * (pull - centre * row_mean(pull) - unit * row_mean(pull * unit))
    sums = [each.reshape(-1, x.shape[-1])[rows].sum(0) for each in (dy * unit, dy)]
    return dx, *sums


@right("layer_norm_backward")
def two_row_sums(x, scale, bias, dy, epsilon):
    """The usual closed form."""
    return layer_gradients(x, scale, dy, epsilon)


@wrong("layer_norm_backward", pattern="offset_by_row")
def mean_taken_as_constant(x, scale, bias, dy, epsilon):
    """No gradient flows through the mean."""
    return layer_gradients(x, scale, dy, epsilon, centre=False)


@wrong("layer_norm_backward")
def leftover_rows_lost(x, scale, bias, dy, epsilon):
    """The gradients of scale and bias take whole groups of 4 rows."""
    return layer_gradients(x, scale, dy, epsilon, rows=slice(x.size // x.shape[-1] // 4 * 4))


def by_root(x, squares, scale, epsilon):
    return x * (1 / np.sqrt(row_mean(squares) + epsilon)) * scale


@right("rms_norm")
def reciprocal_root(x, scale, epsilon):
    """Multiplies by the reciprocal of the root."""
    return by_root(x, x**2, scale, epsilon)


@wrong("rms_norm", pattern="scaled_by_row", dtypes=NARROW)
def squares_overflow(x, scale, epsilon, dtype):
    """x is squared before it is widened."""
    return by_root(x, rounded(x * x, dtype), scale, epsilon)


@wrong("rms_norm", pattern="scaled_by_row")
def epsilon_fixed(x, scale, epsilon):
    """epsilon is always 1e-5."""
    return by_root(x, x**2, scale, 1e-5)


def by_groups(x, scale, bias, groups, epsilon, group_of):
    mean, variance = (each[:, group_of, None] for each in moments(x.reshape(len(x), groups, -1)))
    return affine(x, mean, np.sqrt(variance + epsilon), scale[:, None, None], bias[:, None, None])


@right("group_norm")
def statistics_first(x, scale, bias, num_groups, epsilon):
    """One pass for the statistics, and one over the channels."""
    return by_groups(
        x, scale, bias, num_groups, epsilon, np.arange(x.shape[1]) // (x.shape[1] // num_groups)
    )


@wrong("group_norm")
def group_by_remainder(x, scale, bias, num_groups, epsilon):
    """A channel's group is its index modulo the number of groups."""
    return by_groups(x, scale, bias, num_groups, epsilon, np.arange(x.shape[1]) % num_groups)


def folded(x, scale, bias, mean, variance):
    factor = scale / np.sqrt(variance)
    return x * factor[:, None, None] + (bias - mean * factor)[:, None, None]


@right("batch_norm")
def one_factor_and_addend(x, scale, bias, mean, var, epsilon):
    """Folds the statistics into the scale and the bias."""
    return folded(x, scale, bias, mean, var + epsilon)


@wrong("batch_norm")
def epsilon_forgotten(x, scale, bias, mean, var, epsilon):
    """The folded factor lacks epsilon."""
    return folded(x, scale, bias, mean, var)


def across_channels(x, size, back, alpha, beta, bias):
    squares = np.pad(x**2, ((0, 0), (back, size - 1 - back), (0, 0), (0, 0)))
    total = sum(squares[:, start : start + x.shape[1]] for start in range(size))
    return x * (bias + alpha / size * total) ** -beta


@right("lrn")
def negative_power(x, size, alpha, beta, bias):
    """Multiplies by the power instead of dividing."""
    return across_channels(x, size, (size - 1) // 2, alpha, beta, bias)


@wrong("lrn")
def window_off_centre(x, size, alpha, beta, bias):
    """The window starts one channel early."""
    return across_channels(x, size, (size + 1) // 2, alpha, beta, bias)
