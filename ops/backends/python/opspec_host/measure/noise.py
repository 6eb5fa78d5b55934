"""The rounding errors of one run, on NumPy arrays of f64 or c128. See runner/worker/noise.c.

Arithmetic errors are added to a step's result. The error of storing it in a narrow type is added
where a later step reads it. So a value that is only moved is not rounded twice, and an output's
last rounding is left to the judge.
"""

import ctypes
import functools
import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..call import Rounding
from .bounds import ADDED, ROUNDED, Bound, first

ROUNDOFFS = {"f16": 2.0**-11, "bf16": 2.0**-8}
F32_OR_LESS = {"f32", "c64", "f16", "bf16", "f8e4m3fn", "f8e5m2", "f8e8m0", "f4e2m1"}

_COMMON_IS_FACTOR, _EQUALS_STAY_EQUAL = 1, 2
_SUM_RANDOM, _SUM_CHOPPED, _SUM_COUNTS = 1, 2, 4
_F32 = (2.0**-24, 2.0**-124, float(np.finfo(np.float32).max))  # the unit, flush and largest
_F64 = (2.0**-52, 2.0**-1020, float(np.finfo(np.float64).max))

_library: Any = None


def use_library(library: ctypes.CDLL) -> None:
    global _library
    _library = library
    text, address, real = ctypes.c_char_p, ctypes.c_void_p, ctypes.c_double
    key, count = ctypes.c_uint64, ctypes.c_int64
    for name, result, arguments in (
        ("add", None, [address, key, address, address, count, count]),
        ("bound_sums", None, [address, address, address, address, real, count]),
        ("fits", ctypes.c_bool, [text, address, count]),
        ("store", None, [text, count, key, address, address, count]),
        ("round", real, [text, real]),
    ):
        function = getattr(library, f"opspec_noise_{name}")
        function.restype, function.argtypes = result, arguments


class _Settings(ctypes.Structure):
    """Holds an Arithmetic or an Adding."""

    _fields_ = (("first", ctypes.c_int64), ("rest", ctypes.c_double * 8))


@functools.lru_cache(1024)
def _settings(first: int, *rest: float) -> Any:
    return ctypes.byref(_Settings(first, rest))


def _address(array: Any) -> int:
    return int(array.ctypes.data)


def _scalars(array: Any) -> int:
    return int(array.nbytes) // 8


def _spread(sizes: Any, values: Any) -> Any:
    """One size for each scalar of `values`, in C order."""
    if np.shape(sizes) != values.shape:
        sizes = np.broadcast_to(sizes, values.shape)
    if np.iscomplexobj(sizes):
        sizes = abs(sizes)
    sizes = np.ascontiguousarray(sizes, np.float64)
    return np.repeat(sizes, 2) if values.dtype.kind == "c" else sizes


