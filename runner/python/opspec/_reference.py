"""Calls the reference once in the test's own process, to learn what a check must judge."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opspec import _plugin
from opspec._errors import NotChecked
from opspec._examples import Examples, is_array, is_module, is_torch, to_numpy
from opspec._pickling import tensors_in

_ADVICE = "pass it, or its module, as an argument of both functions"


class Trial(NamedTuple):
    results: dict[str, Any]  # by their paths
    changed: list[str]  # the inputs that it writes to
    layouts: dict[str, Any]  # of the inputs that it got
    overlaps: list[tuple[str, str]]  # results, and what they share memory with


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


def _held_by(arguments: Any, caller: str) -> list[Any]:
    """Without those of modules, which may fill a cache of their own."""
    rest = _plugin._map(lambda leaf, _: None if is_module(leaf) else leaf, arguments)
    return tensors_in(rest, caller)


def _call(reference: Any, examples: Examples, copies: dict[str, Any], caller: str) -> Any:
    state = examples.reference_state
    before = [getattr(module, table)[key] for module, table, key, _ in state]
    try:
        args, kwargs = _plugin._bind(examples.arguments, state, copies | examples.attrs)
        first, second = (_held_by((args, kwargs), caller) for _ in range(2))
        results = _plugin._results(reference(*args, **kwargs))
        after = _held_by((args, kwargs), caller)
        # An object may make its arrays anew each time that it is pickled.
        triples = zip(first, second, after, strict=False)
        if len(after) != len(first) or any(a is b and a is not c for a, b, c in triples):
            raise NotChecked(
                "the reference adds, removes or replaces a tensor in one of its arguments, which "
                "would not be judged; return the new one from both functions, or write in place"
            )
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


def _written_as_they_were(
    reference: Any, examples: Examples, names: list[str], caller: str
) -> list[str]:
    """Finds the NumPy arrays that it writes to, though they held those values already."""

    def writes(some: list[str]) -> bool:
        copies = {name: example.copy() for name, example in examples.inputs.items()}
        for name in some:
            copies[name].flags.writeable = False
        try:
            _call(reference, examples, copies, caller)
        except (ValueError, TypeError) as error:
            return "read-only" in str(error)
        return False

    return [name for name in names if writes([name])] if names and writes(names) else []


def try_reference(reference: Any, examples: Examples, backward: bool, caller: str) -> Trial:
    """It gets copies of the examples."""
    held = tensors_in((reference, examples.arguments), caller)
    versions = [(tensor, _version(tensor)) for tensor in held]
    with _counting_writes(backward):
        copies = {name: example.copy() for name, example in examples.inputs.items()}
        places = _plugin._places(copies)
        by_path = _call(reference, examples, copies, caller)
    results = list(by_path.values())
    for path, result in by_path.items():
        if not is_array(result) and not isinstance(result, np.generic):
            kind = type(result).__name__
            raise NotChecked(f"the reference's {path} is no tensor: its type is {kind}")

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
    if not examples.is_torch:
        others = [name for name in copies if name not in changed]
        changed += _written_as_they_were(reference, examples, others, caller)
    overlaps = _plugin._overlaps(places, _plugin._places(by_path))
    return Trial(by_path, changed, _plugin._layouts(places), overlaps)
