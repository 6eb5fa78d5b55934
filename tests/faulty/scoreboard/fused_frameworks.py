"""For the plug-ins that run the fused batch's plain PyTorch functions, each in its own way."""

import fused_cases
import torch


def start(options):
    torch.set_num_threads(options["threads"])


def with_autograd(operator, forward):
    @torch.enable_grad()
    def backward(**arguments):
        seeds = [arguments.pop(f"d{name}") for name in operator.outputs]
        leaves = {name: arguments[name].detach().requires_grad_() for name in operator.gradients}
        return torch.autograd.grad(forward(**arguments | leaves), list(leaves.values()), seeds)

    return backward


def kernels(transform, *, backward=True):
    """A plug-in's functions by name. `transform` makes one from an operator's reference."""
    functions = {}
    for operator in fused_cases.operators().values():
        forward = functions[operator.name] = transform(operator.reference_function)
        if backward and operator.gradients:
            functions[f"{operator.name}_backward"] = with_autograd(operator, forward)
    return functions
