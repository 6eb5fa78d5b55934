"""resize, grid_sample and spatial_transformer, all bilinear over two axes."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

case("resize", x=[2, 3, 7, 9], attrs={"mode": "linear", "sizes": [2, 3, 16, 20]})
case("resize", x=[1, 2, 10, 300], attrs={"mode": "linear", "scales": [1, 1, 0.75, 0.7]})
case("grid_sample", x=[2, 3, 8, 11], grid=[2, 7, 9, 2], plain={"grid": {"uniform": [-1, 1]}})
case(
    "grid_sample",
    x=[1, 2, 40, 64],
    grid=[1, 12, 12, 2],
    attrs={"align_corners": True},
    plain={"grid": {"uniform": [-1, 1]}},
)
case("spatial_transformer", x=[3, 2, 9, 12], theta=[3, 2, 3], attrs={"size": [10, 7]})


def centres(x, attrs):
    """For the last two axes, where each output element lies in the input."""
    for axis in (2, 3):
        scale = attrs["scales"][axis] if attrs["scales"] else attrs["sizes"][axis] / x.shape[axis]
        size = attrs["sizes"][axis] if attrs["sizes"] else int(x.shape[axis] * scale)
        yield (np.arange(size, dtype=F32) + 0.5) * F32(1 / scale) - 0.5


def tent(at, size):
    """The weight of each input element for each position."""
    return np.maximum(1 - np.abs(at[..., None] - np.arange(size, dtype=F32)), 0)


def clamped_tents(x, places):
    return [
        tent(np.clip(at, 0, size - 1), size) for at, size in zip(places, x.shape[2:], strict=True)
    ]


def separable(x, down, across):
    return down @ x @ across.T


@right("resize")
def weight_matrices(x, **attrs):
    """One matrix product for each axis."""
    return separable(x, *clamped_tents(x, centres(x, attrs)))


@right("resize")
def by_differences(x, **attrs):
    """Interpolates as a + t * (b - a)."""
    y = x
    for at in centres(x, attrs):
        y = y.swapaxes(2, 3)
        at = np.clip(at, 0, y.shape[3] - 1)
        low, high = y[..., at.astype(int)], y[..., np.ceil(at).astype(int)]
        y = low + (at - np.floor(at)) * (high - low)
    return y


@wrong("resize", pattern="border")
def edge_not_clamped(x, **attrs):
    """Taps outside the image count as zeros."""
    return separable(x, *map(tent, centres(x, attrs), x.shape[2:]))


@wrong("resize")
def scale_recomputed(x, **attrs):
    """The scale is taken from the rounded sizes, not as given."""
    sizes = [*x.shape[:2], *map(len, centres(x, attrs))]
    return separable(x, *clamped_tents(x, centres(x, {"sizes": sizes, "scales": None})))


@wrong("resize", dtypes=NARROW)
def narrow_coordinates(x, dtype, **attrs):
    """Positions are held in the type of x."""
    return separable(x, *clamped_tents(x, [rounded(at, dtype) for at in centres(x, attrs)]))


@wrong("resize", pattern="precision")
def texture_weights(x, **attrs):
    """The weights have 8 fractional bits, as a texture unit's do."""
    return separable(x, *clamped_tents(x, [np.round(at * 256) / 256 for at in centres(x, attrs)]))


@right("resize_backward")
def transposed_weights(x, dy, **attrs):
    """Gathers through the transposed weights."""
    return separable(dy, *(weights.T for weights in clamped_tents(x, centres(x, attrs))))


@wrong("resize_backward", pattern="border")
def clamped_tap_lost(x, dy, **attrs):
    """Where both taps are the edge element, only one adds to it."""
    return separable(dy, *(weights.T for weights in map(tent, centres(x, attrs), x.shape[2:])))


def pixels(x, grid, align_corners):
    sizes = np.array(x.shape[:1:-1], F32)
    return (grid + 1) / 2 * (sizes - 1) if align_corners else ((grid + 1) * sizes - 1) / 2


