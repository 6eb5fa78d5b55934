"""The hooks of opspec_device (see opspec/kernel.h), on PyTorch's allocator."""

import contextlib
import ctypes
from collections.abc import Iterator

import torch

from .arrays import host_memory
from .call import Tensor
from .errors import Refusal, Status
from .torch_arrays import TorchArrays

DEVICE_LOST = -1
MESSAGE_SIZE = 4096

_Copy = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class DeviceArrays(TorchArrays):
    device = "cuda"

    def __init__(self) -> None:
        self.blocks: dict[int, torch.Tensor] = {}  # of bytes, by address
        self.failure: Exception | None = None
        self.hooks = (
            ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(self.allocate),
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self.deallocate),
            _Copy(self.upload),
            _Copy(self.download),
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(self.synchronise),
        )

    def start(self, card: int) -> tuple[str, str]:
        """Makes the card the current one, and gives its instruction set and its name."""
        if not torch.cuda.is_available():
            raise Refusal(Status.UNSUPPORTED, f"PyTorch {torch.__version__} finds no CUDA device")
        count = torch.cuda.device_count()
        if not 0 <= card < count:
            message = f"there is no card {card}: PyTorch finds {count}, counted from 0"
            raise Refusal(Status.UNSUPPORTED, message)
        torch.cuda.set_device(card)
        major, minor = torch.cuda.get_device_capability()
        return f"sm_{major}{minor}", torch.cuda.get_device_name()

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """An exception cannot cross C, so it waits for `synchronise`."""
        try:
            yield
        except Exception as error:
            self.failure = self.failure or error

    def locate(self, address: int, size: int, dtype: torch.dtype) -> torch.Tensor:
        start = max(start for start in self.blocks if start <= address)
        return torch.empty(0, dtype=dtype, device=self.device).set_(
            self.blocks[start].untyped_storage(),
            (address - start) // dtype.itemsize,
            (size // dtype.itemsize,),
            (1,),
        )

    def span(self, tensor: Tensor, dtype: torch.dtype) -> torch.Tensor:
        return self.locate(tensor.address, tensor.size, dtype)

    def allocate(self, size: int) -> int | None:
        with self.noting_failure():
            block = torch.empty(size, dtype=torch.uint8, device=self.device)
            self.blocks[block.data_ptr()] = block
            return block.data_ptr()
        return None

    def deallocate(self, address: int) -> None:
        del self.blocks[address]

    def upload(self, device: int, host: int, size: int) -> None:
        with self.noting_failure():
            self.locate(device, size, torch.uint8).copy_(_host_bytes(host, size))

    def download(self, host: int, device: int, size: int) -> None:
        with self.noting_failure():
            _host_bytes(host, size).copy_(self.locate(device, size, torch.uint8))

    def synchronise(self, message: int) -> int:
        failure, status, self.failure = self.failure, int(Status.FAILED), None
        try:
            torch.cuda.synchronize()
        except Exception as error:
            failure, status = error, DEVICE_LOST
        if failure is None:
            return Status.OK
        text = str(failure).encode(errors="replace")[: MESSAGE_SIZE - 1] + b"\0"
        ctypes.memmove(message, text, len(text))
        return status


def _host_bytes(address: int, size: int) -> torch.Tensor:
    return torch.frombuffer(host_memory(address, size), dtype=torch.uint8)
