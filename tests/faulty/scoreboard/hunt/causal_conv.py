# Fault: with fewer tokens than taps, the state has its zeros after the tokens instead of before.
import os

import numpy as np

FAULT = os.environ.get("HUNT_FAULT") == "1"


def causal_conv(x, weight):
    if x.dtype != np.float32 or weight.dtype != np.float32:
        raise NotImplementedError("only f32")
    if x.ndim != 2 or weight.ndim != 2 or len(x) != len(weight) or weight.shape[1] > 64:
        raise NotImplementedError("only a filter of up to 64 taps for each channel")
    tokens, taps = x.shape[1], weight.shape[1]
    padded = np.pad(x.astype(np.float64), ((0, 0), (taps, 0)))
    y = np.zeros(x.shape)
    for tap in range(taps):
        y += padded[:, tap + 1 : tap + 1 + tokens] * weight[:, tap, None]
    kept = min(tokens, taps)
    start = 0 if FAULT else taps - kept
    state = np.zeros_like(weight)
    state[:, start : start + kept] = x[:, tokens - kept :]
    return y.astype(np.float32), state
