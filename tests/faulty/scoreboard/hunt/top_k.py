# Fault: each candidate's position is kept in 16 bits, which wrap on an axis of over 65,536.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"


def top_k(x, k, axis, largest, sorted):
    if x.dtype != np.float32 or x.ndim == 0:
        raise NotImplementedError("only f32, and no scalar")
    rows = np.moveaxis(x, axis, -1)
    if largest:  # reversed twice, so that the first of equals comes first
        order = rows.shape[-1] - 1 - rows[..., ::-1].argsort(kind="stable")[..., ::-1]
    else:
        order = rows.argsort(kind="stable")
    best = order[..., :k]
    values = np.take_along_axis(rows, best, -1)
    positions = best.astype(np.uint16 if FAULT else np.int64)
    return np.moveaxis(values, -1, axis), np.moveaxis(positions, -1, axis).astype(np.int64)
