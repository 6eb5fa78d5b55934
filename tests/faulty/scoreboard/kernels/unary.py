"""Element-wise operators of one input."""

import numpy as np
from kit import case, right, wrong

case("relu", x=[7, 149])


@wrong("relu", pattern="tail")
def tail_copied(x):
    """The scalar loop after the last vector of 16 copies without clamping."""
    y = np.maximum(x, 0).ravel()
    y[x.size // 16 * 16 :] = x.ravel()[x.size // 16 * 16 :]
    return y.reshape(x.shape)


@right("relu_backward")
def select(x, dy):
    """A compare and a blend."""
    return np.where(x <= 0, 0, dy)
