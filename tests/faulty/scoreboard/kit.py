"""What a file of kernels imports: `case`, `wrong` and `right`, and ways to round.

A kernel is a function in the Python plug-in convention, with the loads and the store done for it:
f16 and bf16 inputs arrive as f32, and what it returns is rounded once to the output's type. It
gets the inputs, attributes, `out` and `outputs` that it names, and also, if it names them,
`dtype` (the case's type) and `raw` (the arguments as they came, with their types and strides).
"""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np

F32, F16, BF16 = np.float32, np.float16, ml_dtypes.bfloat16
DTYPES = {"f32": F32, "f16": F16, "bf16": BF16}
NARROW = ("f16", "bf16")

# The diagnoses of docs/failures.md, and the words that each one starts with.
PATTERNS = {
    "biased": r"biased toward zero",
    "unwritten": r".*never written",
    "zero": r"every element is zero",
    "scaled": r"scaled:",
    "offset": r"offset:",
    "scaled_by_row": r"scaled by row",
    "offset_by_row": r"offset by row",
    "shifted": r"shifted",
    "reversed": r"the right values, in reverse",
    "transposed": r"the right values, transposed",
    "tail": r"wrong only in the last .*a tail",
    "border": r"wrong only on the border",
    "index": r"wrong only at index",
    "end": r"wrong only (in the first|in the last|from index)",
    "precision": r"less accurate",
}


@dataclass
class Kernel:
    op: str
    function: Callable
    is_wrong: bool
    patterns: tuple = ()
    dtypes: tuple = tuple(DTYPES)

    @property
    def name(self):
        return f"{self.op}.{self.function.__name__}"


@dataclass
class Board:
    kernels: dict = field(default_factory=dict)
    cases: dict = field(default_factory=dict)


_board = Board()


def case(op, *, attrs=None, outputs=None, plain=None, **inputs):
    """Adds a case that every kernel of `op` runs, forward or backward. `op` may list several.

    An input is a shape, a spec's map (for a `dtype`, `layout` or `sparse`), or a tuple of those.
    `plain` replaces the standard normal fill that the fixed tolerances get, where an input's domain
    needs it: a fill by input name, or None for the operator's own data.
    """
    for name in op.split():
        entry = {"inputs": inputs, "attrs": attrs, "outputs": outputs, "plain": plain or {}}
        _board.cases.setdefault(name, []).append(entry)


def _register(op, **facts):
    def decorate(function):
        kernel = Kernel(op, function, **facts)
        assert function.__doc__, f"{kernel.name} must say what it does"
        assert kernel.name not in _board.kernels, f"there are two {kernel.name}"
        _board.kernels[kernel.name] = kernel
        return function

    return decorate


def wrong(op, *, pattern=(), dtypes=tuple(DTYPES)):
    """A kernel with one fault. `op` ends in `_backward` for a gradient.

    `pattern` is the key of PATTERNS that is true of the fault, or several if several are.
    `dtypes` leaves out those in which nobody would make that mistake, or it changes no output.
    """
    patterns = (pattern,) if isinstance(pattern, str) else tuple(pattern or ())
    assert set(patterns) <= set(PATTERNS), f"unknown pattern in {patterns}"
    return _register(op, is_wrong=True, patterns=patterns, dtypes=dtypes)


def right(op):
    """A correct kernel, which must pass in every dtype."""
    return _register(op, is_wrong=False)


def load(folder):
    """The kernels and cases of every file in `folder`."""
    global _board
    _board = Board()
    for path in sorted(Path(folder).glob("*.py")):
        spec = importlib.util.spec_from_file_location(f"kernels_{path.stem}", path)
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
    return _board


def rounded(x, dtype):
    """`x` after a trip through `dtype`, as f32."""
    return np.asarray(x).astype(dtype).astype(F32)


def truncated(x, dtype):
    """Likewise, but rounded toward zero."""
    x = np.asarray(x, F32)
    near = x.astype(dtype)
    bits = near.view(f"u{near.itemsize}")
    return (bits - (abs(near.astype(F32)) > abs(x)).astype(bits.dtype)).view(dtype).astype(F32)


def tf32(x):
    """`x` with 10 bits of fraction."""
    return ((np.asarray(x, F32).view(np.uint32) + 0x1000) & np.uint32(0xFFFFE000)).view(F32)
