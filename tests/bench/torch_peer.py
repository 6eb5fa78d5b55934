"""The cases of small.yaml as people write them for pytest: the operator, then the same in f64."""

from collections.abc import Callable

import pytest
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from workloads import SMALL_SIZES

each_size = pytest.mark.parametrize(("channels", "rows", "columns"), SMALL_SIZES)


def check(operator: Callable[..., Tensor], *inputs: Tensor) -> None:
    expected = operator(*(x.double() for x in inputs))
    torch.testing.assert_close(operator(*inputs), expected.float(), rtol=1e-4, atol=1e-4)


@each_size
def test_resize(channels: int, rows: int, columns: int) -> None:
    size = (rows + 3, columns + 2)
    check(lambda x: interpolate(x, size, mode="bilinear"), torch.randn(1, channels, rows, columns))


@each_size
def test_concat(channels: int, rows: int, columns: int) -> None:
    first, second = torch.randn(1, channels, rows, columns), torch.randn(1, 3, rows, columns)
    check(lambda *x: torch.cat(x, 1), first, second)


@each_size
def test_softmax(channels: int, rows: int, columns: int) -> None:
    check(lambda x: torch.softmax(x, 2), torch.randn(channels, rows, columns))
