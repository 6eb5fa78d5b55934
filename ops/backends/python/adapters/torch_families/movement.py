import builtins

import torch
from families import require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable

Ints = list[int] | None

PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
SCATTER_REDUCTIONS = {"mul": "prod", "max": "amax", "min": "amin"}


def _from_front(x: Tensor, axes: list[int], *lists: list[int]) -> list[int]:
    """For calls that take one value an axis, and so cannot be given a wrong list of axes."""
    counted = [axis + x.ndim * (axis < 0) for axis in axes]
    is_valid = len(set(counted) & set(range(x.ndim))) == len(axes)
    fits = all(len(values) == len(axes) for values in lists)
    require(is_valid and fits, "PyTorch has no axes to get wrong")
    return counted


@differentiable
def transpose(x: Tensor, *, perm: Ints) -> Tensor:
    require(min(perm or [0]) >= 0, "PyTorch takes negative axes too")
    return torch.permute_copy(x, list(range(x.ndim))[::-1] if perm is None else perm)


@differentiable
def reshape(x: Tensor, *, shape: list[int], allowzero: bool) -> Tensor:
    if not allowzero:
        require(0 not in shape[x.ndim :], "PyTorch has no size to keep past the last axis")
        shape = [size or x.size(axis) for axis, size in enumerate(shape)]
    return x.reshape(shape).clone(memory_format=torch.contiguous_format)


@differentiable
def expand(x: Tensor, *, shape: list[int]) -> Tensor:
    y = x.expand(torch.broadcast_shapes(x.shape, shape))  # type: ignore[no-untyped-call]
    return y.clone(memory_format=torch.contiguous_format)


@differentiable
def slice(x: Tensor, *, starts: list[int], ends: list[int], axes: Ints, steps: Ints) -> Tensor:
    steps = [1] * len(starts) if steps is None else steps
    named = _from_front(x, list(range(len(starts))) if axes is None else axes, starts, ends, steps)
    require(min(steps, default=1) >= 0, "PyTorch has no negative steps")
    window = [builtins.slice(None)] * x.ndim
    for axis, *bounds in zip(named, starts, ends, steps, strict=True):
        window[axis] = builtins.slice(*bounds)
    return x[tuple(window)].clone(memory_format=torch.contiguous_format)


def _require_repeatable(x: Tensor, margins: list[tuple[int, int]], mode: str) -> None:
    """Other modes than constant pad the last one to three axes of an image or a batch."""
    require(x.numel() > 0, "PyTorch repeats no empty tensor")
    require(x.ndim - len(margins) in (1, 2) and len(margins) <= 3, "PyTorch pads spatial axes only")
    for size, (before, after) in zip(x.shape[::-1], margins, strict=False):
        kept = size + min(before, 0) + min(after, 0)
        reach = {"reflect": kept - 1, "wrap": kept}.get(mode, max(before, after))
        require(kept > 0 and max(before, after) <= reach, "PyTorch repeats an axis at most once")


@differentiable
def pad(x: Tensor, *, pads: list[int], mode: str, constant_value: float, axes: Ints) -> Tensor:
    half = len(pads) // 2
    named = _from_front(x, list(range(x.ndim)) if axes is None else axes, pads[:half], pads[half:])
    given = dict(zip(named, zip(pads[:half], pads[half:], strict=True), strict=True))
    margins = [given.get(axis, (0, 0)) for axis in reversed(range(x.ndim))]
    if mode != "constant":
        while len(margins) > max(x.ndim - 2, 1) and margins[-1] == (0, 0):
            margins.pop()
        _require_repeatable(x, margins, mode)
    flat = [size for margin in margins for size in margin]
    return functional.pad(x, flat, PAD_MODES[mode], constant_value if mode == "constant" else None)


@differentiable
def split(x: Tensor, *, axis: int, split: Ints, num_outputs: int | None) -> list[Tensor]:
    require((split is None) != (num_outputs is None), "PyTorch has a function for each way")
    parts = x.chunk(num_outputs or 0, axis) if split is None else torch.split(x, split, axis)
    require(num_outputs in (None, len(parts)), "PyTorch leaves out empty chunks")
    return [part.clone(memory_format=torch.contiguous_format) for part in parts]


def _counted_from_front(indices: Tensor, size: int) -> Tensor:
    """PyTorch takes no negative index. One that is out of range stays so."""
    return torch.where(indices < 0, indices + size, indices)


@differentiable
def gather(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    y = torch.index_select(x, axis, _counted_from_front(indices, x.size(axis)).flatten())
    axis %= x.ndim
    return y.reshape(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])


@differentiable
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: str
) -> Tensor:
    require(indices.shape == updates.shape, "PyTorch takes more updates than indices")
    indices = _counted_from_front(indices, x.size(axis))
    if reduction == "none":
        return torch.scatter(x, axis, indices, updates)
    if reduction == "add":
        return torch.scatter_add(x, axis, indices, updates)
    return torch.scatter_reduce(x, axis, indices, updates, SCATTER_REDUCTIONS[reduction])


def _slice_numbers(x: Tensor, indices: Tensor, batch_dims: int) -> tuple[Tensor, Tensor]:
    """`x` as a list of slices, and the number in it of the one that each row of indices names."""
    require(0 <= batch_dims < min(x.ndim, indices.ndim), "PyTorch has no batch axes to get wrong")
    end = batch_dims + indices.shape[-1]
    fits = x.shape[:batch_dims] == indices.shape[:batch_dims] and end <= x.ndim
    require(fits, "PyTorch would broadcast the indices")
    all_numbers = torch.arange(x.shape[:end].numel(), device=x.device).reshape(x.shape[:end])
    ranges = [torch.arange(size, device=x.device) for size in (*indices.shape[:-1], 1)]
    places = torch.meshgrid(ranges, indexing="ij")
    numbers = all_numbers[(*places[:batch_dims], *torch.split(indices, 1, -1)[: end - batch_dims])]
    slices = x.reshape(all_numbers.numel(), *x.shape[end:])
    return slices, numbers.expand(*indices.shape[:-1], 1).flatten()


@differentiable
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int) -> Tensor:
    require(indices.shape[-1:] != (0,), "PyTorch takes an empty row of indices")
    slices, numbers = _slice_numbers(x, indices, batch_dims)
    return slices.index_select(0, numbers).reshape(indices.shape[:-1] + slices.shape[1:])


@differentiable
def scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str) -> Tensor:
    slices, numbers = _slice_numbers(x, indices, 0)
    fits = updates.shape == indices.shape[:-1] + slices.shape[1:]
    require(fits, "PyTorch has no shape of updates to check")
    rows = updates.reshape(len(numbers), *slices.shape[1:])
    if reduction == "none":
        require(len(torch.unique(numbers)) == len(numbers), "PyTorch takes an index twice")
        return slices.index_copy(0, numbers, rows).reshape(x.shape)
    if reduction == "add":
        return slices.index_add(0, numbers, rows).reshape(x.shape)
    return slices.index_reduce(0, numbers, rows, SCATTER_REDUCTIONS[reduction]).reshape(x.shape)


@differentiable
def trilu(x: Tensor, *, k: int, upper: bool) -> Tensor:
    return torch.triu(x, k) if upper else torch.tril(x, k)
