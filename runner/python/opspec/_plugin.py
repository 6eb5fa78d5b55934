"""A plug-in that runs the function which `opspec.check` has pickled into the file beside it.

Each check copies this file, so that a saved one needs nothing of the package `opspec`.
"""

import contextlib
import dataclasses
import importlib.util
import inspect
import itertools
import linecache
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

# In the pickled arguments, this and an input's name stand for that input.
MARK = "\0opspec input "


def _map(function: Callable[[Any, str], Any], tree: Any, name: str = "") -> Any:
    """Applies it to all that is no list, tuple or dict, with the way there as a name."""
    if type(tree) is dict:
        return {key: _map(function, item, f"{name}_{key}") for key, item in tree.items()}
    if type(tree) not in (list, tuple) and not hasattr(type(tree), "_fields"):
        return function(tree, name)
    items = [_map(function, item, f"{name}_{i}") for i, item in enumerate(tree)]
    return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)


def _leaves(tree: Any, path: str = "result") -> dict[str, Any]:
    """All that holds nothing else, None too, by the expression that gives it."""
    if isinstance(tree, Mapping):
        items = {f"[{key!r}]": item for key, item in tree.items()}
    elif isinstance(tree, list | tuple):
        items = {f"[{i}]": item for i, item in enumerate(tree)}
    elif dataclasses.is_dataclass(type(tree)):
        items = {f".{field.name}": getattr(tree, field.name) for field in dataclasses.fields(tree)}
    else:
        return {path: tree}
    return {at: x for step, item in items.items() for at, x in _leaves(item, path + step).items()}


def _results(tree: Any) -> dict[str, Any]:
    return {path: leaf for path, leaf in _leaves(tree).items() if leaf is not None}


def _is_jax(value: object) -> bool:
    return type(value).__module__.startswith(("jax.", "jaxlib."))


def _bind(arguments: Any, state: Any, inputs: dict[str, Any]) -> Any:
    """Gives `args` and `kwargs`. `state` has a module, its table of parameters or buffers, a key
    and an input's name."""

    def given(leaf: Any, _: str) -> Any:
        if not isinstance(leaf, str) or not leaf.startswith(MARK):
            return leaf
        value = inputs[leaf.removeprefix(MARK)]
        return float(value) if type(value) is int else value  # JSON has made 2.0 a 2

    for module, table, key, name in state:
        getattr(module, table)[key] = inputs[name]
    return _map(given, arguments)


# An array's address, shape, strides in bytes, and the size of an element.
Place = tuple[int, tuple[int, ...], tuple[int, ...], int]


def _places(values: dict[str, Any]) -> dict[str, Place]:
    """Of those that are plain arrays with elements. An axis of 1 gets the stride 0."""
    torch, places = sys.modules.get("torch"), {}
    for name, x in values.items():
        if isinstance(x, np.ndarray):
            address, strides = x.ctypes.data, x.strides
        elif torch and type(x) is torch.Tensor and x.layout == torch.strided and not x.is_nested:
            address, strides = x.data_ptr(), tuple(step * x.itemsize for step in x.stride())
        else:
            continue
        if address and 0 not in x.shape:
            steps = tuple(step * (size > 1) for step, size in zip(strides, x.shape, strict=True))
            places[name] = address, tuple(x.shape), steps, x.itemsize
    return places


def _layouts(places: dict[str, Place]) -> dict[str, Any]:
    return {name: place[1:] for name, place in places.items()}


def _overlaps(inputs: dict[str, Place], results: dict[str, Place]) -> list[tuple[str, str]]:
    """The pairs of a result and an input or another result that have a byte in common."""

    def stand_in(place: Place) -> Any:  # which is never read, and so may lie on a card
        address, shape, strides, size = place
        form = {"data": (address, True), "shape": shape, "strides": strides, "typestr": f"|V{size}"}
        return np.asarray(SimpleNamespace(__array_interface__=form))

    arrays = {name: stand_in(place) for name, place in (inputs | results).items()}
    pairs = [*itertools.product(results, inputs), *itertools.combinations(sorted(results), 2)]
    return [(a, b) for a, b in pairs if np.shares_memory(arrays[a], arrays[b])]


def _mismatch(message: str) -> Any:
    """Any other exception would count as the kernel's own, with which it may decline a case."""
    errors = importlib.import_module("opspec_host.errors")
    return errors.Refusal(errors.Status.MISMATCH, message)


