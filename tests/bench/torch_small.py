"""The cases of small.yaml, for pytest."""

import pytest
import torch
from torch.nn.functional import interpolate

from torch_check import check
from workloads import SMALL_SIZES

each_size = pytest.mark.parametrize(("channels", "rows", "columns"), SMALL_SIZES)


@each_size
def test_resize(channels: int, rows: int, columns: int) -> None:
    size = (rows + 3, columns + 2)
    check(lambda x: interpolate(x, size, mode="bilinear"), (1, channels, rows, columns))


@each_size
def test_concat(channels: int, rows: int, columns: int) -> None:
    check(lambda *x: torch.cat(x, 1), (1, channels, rows, columns), (1, 3, rows, columns))


@each_size
def test_softmax(channels: int, rows: int, columns: int) -> None:
    check(lambda x: torch.softmax(x, 2), (channels, rows, columns))
