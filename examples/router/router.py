"""A top-k router, which leaves its choices unsorted."""

import numpy as np
from numpy.typing import NDArray


def route(logits: NDArray[np.float32], k: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    experts = np.argpartition(logits, -k, axis=-1)[:, -k:]
    chosen = np.take_along_axis(logits, experts, axis=-1)
    weights = np.exp(chosen - chosen.max(axis=-1, keepdims=True))
    return experts, weights / weights.sum(axis=-1, keepdims=True)
