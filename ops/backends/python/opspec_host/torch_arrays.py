"""The worker's guarded memory as PyTorch tensors."""

from typing import Any

import torch

from .arrays import DTYPE_NAMES, host_memory
from .call import Tensor
from .errors import Refusal, Status


class TorchArrays:
    noun = "a PyTorch tensor"
    device = "cpu"

    def dtype(self, name: str) -> Any:
        dtype = getattr(torch, DTYPE_NAMES[name], None)
        if dtype is None or name in ("i4", "u4"):  # names that no tensor can have
            raise Refusal(Status.UNSUPPORTED, f"PyTorch {torch.__version__} has no {name}")
        return dtype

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
            return result.detach() if result.layout == torch.strided else None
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
