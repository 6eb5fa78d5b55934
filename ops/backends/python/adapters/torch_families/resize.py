from typing import Any

from families import Output, Outputs, require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable

LINEAR_MODES = {3: "linear", 4: "bilinear", 5: "trilinear"}
NEAREST_MODES = {
    ("asymmetric", "floor"): "nearest",
    ("half_pixel", "round_prefer_ceil"): "nearest-exact",
}


def _spatial(x: Tensor, values: list[Any], axes: list[int] | None, kept: list[Any]) -> list[Any]:
    """The sizes or scales of the axes after N and C, given those that would change nothing."""
    if axes is not None:
        named = {axis + x.ndim * (axis < 0): at for at, axis in enumerate(axes)}
        is_valid = len(axes) == len(values) == len(named) and named.keys() <= set(range(x.ndim))
        require(is_valid, "PyTorch has no axes to get wrong")
        values = [values[named[axis]] if axis in named else kept[axis] for axis in range(x.ndim)]
    require(list(values[:2]) == kept[:2], "PyTorch does not resize the first two axes")
    return list(values[2:])


def _filter(x: Tensor, mapping: str, attrs: dict[str, Any]) -> dict[str, Any]:
    antialias = bool(attrs["antialias"])
    if attrs["mode"] == "nearest":
        mode = NEAREST_MODES.get((mapping, attrs["nearest_mode"]))
        require(mode, f"PyTorch has no nearest with {mapping} and {attrs['nearest_mode']}")
        return {"mode": mode, "antialias": antialias}
    require(mapping in ("half_pixel", "align_corners"), f"PyTorch has no {mapping}")
    if antialias or attrs["mode"] == "cubic":
        require(x.ndim == 4, "PyTorch has cubic and antialias for two axes only")
        is_same = bool(attrs["exclude_outside"]) == antialias
        require(is_same, "PyTorch excludes the outside with antialias, and only then")
    mode = LINEAR_MODES[x.ndim]
    if attrs["mode"] == "cubic":
        mode, coefficient = "bicubic", -0.5 if antialias else -0.75
        require(attrs["cubic_coeff_a"] == coefficient, f"PyTorch's coefficient is {coefficient}")
    return {"mode": mode, "align_corners": mapping == "align_corners", "antialias": antialias}


def _mapping(x: Tensor, scales: list[float] | None, named: str, y: Output | None) -> str:
    if named == "pytorch_half_pixel" and y and 1 not in y.shape[2:]:
        return "half_pixel"
    if named == "align_corners" and scales:
        lengths = [length * scale for length, scale in zip(x.shape[2:], scales, strict=False)]
        require(all(length % 1 == 0 for length in lengths), "PyTorch aligns whole sizes only")
    return named


@differentiable
def resize(x: Tensor, *, outputs: Outputs, **attrs: Any) -> Tensor:
    require(x.ndim in LINEAR_MODES, "PyTorch resizes tensors of 3 to 5 axes")
    made = outputs[0].shape[1:] if outputs[0] else ()
    require(0 not in made, "PyTorch takes no empty axis but the batch")
    require(attrs["keep_aspect_ratio_policy"] == "stretch", "PyTorch only stretches")
    sizes, scales, axes = attrs["sizes"], attrs["scales"], attrs["axes"]
    size = None if sizes is None else _spatial(x, sizes, axes, list(x.shape))
    scale = None if scales is None else _spatial(x, scales, axes, [1.0] * x.ndim)
    how = _filter(x, _mapping(x, scale, attrs["coordinate_transformation_mode"], outputs[0]), attrs)
    y: Tensor = functional.interpolate(x, size, scale, **how)
    return y
