"""A filter for each channel over its tokens, and the last tokens as the state for decoding."""

import numpy as np


def causal_conv(x, weight):
    (channels, tokens), taps = x.shape, weight.shape[1]
    padded = np.concatenate([np.zeros((channels, taps), x.dtype), x], axis=1)
    windows = padded[:, np.arange(tokens)[:, None] + np.arange(1, taps + 1)]
    return (windows * weight[:, None, :]).sum(-1), padded[:, tokens:]
