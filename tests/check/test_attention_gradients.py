"""Fused attention goes backward from a stored log-sum-exp, and a plain softmax does not."""

import pytest
import torch
import torch.nn.functional as F

from opspec import Failure, check, fixed


def plain(q, k, v, bias):
    return (q @ k.mT * 8**-0.5).softmax(-1) @ (v + bias)


def fused(q, k, v, bias, slip=0.0):
    return F.scaled_dot_product_attention(q, k, v + bias + slip * (bias - bias.detach()))


def test_recomputed_weights_need_not_add_up_to_one():
    torch.manual_seed(0)
    q, k, v = torch.rand(3, 1, 2, 5, 8) + 8
    arguments = fixed(q), fixed(k), v, torch.randn(8).requires_grad_()
    check(fused, plain, *arguments, backward=True)
    with pytest.raises(Failure, match="dbias"):
        check(lambda *inputs: fused(*inputs, slip=1e-3), plain, *arguments, backward=True)
