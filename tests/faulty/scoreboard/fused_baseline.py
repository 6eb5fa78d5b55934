"""The fused operators in plain PyTorch, as a baseline."""

from pathlib import Path

import fused_kit
import torch

ARRAYS = "torch"

_operators = fused_kit.load(Path(__file__).parent / "fused").values()


def start(options):
    torch.set_num_threads(options["threads"])


globals().update({each.name: each.reference_function for each in _operators})
