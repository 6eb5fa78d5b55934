"""The registry of fused operators: `operator` declares one, and `load` reads a folder of them.

A kernel is called by name with PyTorch tensors in the case's type and with the attributes. It
returns the outputs in that type: a tensor, or a tuple of several. A backward kernel also gets
`dNAME` for each float output, and returns the operator's `gradients` in the same way.
"""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
NARROW = ("f16", "bf16")


@dataclass
class Kernel:
    op: str
    function: Callable
    is_wrong: bool
    backward: bool
    dtypes: tuple

    @property
    def name(self):
        return f"{self.op}{'_backward' if self.backward else ''}.{self.function.__name__}"


@dataclass
class Operator:
    name: str
    formula: dict
    cases: list
    outputs: list
    attrs: dict
    gradients: list
    reference_function: Callable | None = None
    kernels: list = field(default_factory=list)

    def reference(self, function):
        """The formula in plain PyTorch, step for step. It runs in any float type."""
        self.reference_function = function
        return function

    def right(self, function=None, *, backward=False):
        """A correct kernel, which must pass in every dtype."""
        return self._register(function, False, backward, tuple(DTYPES))

    def wrong(self, function=None, *, backward=False, dtypes=tuple(DTYPES)):
        """A kernel with one fault, in the `dtypes` where people make it and it changes outputs."""
        return self._register(function, True, backward, tuple(dtypes))

    def _register(self, function, is_wrong, backward, dtypes):
        def decorate(function):
            kernel = Kernel(self.name, function, is_wrong, backward, dtypes)
            assert function.__doc__, f"{kernel.name} must say what it does"
            assert all(k.name != kernel.name for k in self.kernels), f"there are two {kernel.name}"
            assert self.gradients or not backward, f"{self.name} names no gradients"
            assert set(dtypes) <= set(DTYPES), f"unknown dtype in {dtypes}"
            self.kernels.append(kernel)
            return function

        return decorate(function) if function else decorate


def operator(name, *, formula, cases, outputs=None, attrs=None, gradients=()):
    """Declares an operator. Its outputs are by default those of the formula's last line."""
    outputs = outputs or [output.strip() for output in list(formula)[-1].split(",")]
    return Operator(name, formula, cases, outputs, attrs or {}, list(gradients))


def load(folder):
    """The operators of every file in `folder`, by name, each with its kernels."""
    operators = {}
    for path in sorted(Path(folder).glob("*.py")):
        spec = importlib.util.spec_from_file_location(f"fused_{path.stem}", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        for found in vars(module).values():
            if isinstance(found, Operator):
                assert found.name not in operators, f"there are two {found.name}"
                assert found.reference_function, f"{found.name} has no reference"
                operators[found.name] = found
    return operators
