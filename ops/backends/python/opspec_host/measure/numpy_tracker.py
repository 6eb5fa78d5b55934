"""Follows a baseline through NumPy's protocols for arrays of other kinds."""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import NumpyArrays
from ..call import Rounding
from . import numpy_functions, numpy_ufuncs
from .bounds import Bound
from .noise import Noise
from .numpy_array import Follower, Tracked, name_of, plain, widened, wrap
from .numpy_values import Values, unread
from .tracker import Namespaces, replacing_imports


class NumpyTracker(Values):
    def track(self, array: Any, dtype: str) -> Any:
        own = NumpyArrays().dtype(dtype) if name_of(array.dtype) else array.dtype
        return Tracked(array.astype(widened(array.dtype)), own)

    def values(self, result: Any, dtype: str) -> Any:
        if type(result) is not Tracked:
            return result
        return unread(result) if name_of(result.dtype) == dtype else self.read(result)

    @contextlib.contextmanager
    def following(self, namespaces: Namespaces) -> Iterator[None]:
        Follower.current = self
        try:
            with replacing_imports(_REPLACEMENTS, namespaces):
                yield
        except (TypeError, ValueError) as error:
            if Tracked.__name__ not in str(error):
                raise
            raise self.refuse("hands an array to code outside NumPy", error=error) from None
        finally:
            Follower.current = _IDLE

    def ufunc(self, ufunc: Any, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
        return numpy_ufuncs.apply(self, ufunc, method, inputs, kwargs)

    def function(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return numpy_functions.apply(self, function, args, kwargs)


# Arrays that a baseline keeps from one run to the next still work between runs.
_IDLE = Follower.current = NumpyTracker(Noise(Rounding(0, 0, False, "", {}, {}), (0, 0)))


def _as_array(function: Any, *args: Any, **kwargs: Any) -> Any:
    assert isinstance(Follower.current, Values)
    return Follower.current.as_array(function, *args, **kwargs)


def _make(function: Any, *args: Any, **kwargs: Any) -> Any:
    args = tuple(arg.item() if type(arg) is Tracked else arg for arg in args)
    made = function(*args, **kwargs)
    if not isinstance(made, np.ndarray) or not name_of(made.dtype):
        return wrap(made, None) if isinstance(made, np.ndarray) else made
    values = made.astype(widened(made.dtype), copy=False)
    if function is np.empty:
        values.fill(math.nan)
    if function in (np.arange, np.linspace) and made.size:
        values = function(*args[: 3 + (function is np.linspace)], **kwargs | {"dtype": float})
        ends = np.abs(values[[0, -1 if function is np.linspace else 0]]).max()
        bound = Bound(2, 2 * ends, keeps_whole=True)
        Follower.current.noise.add(values, name_of(made.dtype), bound)
    return wrap(values, made.dtype)


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    fill = _as_array(np.array, fill_value, dtype)
    return wrap(np.full(shape, plain(fill), order=order), fill.dtype)


# No protocol covers the functions that make arrays. They are replaced in the baseline's own modules
# alone, since compiled code counts on what they give.
_MAKERS: dict[str, Any] = {"full": _full}
for _name in ("zeros", "ones", "empty", "eye", "identity", "tri", "arange", "linspace"):
    _MAKERS[_name] = functools.partial(_make, getattr(np, _name))
for _name in ("array", "asarray", "asanyarray", "ascontiguousarray"):
    _MAKERS[_name] = functools.partial(_as_array, getattr(np, _name))


class _Numpy:
    def __getattr__(self, name: str) -> Any:
        return _MAKERS.get(name) or getattr(np, name)


_REPLACEMENTS = {id(getattr(np, name)): new for name, new in _MAKERS.items()} | {id(np): _Numpy()}
