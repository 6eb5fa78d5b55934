"""Convolution and pooling, which PyTorch pads alike at both ends."""

import math
from typing import Any, NamedTuple

import torch
from families import Outputs, require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable, require_one_type

Attrs = dict[str, Any]


class Window(NamedTuple):
    sizes: list[int]
    strides: list[int]
    dilations: list[int]
    before: list[int]
    after: list[int]

    @property
    def extents(self) -> list[int]:
        return [(size - 1) * gap + 1 for size, gap in zip(self.sizes, self.dilations, strict=False)]

    def sharing(self, totals: list[int], attrs: Attrs) -> "Window":
        """With each axis's padding split between its ends."""
        odd = attrs["auto_pad"] != "SAME_UPPER"
        before = [max(total + odd, 0) // 2 for total in totals]
        after = [total - first for total, first in zip(totals, before, strict=True)]
        return self._replace(before=before, after=after)


def _function(name: str, x: Tensor) -> Any:
    require(3 <= x.ndim <= 5, "PyTorch has a function for each of 1 to 3 spatial axes")
    return getattr(functional, f"{name}{x.ndim - 2}d")


def _stated(x: Tensor, sizes: list[int], attrs: Attrs) -> Window:
    rank = x.ndim - 2
    strides, dilations = (list(attrs[name] or [1] * rank) for name in ("strides", "dilations"))
    pads = list(attrs["pads"] or [0] * 2 * rank)
    is_whole = len(sizes) == len(strides) == len(dilations) == len(pads) / 2 == rank
    require(is_whole, "PyTorch would repeat a list that is too short")
    require(attrs["auto_pad"] == "NOTSET" or not any(pads), "PyTorch has one kind of padding")
    require(list(attrs["kernel_shape"] or sizes) == sizes, "PyTorch has no kernel_shape")
    return Window(sizes, strides, dilations, pads[:rank], pads[rank:])


def _sliding(x: Tensor, sizes: list[int], attrs: Attrs) -> Window:
    window = _stated(x, sizes, attrs)
    if not attrs["auto_pad"].startswith("SAME") or 0 in window.strides:
        return window
    axes = zip(x.shape[2:], window.strides, window.extents, strict=True)
    totals = [max(extent - 1 - (length - 1) % stride, 0) for length, stride, extent in axes]
    return window.sharing(totals, attrs)


def _padding(window: Window) -> list[int]:
    require(window.before == window.after, "PyTorch pads both ends alike")
    return window.before


def _require_filters(x: Tensor, w: Tensor, b: Tensor | None) -> None:
    require_one_type(x, w, b)
    require(0 not in (*w.shape[:2], *x.shape[2:]), "PyTorch takes no empty axis but the batch")


@differentiable
def conv(x: Tensor, w: Tensor, b: Tensor | None = None, **attrs: Any) -> Tensor:
    _require_filters(x, w, b)
    function, window = _function("conv", x), _sliding(x, list(w.shape[2:]), attrs)
    is_same = attrs["auto_pad"] == "SAME_UPPER" and set(window.strides) == {1}
    padding = "same" if is_same else _padding(window)
    y: Tensor = function(x, w, b, window.strides, padding, window.dilations, attrs["group"])
    return y


@differentiable
def conv_transpose(x: Tensor, w: Tensor, b: Tensor | None = None, **attrs: Any) -> Tensor:
    _require_filters(x, w, b)
    function, window = _function("conv_transpose", x), _stated(x, list(w.shape[2:]), attrs)
    extras = list(attrs["output_padding"] or [0] * (x.ndim - 2))
    lengths = attrs["output_shape"]
    require(len(extras) == len(lengths or extras) == x.ndim - 2, "a list has the wrong length")
    if not lengths and attrs["auto_pad"].startswith("SAME"):
        lengths = [n * stride for n, stride in zip(x.shape[2:], window.strides, strict=True)]
    if lengths:
        axes = zip(x.shape[2:], window.strides, window.extents, extras, lengths, strict=True)
        totals = [(n - 1) * step + extent + extra - out for n, step, extent, extra, out in axes]
        window = window.sharing(totals, attrs)
    if window.before != window.after:  # output_padding can make up for less padding at the end
        extras = [e + a - z for e, a, z in zip(extras, window.before, window.after, strict=True)]
        limits = zip(extras, window.strides, window.dilations, strict=True)
        require(all(0 <= e < max(s, d) for e, s, d in limits), "PyTorch pads both ends alike")
    y: Tensor = function(
        x, w, b, window.strides, window.before, extras, attrs["group"], window.dilations
    )
    return y


def _pooling(x: Tensor, attrs: Attrs) -> tuple[Window, bool]:
    require(0 not in x.shape[1:], "PyTorch takes no empty axis but the batch")
    window = _sliding(x, list(attrs["kernel_shape"]), attrs)
    fits = all(2 * pad <= size for pad, size in zip(_padding(window), window.sizes, strict=True))
    require(fits, "PyTorch pads by at most half a window")
    return window, bool(attrs["ceil_mode"]) and attrs["auto_pad"] == "NOTSET"


@differentiable
def max_pool(x: Tensor, *, outputs: Outputs, **attrs: Any) -> Any:
    function, (window, rounds_up) = _function("max_pool", x), _pooling(x, attrs)
    arguments = (x, window.sizes, window.strides, window.before, window.dilations, rounds_up)
    if not any(outputs[1:]):
        return function(*arguments)
    require(not attrs["storage_order"] or x.ndim == 3, "PyTorch's indices are row-major")
    y, within_planes = function(*arguments, return_indices=True)
    planes = torch.arange(math.prod(x.shape[:2]), device=x.device) * math.prod(x.shape[2:])
    return y, within_planes + planes.view(*x.shape[:2], *[1] * (x.ndim - 2))


@differentiable
def average_pool(x: Tensor, **attrs: Any) -> Tensor:
    function, (window, rounds_up) = _function("avg_pool", x), _pooling(x, attrs)
    require(set(window.dilations) == {1}, "PyTorch has no dilated mean")
    is_larger = any(size > n for size, n in zip(window.sizes, x.shape[2:], strict=True))
    require(x.ndim < 5 or not is_larger, "PyTorch's window must fit a volume without its padding")
    counts_padding = bool(attrs["count_include_pad"])
    y: Tensor = function(x, window.sizes, window.strides, window.before, rounds_up, counts_padding)
    return y


@differentiable
def global_average_pool(x: Tensor) -> Tensor:
    y: Tensor = _function("adaptive_avg_pool", x)(x, 1)
    return y
