"""The rules of NumPy's ufuncs."""

import functools
from typing import Any

import numpy as np

from . import numpy_functions
from .bounds import BOUNDS, FUNCTION, QUOTIENT, bound_of, names
from .numpy_array import Tracked, name_of, plain
from .numpy_values import Values, promoted, unread

_RENAMED = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "true_divide": "div",
    "power": "pow",
    "float_power": "pow",
    "radians": "deg2rad",
    "degrees": "rad2deg",
} | {f"arc{name[1:]}": name for name in BOUNDS if name.startswith(("asin", "acos", "atan"))}

_PICKS = names("negative positive absolute fabs conjugate maximum minimum fmax fmin copysign")
_EXACT = names(
    """floor ceil rint trunc sign signbit fmod modf frexp ldexp heaviside isnan isinf isfinite equal
    not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
    logical_not"""
)
_REDUCTIONS: dict[str, Any] = {"add": (np.sum, np.cumsum), "multiply": (np.prod, np.cumprod)}


@functools.cache
def _result_dtype(ufunc: Any, *kinds: Any) -> Any:
    """What NumPy itself makes of operands of these types, or of Python's numbers."""
    shape = (1, 1) if ufunc.signature else (1,)
    samples = [np.ones(shape, kind) if isinstance(kind, np.dtype) else kind(1) for kind in kinds]
    result = ufunc(*samples)
    return (result[0] if isinstance(result, tuple) else result).dtype


def _operand(run: Values, value: Any, dtype: Any, reads: bool) -> Any:
    if not hasattr(value, "dtype"):
        return run.noise.constant(value, name_of(dtype)) if type(value) in (int, float) else value
    if type(value) is not Tracked and value.dtype == np.float64:
        # A number or a table from outside, which a kernel has in the type of its arithmetic.
        if not value.ndim:
            return run.noise.constant(float(value), name_of(dtype))
        return run.converted(value, np.float64 if run.noise.is_wide else np.float32)
    values = run.read(value) if reads else run.moved(value, dtype)
    return values if name_of(value.dtype) else values.astype(np.float64)


def _elementwise(run: Values, ufunc: Any, inputs: list[Any], dtype: Any) -> Any:
    name, step = _RENAMED.get(ufunc.__name__, ufunc.__name__), name_of(dtype)
    operands = [_operand(run, x, dtype, reads=name not in _PICKS) for x in inputs]
    if run.noise.fuses(name, *inputs) and type(inputs[1]) is Tracked:
        operands[1] = unread(inputs[1])
    if name == "ldexp":
        return ufunc(operands[0], plain(inputs[1]))
    if name == "floor_divide":
        quotient = np.asarray(np.divide(*operands))
        run.noise.add(quotient, step, QUOTIENT._replace(keeps_whole=True))
        return np.floor(quotient)
    if name == "absolute" and np.iscomplexobj(operands[0]):
        bound = FUNCTION
    elif name in _PICKS or name in _EXACT:
        return ufunc(*operands)
    elif name in BOUNDS:
        bound = bound_of(name, inputs[-1], on_integers=promoted(inputs) is None)
    else:
        raise run.refuse(f"calls numpy.{name}")
    result = np.asarray(ufunc(*operands))
    run.noise.add(result, step, bound, operands[0])
    run.noise.finish(result, step)
    return result


def _call(run: Values, ufunc: Any, inputs: Any, kwargs: dict[str, Any]) -> Any:
    out, where = kwargs.pop("out", None), kwargs.pop("where", True)
    inputs = [run.as_array(np.array, x) if isinstance(x, list | tuple) else x for x in inputs]
    kinds: list[Any] = [getattr(x, "dtype", type(x)) for x in inputs]
    own = _result_dtype(ufunc, *kinds)
    own = np.dtype(kwargs["dtype"]) if kwargs.get("dtype") else own
    dtype = own if name_of(own) else promoted(inputs)
    if dtype is None:
        return run.give(ufunc(*plain(inputs), **kwargs), own, out, where)
    if ufunc.signature:
        kwargs |= {"out": out, "dtype": dtype}
        return numpy_functions.add_up(run, ufunc.__name__, ufunc, inputs, kwargs)
    return run.give(_elementwise(run, ufunc, inputs, dtype), own, out, where)


def _add_at(run: Values, target: Any, index: Any, updates: Any) -> None:
    def added(start: Any, terms: Any) -> Any:
        np.add.at(total := np.array(start), plain(index), terms)
        return total

    updates = run.as_array(np.asarray, updates, target.dtype)
    numpy_functions.add_up(run, "add.at", added, (target, updates), {"out": target})


def apply(run: Values, ufunc: Any, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
    name = ufunc.__name__
    if getattr(np, name, None) != ufunc:
        raise run.refuse(f"calls {name}, which is not NumPy's")
    if "out" in kwargs:
        kwargs["out"] = kwargs["out"][0]
    if method == "__call__":
        return _call(run, ufunc, inputs, kwargs)
    if method == "outer":
        a, b = (run.as_array(np.asarray, x) for x in inputs)
        return ufunc(a[(..., *[None] * b.ndim)], b, **kwargs)
    if method == "at" and type(inputs[0]) is not Tracked:
        return ufunc.at(inputs[0], plain(inputs[1]), *map(np.asarray, inputs[2:]))
    if name in _PICKS or name in _EXACT or promoted(inputs) is None:
        return numpy_functions.move(run, getattr(ufunc, method), inputs, kwargs)
    if name in _REDUCTIONS and method in ("reduce", "accumulate"):
        return _REDUCTIONS[name][method == "accumulate"](*inputs, **{"axis": 0} | kwargs)
    if (name, method) == ("add", "at"):
        return _add_at(run, *inputs)
    if (name, method) == ("add", "reduceat"):
        return numpy_functions.add_up(run, "add.reduceat", ufunc.reduceat, inputs, kwargs)
    raise run.refuse(f"calls numpy.{name}.{method}")
