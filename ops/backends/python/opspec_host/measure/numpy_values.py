"""How values enter and leave a step of a NumPy baseline."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .numpy_array import Follower, Tracked, name_of, plain, widened, wrap


def each(function: Callable[[Any], Any], values: Any) -> Any:
    """Applies it to the arrays among arguments or results."""
    if isinstance(values, list | tuple):
        return (list if isinstance(values, list) else tuple)(each(function, x) for x in values)
    if type(values) is dict:
        return {name: each(function, value) for name, value in values.items()}
    return function(values) if isinstance(values, np.ndarray | np.generic) else values


def each_float(function: Callable[[Any], Any], values: Any) -> Any:
    return each(lambda x: function(x) if name_of(x.dtype) else x, values)


def promoted(values: Any) -> Any:
    """The type of a function of these arguments, or None if there is no float among them."""
    dtypes: list[Any] = []
    each_float(lambda x: dtypes.append(x.dtype), values)
    try:
        return np.result_type(*dtypes) if dtypes else None
    except TypeError:  # f16 beside bf16
        return np.dtype(np.float32)


def has_tracked(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(has_tracked, value))
    return type(value) is Tracked


def unread(value: Any) -> Any:
    return np.asarray(plain(value), widened(value.dtype))


class Values(Follower):
    def read(self, value: Any) -> Any:
        """An array as a kernel may have stored it."""
        dtype = name_of(value.dtype)
        return self.noise.read(unread(value), dtype) if dtype else unread(value)

    def moved(self, value: Any, dtype: Any) -> Any:
        """For a step that only moves or picks it, and gives that type."""
        return unread(value) if value.dtype == dtype else self.read(value)

    def converted(self, value: Any, dtype: Any) -> Any:
        if isinstance(value, list | tuple) and has_tracked(value):
            return np.array([self.converted(item, dtype) for item in value])
        value = value if type(value) is Tracked else np.asarray(value)
        source, target = name_of(value.dtype), name_of(dtype)
        values = self.moved(value, dtype)
        if target and np.dtype(dtype).itemsize == 1:  # rounding to 8 bits is part of the meaning
            values = values.astype(dtype)
        values = values.astype(widened(dtype))
        if target and source != target and value.dtype != bool:
            self.noise.convert(values, source, target)
        return values

    def as_array(self, function: Any, value: Any, dtype: Any = None, **kwargs: Any) -> Any:
        """Stands for `function`, which is np.array or one like it."""
        if type(value) is Tracked and (dtype is None or np.dtype(dtype) == value.dtype):
            return wrap(function(value.wide, **kwargs), value.dtype)
        if dtype is None and has_tracked(value):
            dtype = promoted(value)
        dtype = np.asarray(plain(value)).dtype if dtype is None else np.dtype(dtype)
        if not name_of(dtype) and dtype.kind not in "biu":
            return function(value, dtype, **kwargs)
        kwargs.pop("copy", None)
        return wrap(function(self.converted(value, dtype), **kwargs), dtype)

    def give(self, result: Any, dtype: Any, out: Any, where: Any = True) -> Any:
        """A step's result as a new array, or written to `out`."""
        result = each(lambda x: wrap(x if x.ndim else x[()], dtype), result)
        if out is None or isinstance(plain(out), np.generic):  # `total += x` makes a new number
            return result
        values = self.converted(result, out.dtype) if type(out) is Tracked else np.asarray(result)
        np.copyto(plain(out), values, where=plain(where))
        return out
