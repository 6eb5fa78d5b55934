"""The fused operators as torch.compile fuses them. That needs g++."""

import fused_frameworks
import torch

ARRAYS = "torch"
start = fused_frameworks.start

torch._dynamo.config.recompile_limit = 64
torch._dynamo.config.fail_on_recompile_limit_hit = True
torch._inductor.config.compile_threads = 1


def _compile(function):
    compiled = torch.compile(function, dynamic=False)
    return lambda **arguments: compiled(**arguments)


globals().update(fused_frameworks.kernels(_compile))
