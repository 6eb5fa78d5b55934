# Fault: without keepdims it drops every axis of size 1, not just the one that it searched.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"


def arg_max(x, axis, keepdims, select_last_index):
    if x.dtype != np.float32 or x.ndim == 0 or x.shape[axis] == 0:
        raise NotImplementedError("only f32, along an axis that has elements")
    if select_last_index:
        found = x.shape[axis] - 1 - np.flip(x, axis).argmax(axis, keepdims=True)
    else:
        found = x.argmax(axis, keepdims=True)
    found = found.astype(np.int64)
    return found if keepdims else found.squeeze(None if FAULT else axis)
