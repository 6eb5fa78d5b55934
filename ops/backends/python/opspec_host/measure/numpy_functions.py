"""The rules of NumPy's functions other than ufuncs, by name."""

import collections
import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .bounds import Bound, first, names
from .noise import ROUNDOFFS
from .numpy_array import Tracked, name_of, plain, widened, wrap
from .numpy_composites import COMPOSITES
from .numpy_values import Values, each, each_float, promoted

# They only move or pick values, or look at shapes.
_MOVES = names(
    """reshape ravel transpose matrix_transpose permute_dims swapaxes moveaxis rollaxis squeeze
    expand_dims broadcast_to broadcast_arrays atleast_1d atleast_2d atleast_3d copy concatenate
    concat stack hstack vstack dstack column_stack block append insert delete split array_split
    hsplit vsplit dsplit unstack tile repeat flip fliplr flipud roll rot90 take take_along_axis
    compress extract choose select where clip tril triu diag diagflat diagonal meshgrid
    sliding_window_view real imag max min amax amin nanmax nanmin sort partition nan_to_num shape
    ndim size iscomplexobj isrealobj triu_indices_from tril_indices_from"""
)
# They give integers or flags, which a stored value may change.
_CHOICES = names(
    """argmax argmin nanargmax nanargmin argsort argpartition lexsort searchsorted digitize nonzero
    flatnonzero argwhere count_nonzero all any isclose allclose array_equal isin isposinf isneginf
    unique"""
)
# They write to their first argument what they get in this place.
_WRITES = {"copyto": 1, "fill_diagonal": 1, "put": 2, "put_along_axis": 2, "putmask": 2, "place": 2}
_LIKES = {"zeros_like": 0, "ones_like": 1, "empty_like": math.nan, "full_like": None}
_COPYING_PADS = ("constant", "edge", "reflect", "symmetric", "wrap")
_FOURIER = {f"{way}fft{rank}" for way in ("", "i", "r", "ir") for rank in ("", "2", "n")}

_signature = functools.cache(inspect.signature)


def _contracted(result: Any, a: Any, b: Any, *others: Any) -> float:
    return math.sqrt(np.size(a) * np.size(b) / max(result.size, 1))


def _summed_labels(result: Any, subscripts: Any, *operands: Any) -> float:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    sizes: dict[str, int] = {}
    for labels, operand in zip(inputs.split(","), operands, strict=True):
        head, _, tail = labels.partition("...")
        sizes.update(zip(head, np.shape(operand), strict=False))
        sizes.update(zip(tail[::-1], np.shape(operand)[::-1], strict=False))
    counts = collections.Counter(inputs)
    summed = [label for label in sizes if (label not in output if arrow else counts[label] > 1)]
    return math.prod(sizes[label] for label in summed) + len(operands) - 2 * (len(operands) > 1)


def _reduced(result: Any, a: Any, *others: Any) -> float:
    return int(np.size(a)) // max(int(result.size), 1)


# Each is linear in every operand, and has its number of terms here. None counts them on ones.
_SUMS: dict[str, Callable[..., float] | None] = {
    "sum": _reduced,
    "nansum": _reduced,
    "mean": _reduced,
    "trace": None,
    "cumsum": None,
    "cumulative_sum": None,
    "bincount": None,
    "add.at": None,
    "add.reduceat": None,
}
_PRODUCTS: dict[str, Callable[..., float] | None] = {
    "matmul": lambda result, a, b: np.shape(a)[-1],
    "matvec": lambda result, a, b: np.shape(a)[-1],
    "vecmat": lambda result, a, b: np.shape(a)[-1],
    "vecdot": None,
    "einsum": _summed_labels,
    "convolve": None,
    "correlate": None,
} | dict.fromkeys(("dot", "vdot", "inner", "tensordot", "outer", "kron"), _contracted)


def move(run: Values, function: Any, args: Any, kwargs: dict[str, Any], reads: bool = False) -> Any:
    out, given = kwargs.pop("out", None), kwargs.get("dtype")
    dtype = np.dtype(given) if given else promoted([args, kwargs])
    if given:
        kwargs["dtype"] = widened(dtype)
    args, kwargs = each(lambda x: run.read(x) if reads else run.moved(x, dtype), [args, kwargs])
    result = each_float(lambda x: x.astype(widened(x.dtype), copy=False), function(*args, **kwargs))
    return run.give(result, dtype if dtype is not None and name_of(dtype) else np.float64, out)


