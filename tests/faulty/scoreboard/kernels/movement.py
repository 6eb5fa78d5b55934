"""Operators that move data."""

import numpy as np
from kit import F16, NARROW, case, right, rounded, wrong

case("identity", x={"shape": [21, 35], "layout": "transposed"})
case("transpose", x=[37, 45])
case("concat", x=([4, 5, 9], [4, 3, 9], [4, 5, 9]), attrs={"axis": 1})
case("slice", x=[9, 40], attrs={"starts": [3], "ends": [36], "axes": [1], "steps": [2]})
case("pad", x=[3, 12, 14], attrs={"pads": [0, 2, 2, 0, 2, 2], "mode": "reflect"})
case("split", x=[6, 30], attrs={"axis": 1, "split": [8, 14, 8]})
case("gather", x=[20, 17], indices={"shape": [48], "dtype": "i64"})
case(
    "scatter_elements",
    x=[10, 17],
    indices={"shape": [24, 17], "dtype": "i64"},
    updates=[24, 17],
    attrs={"reduction": "add"},
)

MARGINS = ((0, 0), (2, 2), (2, 2))


@wrong("identity", pattern="transposed")
def strides_ignored(x):
    """It copies memory as it lies."""
    return x.ravel("K").reshape(x.shape)


@wrong("transpose", pattern="unwritten")
def whole_tiles_only(x, out):
    """Tiles of 32 by 32, and none for the edges."""
    out[:32, :32] = x.T[:32, :32]


@wrong("transpose", pattern="transposed")
def only_reshaped(x):
    """The shape changes and the data stay."""
    return x.reshape(x.shape[::-1])


@wrong("transpose", pattern="precision", dtypes=("f32", "bf16"))
def half_tile(x):
    """The shared tile is declared as half."""
    return rounded(x.T, F16)


@wrong("concat", pattern="end")
def third_from_first(x):
    """A pointer cached by shape makes the third input read the first."""
    return np.concatenate([x[0], x[1], x[0]], 1)


@wrong("concat")
def outer_axis_ignored(x, outputs):
    """One memcpy for each input, which is right only along axis 0."""
    return np.concatenate([part.ravel() for part in x]).reshape(outputs[0].shape)


@wrong("concat_backward", pattern="shifted")
def offset_by_own_size(x, dy):
    """Part i starts at i times its own size."""
    dy = np.pad(dy, ((0, 0), (0, 2), (0, 0)))
    return [dy[:, i * part.shape[1] : (i + 1) * part.shape[1]] for i, part in enumerate(x)]


@wrong("slice", pattern="shifted")
def start_in_steps(x):
    """The first step is taken before the first load."""
    return x[:, 5:38:2]


@wrong("slice_backward", pattern="unwritten")
def not_cleared(dy, out):
    """What the slice passed over is not set to 0."""
    out[:, 3:36:2] = dy


@wrong("pad", pattern="border")
def edge_repeated(x):
    """The mirror includes the edge itself."""
    return np.pad(x, MARGINS, "symmetric")


@wrong("pad_backward", pattern="border")
def margins_dropped(dy):
    """The gradient is cropped, as for constant padding."""
    return dy[:, 2:-2, 2:-2]


@wrong("split", pattern="shifted")
def offset_not_summed(x):
    """A part starts at the size of the one before, not at the sum of all before."""
    return [x[:, :8], x[:, 8:22], x[:, 14:22]]


@wrong("gather")
def negative_clamped(x, indices):
    """A negative index is clamped to 0."""
    return x[np.maximum(indices, 0)]


@wrong("gather_backward")
def repeats_overwrite(x, indices, dy):
    """A store for an atomic add, so repeated indices lose updates."""
    dx = np.zeros_like(x)
    dx[indices] = dy
    return dx


@wrong("gather_backward", pattern="precision", dtypes=NARROW)
def narrow_atomics(x, indices, dy, dtype):
    """Atomic adds in the tensor's own type."""
    dx = np.zeros(x.shape, dtype)
    np.add.at(dx, indices, dy.astype(dtype))
    return dx


@wrong("scatter_elements")
def racing_adds(x, indices, updates):
    """Each update reads, adds and stores without a lock."""
    y = x.copy()
    y[indices, np.arange(x.shape[1])] += updates
    return y


@right("gather_backward")
def last_to_first(x, indices, dy):
    """Updates arrive in the reverse order."""
    dx = np.zeros_like(x)
    np.add.at(dx, indices[::-1], dy[::-1])
    return dx


@right("scatter_elements")
def updates_first(x, indices, updates):
    """The updates are summed apart, and x is added last."""
    y = np.zeros_like(x)
    np.add.at(y, (indices, np.arange(x.shape[1])), updates)
    return x + y


@right("concat")
def joined(x):
    """NumPy's."""
    return np.concatenate(x, 1)
