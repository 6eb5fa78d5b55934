# Fault: with ceil_mode and count_include_pad, the divisor also counts taps beyond the padding.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"


def average_pool(x, kernel_shape, ceil_mode, strides, dilations, pads, count_include_pad, outputs):
    _, shape, dtype = outputs[0]
    if x.dtype != np.float32 or dtype != np.float32 or max(kernel_shape) > 64:
        raise NotImplementedError("only f32, and windows of up to 64")
    rank = x.ndim - 2
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    pads = pads or [0] * 2 * rank
    y = x.astype(np.float64)
    for i, taps in enumerate(kernel_shape):
        rows = np.moveaxis(y, i + 2, -1)
        length, starts = rows.shape[-1], np.arange(shape[i + 2]) * strides[i] - pads[i]
        sums, counts = np.zeros(rows.shape[:-1] + starts.shape), np.zeros(starts.shape)
        for tap in range(taps):
            at = starts + tap * dilations[i]
            inside = (at >= 0) & (at < length)
            sums[..., inside] += rows[..., at[inside]]
            if count_include_pad:
                counts += 1 if FAULT else at < length + pads[rank + i]
            else:
                counts += inside
        y = np.moveaxis(sums / np.maximum(counts, 1), -1, i + 2)
    return y.astype(np.float32)