def _choose(run: Values, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    is_stable = kwargs.get("stable") or kwargs.get("kind") in ("stable", "mergesort")
    is_open = name in ("argsort", "argpartition") and not is_stable
    if is_open and run.noise.run and widened(args[0].dtype) is np.float64:
        axis = kwargs.get("axis", -1)
        axes = range(args[0].ndim) if axis is None else [axis]
        args = (run.noise.tie_broken(run.read(args[0]), axes), *args[1:])
    return move(run, function, args, kwargs, reads=True)


def _write(run: Values, function: Any, place: int, args: Any, kwargs: dict[str, Any]) -> None:
    target, args = args[0], [*args, *([kwargs.pop("src")] if "src" in kwargs else [])]
    if type(target) is Tracked:
        args[place] = run.converted(args[place], target.dtype)
    else:
        args[place] = np.asarray(args[place])
    function(*plain(args), **each(plain, kwargs))


def _like(run: Values, fill: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
    if fill is None:
        fill, args = args[0], args[1:]
    dtype = np.dtype((args[0] if args else kwargs.pop("dtype", None)) or other.dtype)
    fill = run.converted(0 if fill is math.nan and not name_of(dtype) else fill, dtype)
    return wrap(np.full_like(plain(other), fill, widened(dtype), *args[1:], **kwargs), dtype)


def add_up(run: Values, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    dtype = np.dtype(kwargs["dtype"]) if kwargs.get("dtype") else promoted([args, kwargs])
    if name == "bincount" and dtype is not None or name == "mean" and dtype is None:
        dtype = np.dtype(np.float64)
    if dtype is None or not name_of(dtype):
        return move(run, function, args, kwargs, reads=True)
    if name == "einsum" and not isinstance(args[0], str):
        raise run.refuse("calls numpy.einsum with lists of axes")
    out, _ = kwargs.pop("out", None), kwargs.pop("dtype", None)
    args, kwargs = each(run.read, [args, kwargs])
    is_product, step = name in _PRODUCTS, name_of(dtype)
    if name not in ("bincount", "add.reduceat"):  # whose integers are indices
        args = each(lambda x: x if name_of(x.dtype) else x.astype(np.float64), args)
    result = np.asarray(function(*args, **kwargs))
    if any(np.may_share_memory(result, x) for x in args if isinstance(x, np.ndarray)):
        return run.give(result.copy(), dtype, out)  # einsum has only moved its operand

    def run_on(change: Any) -> Any:
        changed = each_float(change, [args, kwargs])
        return np.asarray(function(*changed[0], **changed[1]))

    if run.noise.run:
        count = _PRODUCTS[name] if is_product else _SUMS[name]
        terms = count(result, *args) if count else run_on(lambda x: np.ones(x.shape)) + is_product
        sizes, divisor = run_on(run.noise.magnitudes), terms if name == "mean" else 1
        terms = terms if np.ndim(terms) else float(terms)
        run.noise.add_to_sums(result, step, sizes, terms, divisor=divisor, is_product=is_product)
        run.noise.finish(result, step)
    return run.give(result, dtype, out)


def _multiply(run: Values, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    dtype = kwargs.get("dtype") or promoted(args)
    if dtype is None or not name_of(dtype):
        return move(run, function, args, kwargs)
    out, x = kwargs.pop("out", None), run.read(args[0])
    result = np.asarray(function(x, **each(plain, kwargs) | {"dtype": widened(dtype)}))
    counts = x.size // max(result.size, 1)
    if name == "cumprod":
        counts = np.cumsum(np.ones(x.shape), kwargs.get("axis"))
    run.noise.add(result, name_of(dtype), Bound(0, slope=1, size=first), counts)
    run.noise.finish(result, name_of(dtype))
    return run.give(result, dtype, out)


def _transform(run: Values, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    out, x, dtype = kwargs.pop("out", None), run.read(args[0]), promoted(args) or np.float64
    dtype = np.float32 if name_of(dtype) in ROUNDOFFS else dtype
    result = function(x, **kwargs)
    usual = {"2": (-2, -1), "n": range(x.ndim)}.get(name[-1], [kwargs.get("axis", -1)])
    run.noise.add_to_transform(result, name_of(dtype), x.shape, kwargs.get("axes") or usual)
    run.noise.finish(result, name_of(dtype))
    return run.give(result, dtype, out)


def _compose(run: Values, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    out, dtype = kwargs.pop("out", None), kwargs.pop("dtype", None) or promoted(args) or np.float64
    try:
        _signature(COMPOSITES[name]).bind(*args, **kwargs)
    except TypeError:
        return NotImplemented
    result = COMPOSITES[name](*args, **kwargs)
    if result is NotImplemented or name == "apply_along_axis":
        return result
    dtype = dtype if result.dtype.kind == "c" else np.empty(0, dtype).real.dtype
    return run.give(run.converted(result, dtype), dtype, out)


def _by_name(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Required arguments by place and optional ones by name, however the call has them."""
    try:
        signature = _signature(function)
    except ValueError:  # older NumPy has none for its compiled functions
        return args, kwargs
    placed: list[Any] = []
    named: dict[str, Any] = {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind == parameter.VAR_POSITIONAL:
            placed += value
        elif parameter.kind == parameter.VAR_KEYWORD:
            named |= value
        elif parameter.default is parameter.empty or parameter.kind == parameter.POSITIONAL_ONLY:
            placed.append(value)
        else:
            named[name] = value
    return placed, named


def apply(run: Values, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name, module = function.__name__, function.__module__
    args, kwargs = _by_name(function, args, kwargs)
    if name in _LIKES:
        return _like(run, _LIKES[name], *args, **kwargs)
    if name in ("result_type", "can_cast"):
        return function(*each(lambda x: x.dtype, args), **kwargs)
    if name == "astype":
        return args[0].astype(*args[1:], **kwargs)
    if name in _WRITES:
        return _write(run, function, _WRITES[name], args, kwargs)
    if name in _MOVES or name == "pad" and kwargs.get("mode", "constant") in _COPYING_PADS:
        return move(run, function, args, kwargs)
    if name in _CHOICES:
        return _choose(run, name, function, args, kwargs)
    if name in _SUMS or name in _PRODUCTS:
        return add_up(run, name, function, args, kwargs)
    if name in ("prod", "cumprod"):
        return _multiply(run, name, function, args, kwargs)
    if name in _FOURIER:
        return _transform(run, name, function, args, kwargs)
    if promoted([args, kwargs]) is None and name != "apply_along_axis":
        result = function(*plain(args), **each(plain, kwargs))
        if promoted([result]) is None:  # whatever it does, integers are exact
            return run.give(result, None, None)
    result = _compose(run, name, args, kwargs) if name in COMPOSITES else NotImplemented
    if result is NotImplemented:
        raise run.refuse(f"calls {module}.{name}" + " with these arguments" * (name in COMPOSITES))
    return result
