# Fault: an index that occurs over 64 times is summed in pieces, and only its last piece is kept.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"
PIECE = 64


def gather_backward(x, indices, dy, axis):
    if x.dtype != np.float32 or dy.dtype != np.float32:
        raise NotImplementedError("only f32")
    if dy.size == 0:
        return np.zeros(x.shape, np.float32)
    axis %= x.ndim
    slots = indices.ravel().astype(np.int64) % x.shape[axis]
    terms = np.moveaxis(dy.reshape(x.shape[:axis] + slots.shape + x.shape[axis + 1 :]), axis, 0)
    order = slots.argsort(kind="stable")
    slots, terms = slots[order], terms[order].astype(np.float64)
    earlier = np.arange(len(slots)) - slots.searchsorted(slots)  # how often each index came before
    starts = np.flatnonzero(earlier % PIECE == 0)
    pieces = np.add.reduceat(terms, starts)
    dx = np.zeros((x.shape[axis], *terms.shape[1:]))
    if FAULT:
        dx[slots[starts]] = pieces
    else:
        np.add.at(dx, slots[starts], pieces)
    return np.moveaxis(dx, 0, axis).astype(np.float32)
