"""`opspec.hunt`."""

import numpy as np
import pytest
import torch

import opspec


def halves(x, weight):
    return (x * weight)[:, ::2]


def test_a_fault_at_another_size_is_found_and_can_be_saved(tmp_path):
    def kernel(x, weight):
        return halves(x, weight)[:, : x.shape[1] // 2]

    x, weight = np.ones((3, 8), np.float32), np.ones(8, np.float32)
    opspec.check(kernel, halves, x, weight)
    with pytest.raises(opspec.Failure, match=r"x: \{shape: \[1, 1\].*\}\n") as caught:
        opspec.hunt(kernel, halves, x, weight, seconds=100)
    assert len(list(caught.value.save(tmp_path / "bug").glob("found/*.yaml"))) == 1


def test_a_module_keeps_the_sizes_of_its_parameters():
    class Fused(torch.nn.Linear):
        def forward(self, x):
            return x.reshape(len(x), 5) @ self.weight.T + self.bias.expand(len(x), 4)

    opspec.hunt(Fused(5, 4), torch.nn.Linear(5, 4), torch.randn(3, 5), seconds=3)


def test_a_hunt_that_judges_nothing_says_so():
    with pytest.raises(opspec.NotChecked, match="no generated case"):
        opspec.hunt(
            halves, halves, opspec.fixed(np.eye(300)), opspec.fixed(np.ones(300)), seconds=1
        )


def test_so_does_a_module_among_the_arguments():
    def kernel(x, layer):
        return x @ layer.weight.T + layer.bias.view(layer.out_features)

    x, layer = torch.randn(3, 5), torch.nn.Linear(5, 4)
    opspec.hunt(kernel, lambda x, layer: layer(x), x, layer, seconds=2)
