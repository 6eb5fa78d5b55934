"""Scaled products and dynamic quantising, as plain PyTorch code would do them."""

from typing import Any

import torch
from families import require
from opspec_host.torch_arrays import HALVES
from torch import Tensor
from torch_adapter import forward_only, wide_type

FP8 = (torch.float8_e4m3fn, torch.float8_e5m2)
E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
NO_CHECKS = "PyTorch has no such operator that could refuse the case"
Block = list[int] | None


def _halves(words: Tensor, axis: int, length: int) -> Tensor:
    """The 4-bit codes that integers hold along an axis, the lowest first."""
    parts = [(words >> shift) & 15 for shift in range(0, 8 * words.element_size(), 4)]
    codes = torch.stack(parts, axis + 1).flatten(axis, axis + 1)
    return codes.narrow(axis, 0, length).to(torch.int8)


def _untiled(tiles: Tensor, lines: int, count: int) -> Tensor:
    parts = tiles.float().reshape(len(tiles) // 128, tiles.shape[1] // 4, 32, 4, 4)
    return parts.permute(0, 3, 2, 1, 4).reshape(tiles.shape)[:lines, :count]


def _ggml_blocks(x: Tensor, packing: str) -> Tensor:
    return torch.unflatten(x, 1, (-1, 18 if packing == "q4_0" else 34))


def _unpacked(x: Tensor, packing: str | None, rows: int, columns: int) -> Tensor:
    if packing in ("q4_0", "q8_0"):
        data = _ggml_blocks(x, packing)[..., 2:].view(torch.int8)
        if packing == "q4_0":
            data = torch.cat([data & 15, (data >> 4) & 15], -1) - 8
        return data.flatten(1).t()
    if packing == "awq":
        return torch.unflatten(_halves(x, 1, columns), 1, (-1, 2, 4)).transpose(2, 3).flatten(1)
    if packing == "gptq":
        return _halves(x, 0, rows)
    if packing == "gptq_zeros":
        return (_halves(x, 1, columns) + 1) & 15
    if packing == "tiles_128x4":
        return _untiled(x, rows, columns)
    if packing == "tiles_4x128":
        return _untiled(x, columns, rows).t()
    if packing is None:
        return x
    codes = _halves(x, 0, rows) if len(x) < rows else _halves(x, 1, columns)
    if packing == "f4e2m1":
        return torch.tensor(E2M1 + [-value for value in E2M1], device=x.device)[codes.long()]
    return (codes ^ 8) - 8 if packing == "i4" else codes


def _grid(block: Block, shape: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """The size of a block, and how many there are along each axis."""
    pairs = list(zip(block or [-1, -1], shape, strict=True))
    sizes = [max(length if size < 0 else min(size, length), 1) for size, length in pairs]
    return sizes, [1 if size < 0 else -(-length // size) for size, length in pairs]


def _spread(values: Tensor, sizes: list[int], shape: tuple[int, ...]) -> Tensor:
    """Each element gets its block's value."""
    for axis, size in enumerate(sizes):
        values = values.repeat_interleave(size, axis).narrow(axis, 0, shape[axis])
    return values


def _dequantised(
    name: str, given: dict[str, Any], shape: tuple[int, int], packing: dict[str, str], dtype: Any
) -> Tensor:
    sizes, counts = _grid(given[f"{name}_block"], shape)

    def each(port: str) -> Tensor:
        return _spread(_unpacked(given[port], packing.get(port), *counts).to(dtype), sizes, shape)

    x = _unpacked(given[name], packing.get(name), *shape).to(dtype)
    if given[f"{name}_zero"] is not None:
        x = x - each(f"{name}_zero")
    if packing.get(name) in ("q4_0", "q8_0"):
        scales = _ggml_blocks(given[name], packing[name])[..., :2].contiguous().view(torch.float16)
        return x * _spread(scales[..., 0].t().to(dtype), [32, 1], shape)
    return x if given[f"{name}_scale"] is None else x * each(f"{name}_scale")


def _suits_scaled_mm(a: Tensor, b: Tensor, scales: list[Tensor | None]) -> bool:
    """What its kernels for the CPU and for CUDA both take."""
    are_single = all(
        s is not None and s.shape == (1, 1) and s.dtype == torch.float32 for s in scales
    )
    is_fp8 = a.dtype == torch.float8_e4m3fn and b.dtype in FP8
    is_dense = a.is_contiguous() and b.t().is_contiguous() and a.numel() * b.numel() > 0
    return are_single and is_fp8 and is_dense and all(size % 16 == 0 for size in b.shape)


@forward_only
def scaled_matmul(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor | None = None,
    b_scale: Tensor | None = None,
    a_zero: Tensor | None = None,
    b_zero: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    a_block: Block,
    b_block: Block,
    alpha: float,
    packing: dict[str, str],
    outputs: Any,
) -> Tensor:
    _, shape, dtype = outputs[0]
    require(len(shape) == 2, NO_CHECKS)
    require(dtype.is_floating_point and dtype.itemsize > 1, "PyTorch would not round and saturate")
    require(packing.get("a") in (None, *HALVES), "PyTorch packs only weights")
    is_plain = a_zero is None and b_zero is None and bias is None and alpha == 1
    if is_plain and dtype != torch.float64 and _suits_scaled_mm(a, b, [a_scale, b_scale]):
        assert a_scale is not None and b_scale is not None
        return torch._scaled_mm(a, b, a_scale, b_scale, out_dtype=dtype)

    rows, columns = shape
    depth = a.shape[1]
    if "a" in packing and len(a) == rows:
        is_halved = packing.get("b") in HALVES and b.shape[1] == columns
        require(rows > 1 or columns > 1 or not is_halved, "the bytes do not tell whether K is odd")
        depth = len(b) if packing.get("b") in (None, *HALVES) and not is_halved else 2 * depth
    given = {"a": a, "a_scale": a_scale, "a_zero": a_zero, "a_block": a_block}
    given |= {"b": b, "b_scale": b_scale, "b_zero": b_zero, "b_block": b_block}
    wide = wide_type(dtype)
    left = _dequantised("a", given, (rows, depth), packing, wide)
    y = alpha * (left @ _dequantised("b", given, (depth, columns), packing, wide))
    return (y if bias is None else y + bias).to(dtype)


@forward_only
def dynamic_quantize(
    x: Tensor, *, to: str, block: Block, min_scale: float, outputs: Any
) -> tuple[Tensor, Tensor]:
    require(len(outputs[0].shape) == 2, NO_CHECKS)
    sizes, counts = _grid(block or [1, -1], x.shape)
    dtype = outputs[0].dtype
    highest = 127 if to == "i8" else torch.finfo(dtype).max
    margins = [0, counts[1] * sizes[1] - x.shape[1], 0, counts[0] * sizes[0] - len(x)]
    padded = torch.nn.functional.pad(x.float(), margins)
    peaks = padded.reshape(counts[0], sizes[0], counts[1], sizes[1]).abs().amax((1, 3))
    scale = (peaks / highest).clamp(min=min_scale)
    steps = x.float() / _spread(torch.where(scale > 0, scale, 1), sizes, x.shape)
    return (steps.round() if to == "i8" else steps).clamp(-highest, highest).to(dtype), scale
