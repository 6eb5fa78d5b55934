from typing import Any

import torch
from families import require
from torch import Tensor
from torch_adapter import forward_only

QUANTIZED = {torch.uint8: torch.quint8, torch.int8: torch.qint8, torch.int32: torch.qint32}


@forward_only
def cast(x: Tensor, *, to: str, saturate: bool, round_mode: str, outputs: Any) -> Tensor:
    require(not (to.startswith("f8") and saturate), "PyTorch does not saturate 8-bit floats")
    require(to != "f8e8m0" or round_mode == "nearest", "PyTorch rounds to nearest")
    return x.to(outputs[0].dtype, copy=True)


def _parameters(
    scale: Tensor, zero_point: Tensor | None, axis: int, block_size: int, x: Tensor, dtype: Any
) -> tuple[Any, ...]:
    """What PyTorch's quantized tensors keep: two numbers, or two vectors and their axis."""
    require(dtype in QUANTIZED, f"PyTorch does not quantize to {dtype}")
    require(scale.dtype == torch.float32, "PyTorch scales in f32")
    zeros = torch.zeros_like(scale, dtype=torch.int64) if zero_point is None else zero_point.long()
    if scale.ndim <= 1 and scale.numel() == zeros.numel() == 1:
        return scale.item(), zeros.item()
    require(not block_size, "PyTorch has no scales for blocks")
    return scale.double(), zeros, axis + x.ndim if axis < 0 else axis


@forward_only
def quantize_linear(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int,
    block_size: int,
    output_dtype: str | None,
    outputs: Any,
) -> Tensor:
    del output_dtype  # `outputs` has it
    require(x.dtype == torch.float32, "PyTorch quantizes only f32")
    dtype = outputs[0].dtype
    parameters = _parameters(scale, zero_point, axis, block_size, x, dtype)
    quantize: Any = torch.quantize_per_channel if parameters[2:] else torch.quantize_per_tensor
    quantized: Tensor = quantize(x, *parameters, QUANTIZED[dtype])
    return quantized.int_repr()


@forward_only
def dequantize_linear(
    x: Tensor, scale: Tensor, zero_point: Tensor | None = None, *, axis: int, block_size: int
) -> Tensor:
    parameters = _parameters(scale, zero_point, axis, block_size, x, x.dtype)
    if parameters[2:]:
        return torch._make_per_channel_quantized_tensor(x, *parameters).dequantize()
    return torch._make_per_tensor_quantized_tensor(x, *parameters).dequantize()
