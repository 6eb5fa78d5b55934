from families import require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable, require_one_type

MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}


@differentiable
def grid_sample(
    x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: bool
) -> Tensor:
    require_one_type(x, grid)
    require(x.ndim != 3, "PyTorch samples two or three axes")
    require(x.ndim != 5 or mode != "cubic", "PyTorch has cubic for two axes only")
    return functional.grid_sample(x, grid, MODES[mode], padding_mode, bool(align_corners))


@differentiable
def affine_grid(theta: Tensor, *, size: list[int], align_corners: bool) -> Tensor:
    require(0 not in size, "PyTorch makes no empty grid")
    is_lone = align_corners and 1 in size[2:]
    require(not is_lone, "PyTorch puts a lone row or column at 0, not at -1")
    return functional.affine_grid(theta, list(size), bool(align_corners))
