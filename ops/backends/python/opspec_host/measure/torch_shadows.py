"""The values in f64 behind PyTorch's tensors.

A tensor is an ordinary one of its own type. Its storage carries a shadow: the same elements at the
same places, in f64. So views, autograd and modules need no help, and only steps use the shadow.
"""

import ctypes
from typing import Any

import torch

from .tracker import Tracker

# The name of each real type, or of a complex type's parts.
NAMES = {
    torch.float64: "f64",
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.complex128: "f64",
    torch.complex64: "f32",
} | {
    dtype: "f8"
    for name, dtype in vars(torch).items()
    if name.startswith("float8_") and isinstance(dtype, torch.dtype)
}

_HEAD_SIZE = 256

# A run replaces the method with one that refuses.
as_numpy = torch.Tensor.numpy


def is_float(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in NAMES


def widened(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if dtype.is_complex else torch.float64


def _head(storage: Any) -> bytes:
    return ctypes.string_at(storage.data_ptr(), min(storage.nbytes(), _HEAD_SIZE))


class _Shadow:
    __slots__ = ("head", "name", "run", "size", "wide")

    def __init__(self, run: object, storage: Any, name: str, wide: Any, is_own: bool) -> None:
        self.run, self.name, self.wide, self.size = run, name, wide, storage.nbytes()
        # What the storage starts with. It is None for a tensor from before the run, which keeps
        # its own values so that every run starts from the same.
        self.head = _head(storage) if is_own else None
        storage.opspec_shadow = self


class Shadows:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.run = object()
        self.older: list[Any] = []  # storages from before the run

    def release(self) -> None:
        for storage in self.older:
            storage.opspec_shadow = None

    def shadow(self, tensor: Any) -> _Shadow:
        if tensor.layout != torch.strided or not tensor.is_cpu:
            raise self.tracker.refuse("has a tensor that is sparse or not on the CPU")
        storage, name = tensor.untyped_storage(), NAMES[tensor.dtype]
        shadow: _Shadow | None = getattr(storage, "opspec_shadow", None)
        is_own = shadow is not None and shadow.run is self.run and shadow.head is not None
        if shadow and shadow.run is self.run and (shadow.name, shadow.size) == (name, len(storage)):
            if is_own and shadow.head != _head(storage):
                raise self.tracker.refuse("has a tensor written by code outside PyTorch")
            return shadow
        if not is_own:
            self.older.append(storage)
        whole = torch.empty(0, dtype=tensor.dtype).set_(storage)
        return _Shadow(self.run, storage, name, whole.to(widened(whole.dtype), copy=True), is_own)

    def wide(self, tensor: Any) -> Any:
        """A view of its shadow."""
        wide = self.shadow(tensor).wide
        if wide.is_complex() != tensor.is_complex():
            count = wide.untyped_storage().nbytes() // widened(tensor.dtype).itemsize
            wide = torch.empty(0, dtype=widened(tensor.dtype)).set_(
                wide.untyped_storage(), 0, (count,), (1,)
            )
        wide = wide.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        wide = wide.conj_physical() if tensor.is_conj() else wide
        return -wide if tensor.is_neg() else wide

    def adopt(self, wide: Any, dtype: torch.dtype) -> Any:
        """A new tensor with this shadow. Rounding to 8 bits is part of a baseline's meaning."""
        tensor = wide.to(dtype, copy=True)
        if dtype.itemsize == 1 or wide.storage_offset() or wide.stride() != tensor.stride():
            source = tensor if dtype.itemsize == 1 else wide
            wide = torch.empty_like(tensor, dtype=wide.dtype).copy_(source)
        _Shadow(self.run, tensor.untyped_storage(), NAMES[dtype], wide, is_own=True)
        return tensor

    def write(self, tensor: Any, values: Any) -> None:
        if tensor.dtype.itemsize == 1:
            values = values.to(tensor.dtype)
        self.wide(tensor).copy_(values)
        self.repeat(tensor, lambda: tensor.copy_(values))

    def repeat(self, tensor: Any, change: Any) -> None:
        """Makes a change to the tensor itself that has been made to its shadow."""
        shadow = self.shadow(tensor)
        if shadow.head is not None:
            change()
            shadow.head = _head(tensor.untyped_storage())

    def forget(self, tensor: Any) -> None:
        """Its storage has been written, as through a view of its bits."""
        shadow = getattr(tensor.untyped_storage(), "opspec_shadow", None)
        if shadow:
            shadow.name = ""
