"""The worker's guarded memory as NumPy arrays, and what every kind of array must offer."""

import ctypes
import functools
import sys
from typing import Any, Protocol

import numpy as np

from .call import Tensor
from .errors import Refusal, Status

# NumPy, ml_dtypes and PyTorch agree on these names. In NumPy, 4-bit elements come one to a byte.
DTYPE_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f8e4m3fn": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
    "f4e2m1": "float4_e2m1fn",
    "i4": "int4",
    "u4": "uint4",
    "i64": "int64",
    "i32": "int32",
    "i16": "int16",
    "i8": "int8",
    "u64": "uint64",
    "u32": "uint32",
    "u16": "uint16",
    "u8": "uint8",
    "bool": "bool",
    "c64": "complex64",
    "c128": "complex128",
}

_WRITABLE = 0x200
_view_memory = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def host_memory(address: int, size: int) -> Any:
    return _view_memory(address, size, _WRITABLE)


class Arrays(Protocol):
    """A library's arrays."""

    noun: str
    plain_type: type  # of an array, and no subclass

    def dtype(self, name: str) -> Any:
        """The library's type for one of opspec's."""

    def stored(self, tensor: Tensor) -> Tensor:
        """The tensor as bytes, if the library has no type for its elements."""

    def view(self, tensor: Tensor) -> Any:
        """An array on the tensor's own memory."""

    def accept(self, result: object, dtype: Any) -> Any | None:
        """What a function returned as an array, or None. A plain number takes on `dtype`."""

    def address(self, array: Any) -> int:
        """Where the array's first element lies."""

    def copy(self, source: Any, target: Any) -> None: ...

    def convert(self, array: Any, dtype: Any) -> Any:
        """A copy in another type."""

    def plain(self, result: object) -> object:
        """An array of a subclass as one of `plain_type`, and anything else as it is."""

    def is_laid_out_as(self, array: Any, target: Any) -> bool:
        """For two of one shape and type: whether equal values would be equal bytes in memory."""

    def sample(self, array: Any, places: Any) -> bytes:
        """The bits of the elements at these row-major places, which are a NumPy array."""


@functools.cache
def _numpy_dtype(dtype: str) -> np.dtype[Any]:
    name = DTYPE_NAMES[dtype]
    if not name.startswith(("bfloat", "float8", "float4", "int4", "uint4")):
        return np.dtype(name)
    try:
        scalar: type[np.generic] = getattr(__import__("ml_dtypes"), name)
    except ModuleNotFoundError:
        message = f"{dtype} needs the module ml_dtypes, which {sys.executable} lacks"
        raise Refusal(Status.UNSUPPORTED, message) from None
    return np.dtype(scalar)


class NumpyArrays:
    noun = "a NumPy array"
    plain_type: type = np.ndarray

    def dtype(self, name: str) -> Any:
        return _numpy_dtype(name)

    def stored(self, tensor: Tensor) -> Tensor:
        return tensor

    def view(self, tensor: Tensor) -> Any:
        dtype = _numpy_dtype(tensor.dtype)
        if not tensor.size:
            return np.empty(tensor.shape, dtype)
        size = dtype.itemsize
        strides = [stride * size for stride in tensor.strides]
        memory = host_memory(tensor.address, tensor.size)
        return np.ndarray(tensor.shape, dtype, memory, tensor.offset * size, strides)

    def accept(self, result: object, dtype: Any) -> Any | None:
        if isinstance(result, np.ndarray | np.generic):
            return np.asarray(result)
        if isinstance(result, int | float | complex):
            plain = np.asarray(result)
            return plain.astype(dtype) if plain.dtype.kind == dtype.kind else plain
        return None

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def copy(self, source: Any, target: Any) -> None:
        np.copyto(target, source)

    def convert(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype)

    def plain(self, result: object) -> object:
        return np.asarray(result) if isinstance(result, np.ndarray) else result

    def is_laid_out_as(self, array: Any, target: Any) -> bool:
        axes = zip(array.shape, array.strides, target.strides, strict=True)
        return all(size == 1 or own == wanted for size, own, wanted in axes)

    def sample(self, array: Any, places: Any) -> bytes:
        return bytes(array.flat[places].tobytes())