class _Finder:
    """Finds modules that are not on sys.path, as test files and compiled extensions may be."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        file = self.files.get(name, "")
        return importlib.util.spec_from_file_location(name, file) if os.path.isfile(file) else None


def _register(names: list[str], libraries: list[str], modules: list[str]) -> None:
    """Loads those libraries and modules, one by one, until torch.ops has those names."""
    ops = importlib.import_module("torch").ops if names else None
    sources = [(ops.load_library, x) for x in libraries if ops] + [(__import__, x) for x in modules]
    for name in names:
        space, _, operator = name.partition(".")
        while not hasattr(getattr(ops, space), operator):
            if not sources:
                raise ValueError(f"no import gives torch.ops.{name}: define it in a module")
            load, source = sources.pop(0)
            with contextlib.suppress(Exception):
                load(source)


class _Side:
    """The kernel or the reference, in a worker."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.facts = facts = pickle.load(file)
            sys.path[:0] = facts["path"]
            sys.meta_path.append(_Finder(facts["files"]))
            for name, lines in facts["sources"].items():
                linecache.cache[name] = (0, None, lines, name)
            for library in facts["libraries"]:
                importlib.import_module(library)
            _register(**facts["operators"])
            unpickler = pickle.Unpickler(file)
            self.function, self.arguments, self.state = unpickler.load()
            self.restore_settings = unpickler.load()
        self.restore_settings()

    def forward(self, inputs: dict[str, Any]) -> list[Any]:
        facts = self.facts
        if facts["is_kernel"]:
            inputs = {name: self.as_given(name, value) for name, value in inputs.items()}
        before = _places(inputs) if facts["is_kernel"] else {}
        results = self.results(inputs)
        if facts["is_kernel"]:
            self.check_memory(before, inputs, results)
        return [*map(self.as_array, results.values()), *(inputs[x] for x in facts["changed"])]

    def backward(self, inputs: dict[str, Any]) -> dict[str, Any]:
        import torch

        facts = self.facts
        dy = [inputs.pop(f"d{name}", None) for name in facts["results"]]
        leaves = {name: inputs[name].requires_grad_() for name in facts["gradients"]}
        inputs |= {name: leaves[name].clone() for name in facts["changed"] if name in leaves}
        pairs = zip(self.results(inputs).values(), dy, strict=True)
        pairs_of_use = [(y, seed) for y, seed in pairs if seed is not None and y.requires_grad]
        if not pairs_of_use:
            fault = _mismatch if facts["is_kernel"] else ValueError
            raise fault("none of its results requires a gradient")
        ys, seeds = zip(*pairs_of_use, strict=True)
        gradients = torch.autograd.grad(ys, list(leaves.values()), seeds, materialize_grads=True)
        return dict(zip(leaves, gradients, strict=True))

    def results(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """By their paths, in the reference's order."""
        self.restore_settings()
        args, kwargs = _bind(self.arguments, self.state, inputs)
        results, paths = _results(self.function(*args, **kwargs)), self.facts["paths"]
        if results.keys() != set(paths):
            given, wanted = (", ".join(some) or "no tensor" for some in (results, paths))
            if not self.facts["is_kernel"]:
                raise ValueError(f"it returned {given}, but on the examples {wanted}")
            raise _mismatch(f"the kernel returned {given}, and the reference {wanted}")
        for path, result in results.items():
            if self.facts["arrays"] == "torch" and isinstance(result, int | float | complex):
                raise _mismatch(f"{path} is a Python {type(result).__name__}, not a tensor")
        return {path: results[path] for path in paths}

    def check_memory(
        self, before: dict[str, Place], inputs: dict[str, Any], results: dict[str, Any]
    ) -> None:
        """Finds what the runner cannot, which sees the inputs' bytes and copies of the results."""
        facts, after = self.facts, _places(inputs)
        kept = {name: place for name, place in before.items() if name not in facts["scratch"]}
        for name, place in kept.items():
            if after.get(name) != place and name not in facts["changed"]:
                raise _mismatch(f"{name}: this input was given another shape, strides or memory")
        if _layouts(before) != facts["layouts"]:  # with others, the reference may give views too
            return
        for a, b in _overlaps(kept, _places(results)):
            if (a, b) not in facts["overlaps"] and b not in facts["changed"]:
                advice = f"; if that is meant, pass opspec.scratch({b})" if b in kept else ""
                raise _mismatch(f"{a} shares memory with {b}, unlike the reference's{advice}")

    def as_given(self, name: str, value: Any) -> Any:
        if name in self.facts["jax"]:
            return sys.modules["jax"].numpy.asarray(value)
        is_leaf = name in self.facts["gradients"] and name not in self.facts["changed"]
        return value.requires_grad_() if is_leaf else value

    def as_array(self, result: Any) -> Any:
        if not _is_jax(result):
            return result
        if self.facts["arrays"] == "numpy":
            return np.asarray(result)
        return sys.modules["torch"].from_dlpack(result)


def _serve(side: _Side) -> dict[str, Any]:
    def forward(**inputs: Any) -> Any:
        return side.forward(inputs)

    def backward(**inputs: Any) -> Any:
        with sys.modules["torch"].enable_grad():
            return side.backward(inputs)

    # The runner looks through this for the globals of the user's own code.
    function = getattr(side.function, "forward", side.function)
    vars(forward).update(__signature__=inspect.signature(forward), __wrapped__=function)
    facts = side.facts
    names = {"ARRAYS": facts["arrays"], "DEVICE": facts["device"], "kernel": forward}
    return names | ({"kernel_backward": backward} if facts["is_kernel"] else {})


if __name__ != "opspec._plugin":
    globals().update(_serve(_Side(os.path.splitext(__file__)[0] + ".pickle")))
