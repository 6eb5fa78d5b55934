"""Calls the reference once in the test's own process, to learn what a check must judge."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from opspec import _plugin
from opspec._errors import NotChecked
from opspec._examples import Examples, is_array, is_torch, to_numpy
from opspec._pickling import tensors_in

_ADVICE = "pass it, or its module, as an argument of both functions"


@contextlib.contextmanager
def _counting_writes(backward: bool) -> Iterator[None]:
    """In inference mode, tensors have no versions."""
    torch = sys.modules.get("torch")
    if not torch:
        yield
        return
    has_gradients = backward or torch.is_grad_enabled()
    with torch.inference_mode(False), torch.set_grad_enabled(has_gradients):
        yield


def _call(reference: Any, examples: Examples, copies: dict[str, Any]) -> list[Any]:
    state = examples.reference_state
    before = [getattr(module, table)[key] for module, table, key, _ in state]
    try:
        results = _plugin._call(reference, examples.arguments, state, copies | examples.attrs)
        for module, table, key, name in state:
            is_cache = key in module._non_persistent_buffers_set
            if getattr(module, table).get(key) is not copies[name] and not is_cache:
                raise NotChecked(
                    f"the reference assigns a new tensor to {key}, which would not be judged; "
                    "change it in place, as with copy_()"
                )
        return results
    finally:
        for (module, table, key, _), tensor in zip(state, before, strict=True):
            getattr(module, table)[key] = tensor


def _version(tensor: Any) -> object:
    """What differs after a write. NumPy counts none."""
    if is_torch(tensor):
        return None if tensor.is_inference() else tensor._version
    return tensor.tobytes()


def try_reference(
    reference: Any, examples: Examples, backward: bool, caller: str
) -> tuple[list[Any], list[str]]:
    """Gives its results, and the names of the inputs that it changes. Those are copies."""
    held = tensors_in((reference, examples.arguments), caller)
    versions = [(tensor, _version(tensor)) for tensor in held]
    with _counting_writes(backward):
        copies = {name: example.copy() for name, example in examples.inputs.items()}
        results = _call(reference, examples, copies)
    for result in results:
        if not is_array(result) and not isinstance(result, np.generic):
            raise NotChecked(f"the reference returned a {type(result).__name__}, not a tensor")

    # A pass would leave these out in silence.
    for tensor, version in versions:
        if _version(tensor) != version:
            what = f"a tensor of the shape {list(tensor.shape)} that is no argument"
            raise NotChecked(f"the reference changes {what}, which would not be judged; {_ADVICE}")
    if backward and any(getattr(result, "requires_grad", False) for result in results):
        what = "a tensor that requires a gradient and is no argument, which would not be judged"
        raise NotChecked(f"the reference uses {what}; {_ADVICE}, or detach it")

    if results and all(bool((y != y).all()) and 0 not in y.shape for y in results):
        raise NotChecked("on the examples, the reference gives nothing but NaN")

    changed = [
        name
        for name, copy in copies.items()
        if getattr(copy, "_version", 0)
        or to_numpy(copy).tobytes() != to_numpy(examples.inputs[name].array).tobytes()
    ]
    return results, changed