def corners(x, at, floor=np.floor):
    """For each corner: its channels-last index, its weight, and that weight's two slopes."""
    low, last = floor(at), np.array(x.shape[:1:-1]) - 1
    for corner in np.array([(0, 0), (1, 0), (0, 1), (1, 1)], F32):
        place = low + corner
        inside = ((place >= 0) & (place <= last)).all(-1, keepdims=True)
        shares = np.where(corner, at - low, 1 - (at - low)) * inside
        column, row = np.moveaxis(np.clip(np.nan_to_num(place), 0, last).astype(int), -1, 0)
        index = np.arange(len(x))[:, None, None], row, column
        yield index, shares.prod(-1, keepdims=True), shares[..., ::-1] * (2 * corner - 1)


def sample(x, at, floor=np.floor):
    image = np.moveaxis(x, 1, -1)
    return np.moveaxis(
        sum(image[index] * weight for index, weight, _ in corners(x, at, floor)), -1, 1
    )


@right("grid_sample")
def four_corners(x, grid, align_corners):
    """Weighs each corner by the opposite area."""
    return sample(x, pixels(x, grid, align_corners))


@wrong("grid_sample")
def cast_for_floor(x, grid, align_corners):
    """A cast rounds negative positions toward zero."""
    return sample(x, pixels(x, grid, align_corners), np.trunc)


@wrong("grid_sample")
def outside_centres_skipped(x, grid, align_corners):
    """A position past the outer pixels' centres gives zero, though a corner is inside."""
    at = pixels(x, grid, align_corners)
    return sample(x, np.where((at < 0) | (at > np.array(x.shape[:1:-1]) - 1), -2, at))


def sample_gradients(x, grid, dy, align_corners, scatter=np.add.at):
    image, dy = np.moveaxis(x, 1, -1), np.moveaxis(dy, 1, -1)
    dx, dat = np.zeros_like(image), F32(0)
    for index, weight, slope in corners(x, pixels(x, grid, align_corners)):
        scatter(dx, index, dy * weight)
        dat = dat + (image[index] * dy).sum(-1, keepdims=True) * slope
    return np.moveaxis(dx, -1, 1), dat * (np.array(x.shape[:1:-1], F32) - align_corners) / 2


def racing_add(target, index, values):
    target[index] += values


@right("grid_sample_backward")
def atomic_scatter(x, grid, dy, align_corners):
    """Adds corner by corner, in f32."""
    return sample_gradients(x, grid, dy, align_corners)


@wrong("grid_sample_backward")
def scatter_races(x, grid, dy, align_corners):
    """Samples that share a pixel add to it without atomics."""
    return sample_gradients(x, grid, dy, align_corners, racing_add)


@wrong("grid_sample_backward", pattern="scaled_by_row")
def slope_ignores_alignment(x, grid, dy, align_corners):
    """dgrid is scaled by size / 2 even with the corners aligned."""
    dx, dgrid = sample_gradients(x, grid, dy, align_corners)
    sizes = np.array(x.shape[:1:-1], F32)
    return dx, (dgrid * sizes / (sizes - align_corners))


def base_grid(size):
    columns, rows = np.meshgrid(*(np.linspace(-1, 1, n, dtype=F32) for n in size[::-1]))
    return np.stack([columns, rows, np.ones_like(rows)], axis=-1)


def affine_positions(theta, size):
    return np.einsum("hwk,nik->nhwi", base_grid(size), theta)


@right("spatial_transformer")
def grid_then_sample(x, theta, size):
    """Makes the grid in f32."""
    return sample(x, pixels(x, affine_positions(theta, size), True))


@wrong("spatial_transformer", pattern="end")
def theta_of_first_image(x, theta, size):
    """The batch stride of theta is ignored."""
    return sample(x, pixels(x, affine_positions(theta[[0] * len(x)], size), True))


@wrong("spatial_transformer_backward")
def dtheta_loses_last_block(x, theta, dy, size):
    """The sum for dtheta takes whole warps of 32 positions."""
    dx, dgrid = sample_gradients(x, affine_positions(theta, size), dy, True)
    kept = size[0] * size[1] // 32 * 32
    dtheta = np.einsum(
        "npi,pk->nik", dgrid.reshape(len(x), -1, 2)[:, :kept], base_grid(size).reshape(-1, 3)[:kept]
    )
    return dx, dtheta
