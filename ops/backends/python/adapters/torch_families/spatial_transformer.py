from families import require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable, require_one_type


@differentiable
def spatial_transformer(x: Tensor, theta: Tensor, *, size: list[int]) -> Tensor:
    """The operator is defined as this pair of calls."""
    require_one_type(x, theta)
    require(x.element_size() >= 4, "PyTorch would round the grid to the type of theta")
    require(1 not in size, "PyTorch puts a lone row or column at 0, not at -1")
    require(0 not in (*x.shape[:2], *size), "PyTorch makes no empty grid")
    require(0 not in x.shape[2:], "PyTorch samples no empty image")
    grid = functional.affine_grid(theta, [*x.shape[:2], *size], align_corners=True)
    return functional.grid_sample(x, grid, "bilinear", "zeros", align_corners=True)
