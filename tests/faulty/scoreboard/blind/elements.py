"""Unary and binary operators, data movement, gather and scatter."""

import numpy as np
from kit import F32, case, right, wrong

case("mish sigmoid floor", x=[7, 129])
case("mish sigmoid floor", x=[2, 8, 16, 16])
case("gelu", x=[7, 129], attrs={"approximate": "tanh"})
case("gelu", x=[4, 1024], attrs={"approximate": "tanh"})
case("swish", x=[7, 129])
case("swish", x=[4, 512], attrs={"alpha": 1.702})
case("mod", a=[7, 129], b=[7, 129], attrs={"fmod": True})
case("mod", a=[16, 64], b=[64], attrs={"fmod": True})
case("mul", a=[2, 6, 8, 8], b=[6, 1, 1])
case("mul", a=[2, 6, 7, 7], b=[6, 1, 1])
case("prelu", x=[2, 6, 8, 8], slope=[6, 1, 1])
case("prelu", x=[3, 5, 13, 11], slope=[5, 1, 1])
case("pad", x=[2, 3, 9, 11], attrs={"pads": [0, 0, 1, 1, 0, 0, 1, 1], "mode": "edge"})
case("pad", x=[1, 4, 12, 10], attrs={"pads": [0, 0, 2, 1, 0, 0, 1, 2], "mode": "reflect"})
case("transpose", x=[2, 9, 4, 16], attrs={"perm": [0, 2, 1, 3]})
case("transpose", x=[2, 5, 7, 9], attrs={"perm": [0, 2, 3, 1]})
case("gather", x=[50, 24], indices=[20])
case("gather", x=[30, 17], indices=[4, 25])
case("scatter_elements", x=[9, 16], indices=[6, 16], updates=[6, 16], attrs={"reduction": "add"})
case("scatter_elements", x=[9, 16], indices=[6, 11], updates=[6, 11], attrs={"reduction": "add"})


def logistic(x):
    small = np.exp(-abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


@wrong("mish")
def one_exp_without_threshold(x):
    """Writes tanh(softplus) as n / (n + 2) for every x, though n overflows above 44."""
    power = np.exp(x)
    n = power * (power + 2)
    return x * (n / (n + 2))


@wrong("sigmoid", pattern="precision")
def interpolated_table(x):
    """Interpolates in a table with eight entries a unit, and is exact beyond its ends."""
    knots = np.linspace(-8, 8, 129)
    return np.where(abs(x) < 8, np.interp(x, knots, logistic(knots)), logistic(x)).astype(F32)


@wrong("floor", dtypes=("f32", "bf16"))
def through_int32(x):
    """Converts every finite value to a saturating 32-bit integer and back."""
    whole = np.clip(np.trunc(x), -(2.0**31), 2.0**31)
    return np.where(np.isfinite(x), whole - (whole > x), x)


@wrong("gelu")
def cubic_coefficient_mistyped(x):
    """A digit of 0.044715 is missing."""
    return x * logistic(2 * 0.7978845608028654 * (x + 0.04715 * x * x * x))


@wrong("swish_backward")
def inner_derivative_lost(x, dy, alpha):
    """The sigmoid's derivative lacks the factor alpha."""
    gate = logistic(alpha * x)
    return dy * (gate + x * gate * logistic(-alpha * x))


@wrong("mod")
def from_rounded_quotient(a, b):
    """Takes a - trunc(a / b) * b in f32, which loses the remainder of a large quotient."""
    return a - np.trunc(a / b) * b


@wrong("mul")
def channel_of_first_lane(a, b):
    """A vector of four takes its first lane's factor, even if it crosses into the next plane."""
    position = np.arange(a.size) // 4 * 4
    channel = position // (a.shape[2] * a.shape[3]) % a.shape[1]
    return a * b.ravel()[channel].reshape(a.shape)


@wrong("prelu_backward")
def last_partial_of_dslope_lost(x, slope, dy):
    """Each plane gives dslope a partial sum for every 64 elements; the count is rounded down."""
    terms = np.where(x < 0, x * dy, 0).reshape(*x.shape[:2], -1)
    summed = terms.shape[-1] // 64 * 64
    dslope = terms[..., :summed].sum((0, 2))
    return np.where(x > 0, dy, slope * dy), dslope.reshape(slope.shape)


@wrong("pad", pattern=("unwritten", "border"))
def corners_skipped(x, pads, mode, out):
    """Fills the four margins from the input, and so never reaches the corners."""
    top, left = pads[2:4]
    rows, columns = slice(top, top + x.shape[2]), slice(left, left + x.shape[3])
    padded = np.pad(x, list(zip(pads[:4], pads[4:], strict=True)), mode)
    out[..., rows, :] = padded[..., rows, :]
    out[..., columns] = padded[..., columns]


@wrong("transpose", pattern="transposed")
def inverse_permutation(x, perm):
    """Walks the input by the inverse permutation, which only a swap of axes forgives."""
    return x.transpose(np.argsort(perm)).reshape([x.shape[axis] for axis in perm])


@wrong("scatter_elements")
def pitch_of_indices(x, indices, updates):
    """Finds the target with the row length of indices, not that of x."""
    y = x.flatten()
    pitch = indices.shape[1]
    np.add.at(y, indices % len(x) * pitch + np.arange(indices.shape[1]), updates)
    return y.reshape(x.shape)


def sorted_by_row(x, indices, dy):
    rows = indices.ravel() % len(x)
    order = np.argsort(rows, kind="stable")
    return rows[order], dy.reshape(len(rows), -1)[order]


def run_sums(rows, terms):
    targets, starts = np.unique(rows, return_index=True)
    return targets, np.add.reduceat(terms, starts)


@wrong("gather_backward")
def run_split_between_blocks(x, indices, dy):
    """Blocks of 32 sorted indices store their sums, so a run that spans two loses a part."""
    rows, terms = sorted_by_row(x, indices, dy)
    dx = np.zeros_like(x)
    for start in range(0, len(rows), 32):
        targets, sums = run_sums(rows[start : start + 32], terms[start : start + 32])
        dx[targets] = sums
    return dx


@right("gather_backward")
def sorted_runs(x, indices, dy):
    """Sorts the indices and sums each run of equal ones."""
    targets, sums = run_sums(*sorted_by_row(x, indices, dy))
    dx = np.zeros_like(x)
    dx[targets] = sums
    return dx
