"""What the fused kernel means. As a baseline it gets f64 arrays."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def add_rms_norm(x: Array, residual: Array, weight: Array, epsilon: float) -> tuple[Array, Array]:
    total = x + residual
    rms = np.sqrt(np.mean(total**2, axis=-1, keepdims=True) + epsilon)
    return total / rms * weight, total
