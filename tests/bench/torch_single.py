"""The workloads of one case, for pytest. They stand apart so that no others are collected."""

import torch
from torch.nn.functional import conv2d, interpolate, scaled_dot_product_attention

from torch_check import check

LONG_SUMS = 2e-3


def test_tiny() -> None:
    check(torch.relu, (8,))


def test_resize() -> None:
    check(lambda x: interpolate(x, (224, 224), mode="bilinear"), (8, 64, 112, 112))


def test_matmul() -> None:
    check(torch.matmul, (1024, 1024), (1024, 1024), atol=LONG_SUMS)


def test_conv() -> None:
    check(lambda x, w: conv2d(x, w, padding=1), (8, 64, 56, 56), (64, 64, 3, 3), atol=LONG_SUMS)


def test_softmax() -> None:
    check(lambda x: torch.softmax(x, 1), (4096, 4096))


def test_relu() -> None:
    check(torch.relu, (67108864,))


def test_gemm_4096() -> None:
    check(torch.matmul, (4096, 4096), (4096, 4096), atol=LONG_SUMS)


def test_attention() -> None:
    check(scaled_dot_product_attention, *[(1, 8, 4096, 64)] * 3)
