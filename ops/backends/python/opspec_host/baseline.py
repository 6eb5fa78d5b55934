"""What only a baseline is asked for: runs with rounding errors, shapes, and derived gradients."""

import contextlib
from typing import Any

from .arrays import DTYPE_NAMES, Arrays, NumpyArrays
from .call import Call, Duty, Tensor
from .errors import Refusal, Status
from .function import Function
from .measure.noise import Noise
from .measure.tracker import Tracker, Untrackable
from .results import accept, check_absent, flatten, pair, store_values

_OWN_NAMES = {name: own for own, name in DTYPE_NAMES.items()}


def _tracker(call: Call, arrays: Arrays) -> Tracker:
    noise = Noise(call.rounding, call.precision)
    noise.is_backward = any(call.dy)
    if isinstance(arrays, NumpyArrays):
        from .measure.numpy_tracker import NumpyTracker

        return NumpyTracker(noise)
    from .measure.torch_tracker import TorchTracker

    return TorchTracker(noise)


class _Run:
    """One call of a function. With a tracker, it gets arrays of the case's own types."""

    def __init__(self, function: Function, call: Call, tracker: Tracker | None) -> None:
        if tracker:  # the judge adds an output's old contents itself
            call = call._replace(outputs=[y and y._replace(write_add=False) for y in call.outputs])
            call = call._replace(
                attrs={k: tracker.noise.attribute(v) for k, v in call.attrs.items()}
            )
        self.function, self.call, self.tracker = function, call, tracker
        self.arrays = function.arrays
        self.given: list[tuple[Tensor, Any]] = []

    def view(self, tensor: Tensor) -> Any:
        array = self.arrays.view(tensor)
        if self.tracker:
            rounding = self.call.rounding
            own = rounding.outputs if tensor in self.call.outputs else rounding.inputs
            array = self.tracker.track(array, own.get(tensor.name, tensor.dtype))
        self.given.append((tensor, array))
        return array

    def running(self) -> contextlib.AbstractContextManager[None]:
        if not self.tracker:
            return contextlib.nullcontext()
        return self.tracker.running(self.function.function)

    def forward_arguments(self, status: Status, why: str) -> dict[str, Any]:
        """For a call whose outputs are not known."""
        for name in sorted(self.function.parameters.named & {"out", "outputs", "write"}):
            if name not in self.call.input_names and name not in self.call.attrs:
                raise Refusal(status, f'{self.function.name} names "{name}", so {why}')
        return self.function.arguments(self.call._replace(dy=[], outputs=[]), {}, self.view)[0]

    def store(self, result: object, extras: frozenset[str]) -> None:
        results = []
        for output, item in pair(result, self.call):
            if item is None:
                check_absent(output, self.call, extras)
                filled = [array for t, array in self.given if t.address == output.address]
                item = filled[-1]
            if self.tracker:
                item = self.tracker.values(item, self.call.rounding.outputs[output.name])
            results.append((output, accept(item, output, self.call, self.arrays)))
        store_values(results, self.call, self.arrays)


def measure(function: Function, call: Call) -> None:
    run = _Run(function, call, _tracker(call, function.arrays))
    arguments, extras = function.arguments(run.call, {}, run.view)
    with run.running():
        result = function.function(**arguments)
    run.store(result, extras)


def differentiate(function: Function, call: Call) -> None:
    """Gives the gradients of a forward function in PyTorch."""
    import torch

    run = _Run(
        function, call, _tracker(call, function.arrays) if call.duty == Duty.MEASURE else None
    )
    arguments = run.forward_arguments(Status.UNSUPPORTED, f"{call.function} must be written")
    inputs = {tensor.name: array for tensor, array in run.given}
    wanted = [x for x, dx in zip(call.inputs, call.outputs, strict=False) if x and dx]
    if any(x.sparse for x in wanted):
        raise Refusal(Status.UNSUPPORTED, f"a sparse input needs a function {call.function}")
    leaves = [inputs[x.name].requires_grad_() for x in wanted]
    dy = [run.view(tensor) if tensor else None for tensor in call.dy]

    def writable(value: Any) -> Any:
        if isinstance(value, list):
            return [writable(item) for item in value]
        return value.clone() if any(value is leaf for leaf in leaves) else value

    with run.running(), torch.enable_grad():
        arguments = {name: writable(value) for name, value in arguments.items()}
        results = flatten(function.function(**arguments))
        pairs = _with_gradients(function.name, results, call.dy, dy)
        ys, dys = zip(*pairs, strict=True)
        # The kernel of a loss may store its gradients going forward, and later scale them by dy.
        is_loss = len(ys) == 1 and not ys[0].ndim and not ys[0].is_complex()
        scales_last = is_loss and call.rounding.run % 2
        seeds = [torch.ones_like(dys[0])] if scales_last else dys
        gradients = torch.autograd.grad(ys, leaves, seeds, materialize_grads=True)
        if scales_last:
            gradients = tuple(gradient * dys[0] for gradient in gradients)
    run.store(gradients, frozenset())


def _with_gradients(
    name: str, results: list[Any], tensors: list[Tensor | None], dy: list[Any]
) -> list[tuple[Any, Any]]:
    """Each result that depends on a wanted input, and its gradient."""
    pairs = []
    for y, tensor, gradient in zip(results + [None] * len(dy), tensors, dy, strict=False):
        if tensor and list(getattr(y, "shape", [None])) != tensor.shape:
            given = f"the shape {list(y.shape)}" if hasattr(y, "shape") else "no tensor"
            message = f"{name} returned {given} for {tensor.name}, whose shape is {tensor.shape}"
            raise Refusal(Status.MISMATCH, message)
        if tensor and y.requires_grad:
            pairs.append((y, gradient))
    if not pairs:
        why = f"autograd finds no path from the inputs of {name} to its results"
        raise Refusal(Status.MISUSE, f"{why}; take out no_grad or detach, or write {name}_backward")
    return pairs


def shapes(function: Function, call: Call) -> list[tuple[str, tuple[int, ...]]]:
    """The type and shape of each result."""
    try:
        return _shapes(_Run(function, call, _tracker(call, function.arrays)))
    except Untrackable:  # it may still serve under a written tolerance
        return _shapes(_Run(function, call, None))


def _shapes(run: _Run) -> list[tuple[str, tuple[int, ...]]]:
    name = run.function.name
    arguments = run.forward_arguments(Status.MISUSE, "the spec must give the outputs' shapes")
    with run.running():
        results = flatten(run.function.function(**arguments))
    forms = []
    for item in results:
        array: Any = (
            item if hasattr(item, "shape") else run.arrays.accept(item, run.arrays.dtype("f64"))
        )
        if array is None:
            kind = "None" if item is None else f"a {type(item).__name__}"
            raise Refusal(Status.MISUSE, f"{name} returned {kind}, not {run.arrays.noun}")
        dtype = _OWN_NAMES.get(str(array.dtype).removeprefix("torch."))
        if not dtype:
            raise Refusal(Status.MISUSE, f"{name} returned {array.dtype}, which opspec lacks")
        forms.append((dtype, tuple(array.shape)))
    return forms
