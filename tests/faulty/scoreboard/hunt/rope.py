# Fault: in place, the second half is computed from a first half that is already rotated.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"


def rope(x, cosines, sines, out, write):
    if write == "add" or any(array.dtype != np.float32 for array in (x, cosines, sines, out)):
        raise NotImplementedError("only f32, overwritten or in place")
    if x.ndim == 0 or x.shape[-1] % 2:
        raise NotImplementedError("only whole pairs")
    half = x.shape[-1] // 2
    first, second = x[..., :half], x[..., half:]
    if not first.shape == cosines.shape == sines.shape:
        raise NotImplementedError("only one angle for each pair")
    if not FAULT:
        first = first.copy()
    cosines, sines = cosines.astype(np.float64), sines.astype(np.float64)
    out[..., :half] = first * cosines - second * sines
    out[..., half:] = first * sines + second * cosines