class Noise:
    """A `dtype` is the name of a real type: for complex values, that of their parts."""

    def __init__(self, rounding: Rounding, precision: Sequence[float]) -> None:
        self.run = rounding.run
        self.is_backward = False
        self.power = 2 if rounding.is_random else 1  # of the terms, in the sizes of a sum
        self.declared = rounding.intermediates
        self.accumulate, self.operands = precision[:2]
        dtypes = {*rounding.inputs.values(), *rounding.outputs.values()}
        self.is_wide = bool(dtypes & {"f64", "c128"}) and not dtypes & F32_OR_LESS
        self.keys = random.Random(f"{rounding.seed} {self.run}")  # one for each step
        self.key = self.keys.getrandbits(64)
        self.products: dict[int, float] = {}  # the terms of the longest, by its number of results
        self.traits = _COMMON_IS_FACTOR * (self.run % 2)
        if self.run % 8 in (3, 4):  # so that ties in computed values last until tie_broken()
            self.traits |= _EQUALS_STAY_EQUAL

    def arithmetic(self, dtype: str) -> tuple[float, float, float]:
        """A baseline that widens to f64 demands no more of a kernel than the case's types do."""
        return _F64 if self.is_wide and dtype == "f64" else _F32

    def stored_type(self, dtype: str) -> str:
        """The narrow type that a kernel may keep a step of this type in, or ""."""
        stored = self.declared or dtype
        return stored if self.run and stored in ROUNDOFFS else ""

    def storing_units(self, dtype: str) -> float:
        """The roundoff of that type as a Bound counts it."""
        return ROUNDOFFS.get(self.stored_type(dtype), 0) / self.arithmetic(dtype)[0]

    def stored(self, values: Any, stored: str) -> Any:
        """A copy with the errors of storing, or `values` itself if it has none."""
        dense = values if values.flags.forc else np.array(values, order="K")
        if _library.opspec_noise_fits(stored.encode(), _address(dense), _scalars(dense)):
            return values
        copy = np.empty_like(dense) if dense is values else dense
        _library.opspec_noise_store(
            stored.encode(), self.run, self.key, _address(dense), _address(copy), _scalars(dense)
        )
        return copy

    def read(self, values: Any, dtype: str) -> Any:
        """An operand as a step gets it."""
        return self.stored(values, dtype) if self.stored_type(dtype) == dtype else values

    def fuses(self, step: str, *operands: Any) -> bool:
        """Whether a step gets its second operand unstored, as from a multiply-add. Else two equal
        products would round alike, and always cancel."""
        shapes = {getattr(operand, "shape", None) for operand in operands}
        return self.run % 8 == 6 and step in ("add", "sub") and len(shapes) == 1

    def finish(self, values: Any, dtype: str) -> None:
        """Stores a result in a declared type. read() could not tell it from an input."""
        if self.declared not in ("", dtype) and self.stored_type(dtype):
            values[...] = self.stored(values, self.declared)

    def constant(self, number: float, dtype: str) -> float:
        """A kernel may have a number in the type of its arithmetic, or of the tensor beside it."""
        is_wide = self.arithmetic(dtype) is _F64
        held = (self.run // 2 % 2 and self.stored_type(dtype)) or ("" if is_wide else "f32")
        if not self.run or not held:
            return number
        rounded = float(_library.opspec_noise_round(held.encode(), number))
        return rounded if math.isfinite(rounded) and rounded != number else number

    def attribute(self, value: Any) -> Any:
        """A kernel may get a real in f32, and then 1 - 0.999 has few right digits."""
        if not self.run or self.is_wide or type(value) is not float:
            return value
        is_exact = _library.opspec_noise_round(b"f32", value) in (value, math.inf, -math.inf)
        return value if is_exact else value * (1 + self.keys.choice((-1, 1)) * 2.0**-24)

    def add(self, values: Any, dtype: str, bound: Bound, *operands: Any) -> None:
        """Moves a step's result by about its bound."""
        if not self.run or not values.size:
            return
        sizes = bound.size(values, *operands) if bound.size else None
        if bound is ADDED:
            bound = bound._replace(relative=1 + self.adding_units(values.size))
        if values.dtype.kind == "c":  # one part's error depends on the other part too
            sizes = 0 if sizes is None else abs(sizes)
            sizes = (bound.relative + 2 + bound.slope * sizes) * abs(values) + bound.scale * sizes
            bound = Bound(0, bound.absolute, scale=1)
        self.move(values, dtype, bound, sizes)

    def adding_units(self, size: int) -> float:
        """What it costs to start a product's sums from a value, if one had that many results."""
        terms = self.products.get(size, 0)
        return math.sqrt(terms) if self.power == 2 else terms / 4

    def move(self, values: Any, dtype: str, bound: Bound, sizes: Any) -> None:
        dense = values if values.flags.c_contiguous else np.ascontiguousarray(values)
        sizes = None if sizes is None else _spread(sizes, values)
        whole = 2.0**22 if bound.keeps_whole else 0
        _library.opspec_noise_add(
            _settings(self.traits, *self.arithmetic(dtype), *bound[:4], whole),
            self.keys.getrandbits(64),
            _address(dense),
            None if sizes is None else _address(sizes),
            _scalars(dense),
            dense.shape[-1] if dense.ndim else 1,
        )
        if dense is not values:
            values[...] = dense

    def add_to_sums(
        self,
        values: Any,
        dtype: str,
        sizes: Any,
        terms: Any,
        *,
        divisor: float = 1,
        is_product: bool = False,
    ) -> None:
        """`sizes` is what the step gives for its operands' magnitudes raised to `self.power`, and
        is overwritten. `terms` is the length of all sums, or an array with that of each."""
        if not self.run or not values.size:
            return
        unit, _, largest = self.arithmetic(dtype)
        is_f16 = self.accumulate == ROUNDOFFS["f16"]
        is_complex = values.dtype.kind == "c"
        traits = _SUM_RANDOM if self.power == 2 else 0
        if is_product and (dtype in ROUNDOFFS or self.operands) or is_complex:
            traits |= _SUM_CHOPPED
        if is_product:
            self.products[values.size] = max(self.products.get(values.size, 0), np.max(terms))
        else:
            traits |= _SUM_COUNTS
        totals = np.ascontiguousarray(abs(values) if is_complex else values)
        bounds = np.require(sizes, np.float64, ["C", "W"]).reshape(values.shape)
        counts = _spread(terms, totals.reshape(values.shape)) if np.ndim(terms) else None
        _library.opspec_noise_bound_sums(
            _settings(
                traits,
                max(unit, self.accumulate),
                2.0**-25 if is_f16 else 0,
                65504 if is_f16 else largest,
                4 * self.operands,
                divisor or 1,
            ),
            _address(totals),
            _address(bounds),
            None if counts is None else _address(counts),
            terms if counts is None else 0,
            totals.size,
        )
        self.move(values, dtype, Bound(0 if divisor == 1 else 2, scale=1 / unit), bounds)

    def add_to_transform(
        self, values: Any, dtype: str, input_shape: Sequence[int], axes: Sequence[int]
    ) -> None:
        """Every stage of a Fourier transform spreads its errors over all results."""
        if self.run and values.size:
            length = math.prod(max(values.shape[axis], input_shape[axis]) for axis in axes)
            stages = 4 + math.log2(length)
            spread = np.sqrt((abs(values) ** 2).mean(tuple(axes), keepdims=True))
            self.add(values, dtype, Bound(stages, scale=stages, size=first), spread)

    def magnitudes(self, operand: Any) -> Any:
        """An array or a tensor as it enters the sizes of a sum."""
        if self.power == 1:
            return abs(operand)
        return abs(operand) ** 2 if "complex" in str(operand.dtype) else operand * operand

    def convert(self, values: Any, source: str, target: str) -> None:
        """For a copy that has been read. `source` is "" for integers."""
        if source in ("", "f64") and target != "f64":
            self.add(values, target, ROUNDED)
        if target in ROUNDOFFS:
            self.finish(values, target)

    def tie_broken(self, values: Any, axes: Sequence[int] = ()) -> Any:
        """A copy that is moved by far less than any rounding, so that each run has its own
        favourites among equals: in some the first along `axes`, and in some the last. They
        depend on the position alone, so two steps that compare the same values agree."""
        copy = np.array(values, order="C")
        if axes and copy.ndim and self.traits & _EQUALS_STAY_EQUAL:
            axes = [axis % copy.ndim for axis in axes]
            shape = [size if axis in axes else 1 for axis, size in enumerate(copy.shape)]
            ramp = np.linspace(-1, 1, math.prod(shape)).reshape(shape) * (-1) ** self.run
            copy += ramp * np.nan_to_num(abs(copy) * 2.0**-32 + 2.0**-200, posinf=0)
        elif copy.size:
            row = copy.shape[-1] if copy.ndim else 1
            settings = _settings(0, 1, 0, math.inf, 2.0**-32, 2.0**-200)
            _library.opspec_noise_add(settings, self.key, _address(copy), None, copy.size, row)
        return copy
