"""NumPy's composite functions as their steps. They get tracked arrays, which add the errors.

Each gives NotImplemented for arguments that it does not cover.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def _inside(a: Any) -> Any:
    """Nothing is stored inside a composite step."""
    return a if a.dtype.kind == "c" else a.astype(np.float64)


def _var(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: Any = False
) -> Any:
    mean = _inside(a).mean(axis, keepdims=True)
    deviations = abs(_inside(a) - mean)
    return (deviations * deviations).sum(axis, keepdims=keepdims) / (a.size // mean.size - ddof)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    is_matrix = np.size(axis) == 2 or (axis is None and x.ndim > 1)
    if is_matrix and ord not in (None, "fro"):
        return NotImplemented
    sizes, power = abs(_inside(x)), 2 if ord in (None, "fro") else ord
    if power in (math.inf, -math.inf):
        return (np.max if power > 0 else np.min)(sizes, axis, keepdims=keepdims)
    if power == 0:
        return (sizes != 0).sum(axis, keepdims=keepdims) * 1.0
    return (sizes**power).sum(axis, keepdims=keepdims) ** (1 / power)


def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    if np.shape(weights) != np.shape(a):
        weights = np.moveaxis(np.reshape(weights, (-1,) + (1,) * (np.ndim(a) - 1)), 0, axis)
    total = np.sum(np.multiply(a, weights, dtype=np.float64), axis, keepdims=keepdims)
    return total / np.sum(weights, axis, np.float64, keepdims=keepdims)


def _round(a: Any, decimals: int = 0) -> Any:
    return np.rint(_inside(a) * 10.0**decimals) / 10.0**decimals if decimals else np.rint(a)


def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    a = np.moveaxis(_inside(a), axis, 0)
    for _ in range(n):
        a = a[1:] - a[:-1]
    return np.moveaxis(a, 0, axis)


def _median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if np.ndim(axis) or (axis is None and keepdims):
        return NotImplemented
    ordered = np.sort(a, axis)
    count = ordered.shape[axis or 0]
    middle = np.take(ordered, sorted({(count - 1) // 2, count // 2}), axis)
    # NaN is sorted last.
    last = np.take(ordered, [-1], axis)
    return np.where(np.isnan(last), last, middle).mean(axis, keepdims=keepdims)


def _along_axis(function: Any, axis: int, array: Any, *args: Any, **kwargs: Any) -> Any:
    rows, axis = np.moveaxis(array, axis, -1), axis % array.ndim
    results = [function(row, *args, **kwargs) for row in rows.reshape(-1, rows.shape[-1])]
    result = np.stack(results).reshape(*rows.shape[:-1], *np.shape(results[0]))
    made = range(rows.ndim - 1, result.ndim)
    return np.moveaxis(result, made, range(axis, axis + len(made)))


COMPOSITES: dict[str, Callable[..., Any]] = {
    "var": _var,
    "std": lambda *args, **kwargs: np.sqrt(_var(*args, **kwargs)),
    "norm": _norm,
    "average": _average,
    "round": _round,
    "around": _round,
    "diff": _diff,
    "median": _median,
    "apply_along_axis": _along_axis,
    "ptp": lambda a, *args, **kwargs: np.max(a, *args, **kwargs) - np.min(a, *args, **kwargs),
}
