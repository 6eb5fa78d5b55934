"""The worker's guarded memory as PyTorch tensors."""

from typing import Any

import torch

from .arrays import DTYPE_NAMES, host_memory
from .call import Tensor
from .errors import Refusal, Status

HALVES = ("i4", "u4", "f4e2m1")
_WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


class TorchArrays:
    noun = "a dense PyTorch tensor"
    plain_type: type = torch.Tensor
    device = "cpu"

    def dtype(self, name: str) -> Any:
        if name in HALVES:
            why = f'PyTorch has no {name}; a kernel that names "packing" gets it as bytes'
            raise Refusal(Status.UNSUPPORTED, why)
        dtype = getattr(torch, DTYPE_NAMES[name], None)
        if dtype is None:
            raise Refusal(Status.UNSUPPORTED, f"PyTorch {torch.__version__} has no {name}")
        return dtype

    def stored(self, tensor: Tensor) -> Tensor:
        """The axis along which neighbours share a byte becomes half as long."""
        if tensor.dtype not in HALVES or tensor.sparse:
            return tensor
        shape, strides = list(tensor.shape), [stride // 2 for stride in tensor.strides]
        long = [axis for axis, size in enumerate(shape) if size != 1]
        odd = [axis for axis in long if tensor.strides[axis] % 2]
        if not tensor.size:
            odd = [len(shape) - 1]
        elif long and (tensor.offset or [tensor.strides[axis] for axis in odd] != [1]):
            why = f"the elements of {tensor.name} do not lie in whole bytes along one axis"
            raise Refusal(Status.UNSUPPORTED, why)
        for axis in odd:
            shape[axis], strides[axis] = (shape[axis] + 1) // 2, 1
        size = (tensor.size + 1) // 2
        return tensor._replace(
            dtype="u8", shape=shape, strides=strides, size=size, packing=tensor.dtype
        )

    def span(self, tensor: Tensor, dtype: torch.dtype) -> torch.Tensor:
        """All the memory that the tensor spans, as a vector."""
        return torch.frombuffer(host_memory(tensor.address, tensor.size), dtype=dtype)

    def view(self, tensor: Tensor) -> Any:
        dtype = self.dtype(tensor.dtype)
        if not tensor.size:
            return torch.empty(tensor.shape, dtype=dtype, device=self.device)
        if tensor.offset:
            raise Refusal(Status.UNSUPPORTED, f"{tensor.name} has a negative stride")
        strides = [abs(stride) for stride in tensor.strides]  # an axis of 1 may have any
        # Unlike as_strided, this gives a tensor that autograd does not take for a view.
        return self.span(tensor, dtype).as_strided_(tensor.shape, strides)

    def accept(self, result: object, dtype: Any) -> Any | None:
        if isinstance(result, torch.Tensor):
            return torch.Tensor.detach(result) if result.layout == torch.strided else None
        if isinstance(result, int | float | complex):
            plain = torch.tensor(result)
            is_alike = plain.is_floating_point() and dtype.is_floating_point
            return torch.tensor(result, dtype=dtype) if is_alike else plain
        return None

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def copy(self, source: Any, target: Any) -> None:
        target.detach().copy_(source)

    def convert(self, array: Any, dtype: Any) -> Any:
        return array.to(self.device, dtype, copy=True)

    def plain(self, result: object) -> object:
        if not isinstance(result, torch.Tensor):
            return result
        copy = torch.empty(result.shape, dtype=result.dtype, device=result.device)
        copy.copy_(result)
        return copy

    def is_laid_out_as(self, array: Any, target: Any) -> bool:
        axes = zip(array.shape, array.stride(), target.stride(), strict=True)
        is_alike = all(size == 1 or own == wanted for size, own, wanted in axes)
        return is_alike and not array.is_neg() and not array.is_conj()

    def sample(self, array: Any, places: Any) -> bytes:
        words = array.resolve_conj().resolve_neg().view(_WORDS[array.element_size()])
        return bytes(words.take(torch.from_numpy(places).to(words.device)).cpu().numpy().tobytes())
