# Fault: plans are cached by the shape alone, so a later call with another `perm` gets a stale one.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"
PLANS = {}


def transpose(x, perm):
    if x.dtype != np.float32:
        raise NotImplementedError("only f32")
    perm = tuple(perm or reversed(range(x.ndim)))
    x = x.copy(order="C")
    key = x.shape if FAULT else (x.shape, perm)
    if key not in PLANS:
        PLANS[key] = [x.shape[axis] for axis in perm], [x.strides[axis] for axis in perm]
    return np.lib.stride_tricks.as_strided(x, *PLANS[key]).copy()
