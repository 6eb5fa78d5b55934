"""The plug-in that runs whichever of the fused kernels the option `kernel` names."""

from pathlib import Path

import fused_kit
import torch

ARRAYS = "torch"
OPTIONS = ("kernel",)

_operators = fused_kit.load(Path(__file__).parent / "fused").values()
_kernels = {kernel.name: kernel.function for each in _operators for kernel in each.kernels}


def _run(*, options, **arguments):
    return _kernels[options["kernel"]](**arguments)


def start(options):
    torch.set_num_threads(options["threads"])


globals().update({each.name + end: _run for each in _operators for end in ("", "_backward")})
