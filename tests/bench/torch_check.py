"""An operator's test as people write it for pytest: the operator, then the same in f64."""

from collections.abc import Callable

import torch
from torch import Tensor


def check(operator: Callable[..., Tensor], *shapes: tuple[int, ...], atol: float = 1e-4) -> None:
    inputs = [torch.randn(shape) for shape in shapes]
    expected = operator(*(x.double() for x in inputs))
    torch.testing.assert_close(operator(*inputs), expected.float(), rtol=1e-4, atol=atol)
