"""What follows one run of a baseline through a library, and refuses what it cannot follow."""

import contextlib
import functools
import inspect
import os
import random
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from ..errors import HOST_FOLDER, Refusal, Status
from .bounds import Bound
from .noise import Noise

# Python's own arithmetic gets no errors. Each number that it is given has enough for a few steps.
MOST_NUMBERS = 64
_NUMBER = Bound(16, keeps_whole=True)

_LIBRARIES = ("numpy", "torch", "ml_dtypes", "scipy", "contextlib", "opspec_host")


Namespaces = list[dict[str, Any]]  # the globals of a baseline's own modules


class Untrackable(Refusal):
    """The baseline has a step whose rounding errors are not known."""


def is_library(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


def _last_call(error: Exception | None) -> tuple[str, str]:
    """Where the baseline stands, and the function of a library that it has called there."""
    called = ""
    raised = list(traceback.walk_tb(error.__traceback__))[::-1] if error else []
    for frame, line in raised or traceback.walk_stack(sys._getframe()):
        code = frame.f_code
        if not is_library(frame) and not code.co_filename.startswith("<frozen"):
            text = traceback.FrameSummary(code.co_filename, line, code.co_name).line
            return f"{os.path.basename(code.co_filename)}:{line}: {text}", called
        if not os.path.realpath(code.co_filename).startswith(HOST_FOLDER):
            called = f"{frame.f_globals.get('__name__')}.{code.co_name}"
    return "", called


class Tracker:
    def __init__(self, noise: Noise) -> None:
        self.noise = noise
        self.numbers = 0
        self.refusal: Untrackable | None = None

    def track(self, array: Any, dtype: str) -> Any:
        """A copy of an operand that has the case's own type."""
        raise NotImplementedError

    def values(self, result: Any, dtype: str) -> Any:
        """A plain array in f64, for an output of that type. What is no array stays as it is."""
        raise NotImplementedError

    def following(self, namespaces: Namespaces) -> contextlib.AbstractContextManager[None]:
        raise NotImplementedError

    @contextlib.contextmanager
    def running(self, function: Any) -> Iterator[None]:
        # Draws that differed from run to run would count as rounding errors.
        random.seed(0)
        np.random.seed(0)
        make = np.random.default_rng
        namespaces = namespaces_of(function)

        def seeded(seed: Any = None) -> Any:
            return make(0 if seed is None else seed)

        try:
            with (
                replacing(np.random, {"default_rng": seeded}),
                replacing_imports({id(make): seeded}, namespaces),
                np.errstate(all="ignore"),
                self.following(namespaces),
            ):
                yield
        finally:
            if self.refusal:  # even if the baseline has caught it
                raise self.refusal

    def refuse(
        self, what: str, *, names_caller: bool = False, error: Exception | None = None
    ) -> Untrackable:
        """`what` goes on from "the baseline". With `names_caller`, a library's function that the
        baseline has called takes its place."""
        place, called = _last_call(error)
        what = f"calls {called}" if names_caller and called else what
        advice = "write a tolerance, such as tolerance: {l2: 1e-6}"
        message = f"the baseline {what}, so opspec cannot tell its rounding errors; {advice}"
        self.refusal = self.refusal or Untrackable(Status.MISUSE, f"{message}\n  {place}".strip())
        return self.refusal

    def numbers_of(self, values: Any, dtype: str) -> Any:
        """A copy of floats that are about to become Python's."""
        self.numbers += values.size
        if self.numbers > MOST_NUMBERS:
            raise self.refuse(f"turns over {MOST_NUMBERS} values into Python numbers")
        values = np.array(self.noise.read(values, dtype))
        self.noise.add(values, dtype, _NUMBER)
        return values


@contextlib.contextmanager
def replacing(owner: Any, replacements: dict[str, Any]) -> Iterator[None]:
    """Replaces attributes of a module or a class."""
    originals = {name: getattr(owner, name) for name in replacements}
    try:
        for name, new in replacements.items():
            setattr(owner, name, new)
        yield
    finally:
        for name, original in originals.items():
            setattr(owner, name, original)


@contextlib.contextmanager
def replacing_imports(replacements: dict[int, Any], namespaces: Namespaces) -> Iterator[None]:
    """Replaces objects, which are given by their ids, under whatever name they were imported."""
    found = [
        (namespace, name, value)
        for namespace in namespaces
        for name, value in namespace.items()
        if id(value) in replacements
    ]
    try:
        for namespace, name, value in found:
            namespace[name] = replacements[id(value)]
        yield
    finally:
        for namespace, name, value in found:
            namespace[name] = value


def namespaces_of(function: Any) -> Namespaces:
    """The globals of its module, and of the modules and packages that lie beside that."""
    own = getattr(inspect.unwrap(function), "__globals__", {})
    return [own, *_modules_beside(own.get("__file__") or "", len(sys.modules))]


@functools.lru_cache(1)
def _modules_beside(path: str, module_count: int) -> Namespaces:
    """`module_count` makes the cache see later imports."""
    folder = os.path.join(os.path.dirname(path), "") if path else None
    namespaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    return [
        namespace
        for namespace in namespaces
        if (name := str(namespace.get("__name__")).partition(".")[0]) not in _LIBRARIES
        and folder
        and str(namespace.get("__file__")).startswith(folder + name)
    ]
