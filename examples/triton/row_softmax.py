"""A softmax in Triton, one program a row. TRITON_INTERPRET=1 runs it without a GPU."""

# Triton has no type annotations.
# mypy: disable-error-code="import-not-found, import-untyped, untyped-decorator"

import os

import torch
import triton
import triton.language as tl

ARRAYS = "torch"
DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "gpu"
VERSION = triton.__version__


@triton.jit
def _row(
    x: tl.tensor,
    y: tl.tensor,
    x_step: tl.tensor,
    y_step: tl.tensor,
    n: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * x_step + columns, mask=columns < n, other=-float("inf"))
    values = values.to(tl.float32)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(y + row * y_step + columns, powers / tl.sum(powers, axis=0), mask=columns < n)


def softmax(x: torch.Tensor, out: torch.Tensor) -> None:
    if x.ndim != 2 or x.stride(1) != 1 or out.stride(1) != 1 or x.dtype == torch.float64:
        raise NotImplementedError("matrices with contiguous rows only, and no f64")
    rows, n = x.shape
    if x.numel():
        _row[(rows,)](x, out, x.stride(0), out.stride(0), n, BLOCK=triton.next_power_of_2(n))
