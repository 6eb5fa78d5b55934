"""The functions that a test calls."""

import dataclasses
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from opspec._errors import Failure as Failure
from opspec._errors import NotChecked as NotChecked
from opspec._errors import observers
from opspec._examples import Examples, mark
from opspec._run import Report, hunt_spec, run_spec, verdict
from opspec._spec import write_spec

T = TypeVar("T")


def fixed(value: T) -> T:
    """Marks an argument of `check` whose values have structure, such as a table of angles or
    probabilities, so that every run keeps them. For a module, that is all its parameters."""
    return cast(T, dataclasses.replace(mark(value), is_fixed=True))


def scratch(value: T) -> T:
    """Marks a tensor among the arguments of `check` that the kernel may overwrite."""
    return cast(T, dataclasses.replace(mark(value), is_scratch=True))


def check(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    backward: bool = False,
    precision: Mapping[str, Any] | None = None,
    tolerance: str | Mapping[str, Any] | None = None,
    finite: bool = False,
    batch_invariant: Mapping[str, int | None] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    **kwargs: Any,
) -> None:
    """Checks that `kernel(*args, **kwargs)` is `reference(*args, **kwargs)` but for rounding.

    The reference is plain PyTorch or NumPy. How much rounding to allow is measured from it. The
    tensors are examples: the first run uses them as they are, and further runs give the floats
    data that expose faults. If both functions are modules, the kernel gets the reference's
    parameters and buffers, by name. An input that the reference changes in place is a result too.

    To pass an argument that has the name of one below, bind it with `functools.partial`.

    Args:
        backward: Also checks the gradients of the tensors that require them.
        precision: Declares a kernel less or more exact than usual, as `{"operands": "tf32"}` does.
        tolerance: Replaces the measured allowance, as `{"rtol": 1e-3}` does. Only the examples run.
        finite: The kernel is meant for finite data only, so no run has NaN.
        batch_invariant: The batch axis of each argument that has one, as `{"x": 0}`. Each row of
            the results must then have the same bits alone, among others, and at another place.
        seed: Of the further runs' data.
        timeout: Seconds for one call of the kernel. The default is 60.

    Raises:
        Failure: The kernel is wrong. It is an `AssertionError`.
        NotChecked: Nothing could be checked.
    """
    __tracebackhide__ = True  # for pytest
    settings = {
        "precision": precision,
        "tolerance": tolerance,
        "timeout": timeout,
        "finite": finite,
    }
    examples = Examples(mark(kernel), mark(reference), args, kwargs)
    _judge(examples, backward, settings, batch_invariant, lambda folder: run_spec(folder, seed))


def hunt(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    seconds: float = 60,
    backward: bool = False,
    precision: Mapping[str, Any] | None = None,
    tolerance: str | Mapping[str, Any] | None = None,
    finite: bool = False,
    seed: int = 0,
    timeout: float | None = None,
    **kwargs: Any,
) -> None:
    """As `check`, and then tries other sizes, layouts and sequences of calls for so many seconds.

    It stops at the first fault. Sizes that are equal in the examples stay equal, and a module keeps
    its parameters. A kernel may decline a case with an `assert` or a `raise` of its own.
    """
    __tracebackhide__ = True
    settings = {
        "precision": precision,
        "tolerance": tolerance,
        "timeout": timeout,
        "finite": finite,
    }
    examples = Examples(mark(kernel), mark(reference), args, kwargs, fixes_modules=True)
    _judge(examples, backward, settings, None, lambda folder: hunt_spec(folder, seed, seconds))


def _judge(
    examples: Examples,
    backward: bool,
    settings: dict[str, Any],
    batch_axes: Mapping[str, int | None] | None,
    run: Callable[[Path], Report],
) -> None:
    __tracebackhide__ = True
    caller = sys._getframe(2).f_globals.get("__name__", "")
    folder = Path(tempfile.mkdtemp(prefix="opspec-"))
    failure = None
    try:
        has_elements = write_spec(folder, examples, backward, settings, batch_axes, caller)
        report = run(folder)
        error = verdict(report)
        if not has_elements and not isinstance(error, Failure):
            error = NotChecked("on the examples every result is empty, so no value was compared")
        failure = error if isinstance(error, Failure) else None
    finally:
        if failure:  # a TemporaryDirectory would warn as it goes, in the midst of some later test
            failure._folder = folder
            weakref.finalize(failure, shutil.rmtree, folder, ignore_errors=True)
        else:
            shutil.rmtree(folder)
    for observer in observers:
        observer(report, failure)
    if error:
        raise error
