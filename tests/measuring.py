"""Measures a baseline in this process, as a worker does, and judges results as the runner does."""

import ctypes
import sys

import numpy as np

from harness import BINARY, ROOT

sys.path.insert(0, str(ROOT / "ops/backends/python"))

from opspec_host.call import Rounding
from opspec_host.measure.noise import Noise, use_library
from opspec_host.measure.tracker import Untrackable as Untrackable
from opspec_host.results import flatten

OWN = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16", "complex64": "c64"}


def own(array):
    return OWN.get(str(getattr(array, "dtype", "")).removeprefix("torch."))


def wide(array):
    if not isinstance(array, np.ndarray | np.generic):
        array = array.detach().resolve_conj().resolve_neg()
        array = (array if array.is_complex() else array.double()).numpy()
    return np.array(array, complex if array.dtype.kind == "c" else float)


class Baseline:
    """A function on arrays of one library. With `dy`, its results are their gradients."""

    def __init__(self, function, *inputs, dy=None, is_random=True, intermediates="", seed=0):
        use_library(ctypes.CDLL(str(BINARY.parent / "ops/backends/python/worker.so")))
        self.function, self.inputs, self.dy = function, inputs, dy
        dtypes = {str(i): own(x) for i, x in enumerate(inputs) if own(x)}
        self.rounding = Rounding(0, seed, is_random, intermediates, dtypes, {})
        self.runs = []

    def call(self, inputs, dy):
        if dy is None:
            return flatten(self.function(*inputs))
        import torch

        leaves = [x.requires_grad_() for x in inputs if own(x)]
        y = flatten(self.function(*(x.clone() for x in inputs)))[0]
        return torch.autograd.grad(y, leaves, dy, materialize_grads=True)

    def eager(self):
        is_numpy = isinstance(self.inputs[0], np.ndarray)
        return self.call(
            [x.copy() if is_numpy else x.detach().clone() for x in self.inputs], self.dy
        )

    def run(self, number):
        noise = Noise(self.rounding._replace(run=number), (0, 0, 0))
        noise.is_backward = self.dy is not None
        if isinstance(self.inputs[0], np.ndarray):
            from opspec_host.measure.numpy_tracker import NumpyTracker as Tracker
        else:
            from opspec_host.measure.torch_tracker import TorchTracker as Tracker
        tracker = Tracker(noise)
        inputs = [tracker.track(x, own(x)) for x in self.inputs]
        dy = None if self.dy is None else tracker.track(self.dy, own(self.dy))
        with tracker.running(self.function):
            results = self.call(inputs, dy)
        self.dtypes = [y.dtype for y in results]
        return [wide(tracker.values(y, own(y))) for y in results]

    def allowances(self, runs=64):
        """Gives the exact results too."""
        self.runs += [self.run(number) for number in range(len(self.runs), runs + 1)]
        exact, allowed = self.runs[0], []
        with np.errstate(invalid="ignore"):
            for y, *moved in zip(*self.runs[: runs + 1], strict=True):
                agree = (moved == y) | (np.isnan(moved) & np.isnan(y))
                distances = np.nan_to_num(abs(moved - y), nan=np.inf, posinf=np.inf)
                allowed.append(1.25 * np.where(agree, 0, distances).max(0) + 2.0**-124)
        return exact, allowed

    def worst(self, results, runs):
        """The largest error of a kernel's results, as a multiple of what is allowed."""
        multiples = [0]
        for y, exact, allowed in zip(results, *self.allowances(runs), strict=True):
            step = {"f16": 2.0**-11, "bf16": 2.0**-8, "f64": 2.0**-53, None: 0}.get(
                own(y), 2.0**-24
            )
            allowed = allowed + step * np.nan_to_num(abs(exact)) + 2.0**-25 * (own(y) == "f16")
            y = wide(y)
            with np.errstate(invalid="ignore"):
                is_right = (y == exact) | (np.isnan(y) & np.isnan(exact)) | np.isinf(allowed)
                errors = np.nan_to_num(abs(y - exact) / allowed, nan=np.inf)
            multiples.append(np.where(is_right, 0, errors).max(initial=0))
        return max(multiples)

    def width(self):
        """The widest allowance, as a share of the largest result."""
        pairs = zip(*self.allowances(8), strict=True)
        return max(allowed.max() / (abs(y).max() or 1) for y, allowed in pairs)

    def accepts(self, results):
        return any(self.worst(flatten(results), runs) <= 1 for runs in (1, 2, 4, 8, 16, 32, 64))
