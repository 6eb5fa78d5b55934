"""An array that has the case's own type for its user, and holds its values in f64.

It is no ndarray, so code outside NumPy cannot reach those values unnoticed.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import DTYPE_NAMES
from .bounds import names
from .tracker import Tracker

# The name of each real type, or of a complex type's parts.
_NAMES = {numpy: own for own, numpy in DTYPE_NAMES.items() if "float" in numpy}
_NAMES |= {"complex64": "f32", "complex128": "f64"}

# They mean the same as the function of that name.
_METHODS = names(
    """all any argmax argmin argpartition argsort choose conj conjugate cumprod cumsum diagonal dot
    max mean min nonzero prod ravel repeat round searchsorted squeeze std sum swapaxes take trace
    var"""
)


@functools.cache
def name_of(dtype: Any) -> str:
    """It is "" for integers."""
    name = np.dtype(dtype).name
    return _NAMES.get(name, "f64" if "float" in name else "")


def widened(dtype: Any) -> Any:
    if not name_of(dtype):
        return dtype
    return np.complex128 if np.dtype(dtype).kind == "c" else np.float64


class Follower(Tracker):
    """What an array asks of the run that it is in."""

    current: "Follower"

    def ufunc(self, ufunc: Any, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def function(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def converted(self, value: Any, dtype: Any) -> Any:
        """The values that an array of that type gets from `value`, in new memory."""
        raise NotImplementedError


def wrap(wide: Any, dtype: Any) -> Any:
    """A lone integer or flag stays plain, to serve as a size, an index or a key."""
    if not name_of(wide.dtype):
        return Tracked(wide, wide.dtype) if isinstance(wide, np.ndarray) else wide
    dtype = np.dtype(dtype)
    if (wide.dtype.kind == "c") != (dtype.kind == "c"):
        is_wide = name_of(dtype) == "f64"
        pair = ("c16", "c8") if wide.dtype.kind == "c" else ("f8", "f4")
        dtype = np.dtype(pair[not is_wide])
    return Tracked(wide, dtype)


def plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.wide if type(value) is Tracked else value


class Tracked(np.lib.mixins.NDArrayOperatorsMixin):
    __slots__ = ("dtype", "wide")

    def __init__(self, wide: Any, dtype: Any) -> None:
        self.wide, self.dtype = wide, dtype

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return Follower.current.ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return Follower.current.function(function, args, kwargs)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if name_of(self.dtype) and isinstance(self.wide, np.generic):  # as in np.float32(x.sum())
            return np.asarray(self.numbers(), dtype)
        if name_of(self.dtype):
            what = "puts its values into an array that was made outside it, or leaves NumPy"
            raise Follower.current.refuse(what, names_caller=True)
        return np.array(self.wide, dtype) if copy else np.asarray(self.wide, dtype)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For isinstance(x, np.ndarray)."""
        return type(self.wide)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "flags", "device"):
            return getattr(self.wide, name)
        if name in ("T", "mT", "real", "imag"):
            return wrap(getattr(self.wide, name), self.dtype)
        if name in ("reshape", "transpose", "flatten", "copy"):
            method = getattr(self.wide, name)
            return lambda *args, **kwargs: wrap(method(*plain(args), **kwargs), self.dtype)
        if name in _METHODS:
            return functools.partial(getattr(np, name), self)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute '{name}'")
        if not name_of(self.dtype):
            return getattr(self.wide, name)
        raise Follower.current.refuse(f"uses ndarray.{name}")

    @property
    def itemsize(self) -> int:
        return int(self.dtype.itemsize)

    def __len__(self) -> int:
        return len(self.wide)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        return wrap(self.wide[plain(index)], self.dtype)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.wide[plain(index)] = Follower.current.converted(value, self.dtype)

    def __repr__(self) -> str:
        return f"{self.wide!r} as {self.dtype}"

    def __format__(self, spec: str) -> str:
        return format(self.wide, spec)

    def __copy__(self, memo: Any = None) -> Any:
        return self.copy()

    __deepcopy__ = __copy__

    def astype(self, dtype: Any, *args: Any, copy: bool = True, **kwargs: Any) -> Any:
        if not copy and np.dtype(dtype) == self.dtype:
            return self
        values = Follower.current.converted(self, np.dtype(dtype))
        return wrap(values if isinstance(self.wide, np.ndarray) else values[()], dtype)

    def view(self, dtype: Any = None) -> Any:
        if dtype is None or np.dtype(dtype) == self.dtype:
            return self[...]
        if name_of(dtype) == name_of(self.dtype):
            return wrap(self.wide.view(widened(dtype)), dtype)
        bits = np.asarray(self.wide).astype(self.dtype).view(dtype)
        values = bits.astype(widened(dtype))
        values.flags.writeable = False  # a write could not reach this array
        return wrap(values, dtype)

    def clip(self, min: Any = None, max: Any = None, **kwargs: Any) -> Any:
        return np.clip(self, min, max, **kwargs)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self.wide.sort(*args, **kwargs)

    def numbers(self) -> Any:
        dtype = name_of(self.dtype)
        return Follower.current.numbers_of(np.asarray(self.wide), dtype) if dtype else self.wide

    def item(self, *index: Any) -> Any:
        if index:
            return (self[index] if len(index) > 1 else self.reshape(-1)[index]).item()
        return self.numbers().item()

    def tolist(self) -> Any:
        return self.numbers().tolist()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.astype(np.int64).item())

    def __index__(self) -> int:
        return int(self.wide.__index__())

    def __round__(self, digits: Any = None) -> Any:
        return int(np.rint(self)) if digits is None else np.round(self, digits)

    def __bool__(self) -> bool:
        return bool(self.wide)
