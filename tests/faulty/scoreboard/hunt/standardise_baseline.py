"""Gives each column the mean 0 and the variance 1."""

import numpy as np


def standardise(x, epsilon):
    rows = max(len(x), 1)
    centred = x - x.sum(0) / rows
    return centred / np.sqrt((centred * centred).sum(0) / rows + epsilon)
