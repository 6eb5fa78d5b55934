"""A plug-in that runs the function which `opspec.check` has pickled into the file beside it.

Each check copies this file, so that a saved one needs nothing of the package `opspec`.
"""

import contextlib
import importlib.util
import inspect
import linecache
import os
import pickle
import sys
from collections.abc import Callable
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


def _results(tree: Any) -> list[Any]:
    if isinstance(tree, dict):
        tree = [tree[key] for key in sorted(tree)]
    if isinstance(tree, list | tuple):
        return [result for item in tree for result in _results(item)]
    return [] if tree is None else [tree]


def _is_jax(value: object) -> bool:
    return type(value).__module__.startswith(("jax.", "jaxlib."))


def _call(function: Any, arguments: Any, state: Any, inputs: dict[str, Any]) -> list[Any]:
    """`state` has a module, its table of parameters or buffers, a key and an input's name."""

    def given(leaf: Any, _: str) -> Any:
        if not isinstance(leaf, str) or not leaf.startswith(MARK):
            return leaf
        value = inputs[leaf.removeprefix(MARK)]
        return float(value) if type(value) is int else value  # JSON has made 2.0 a 2

    for module, table, key, name in state:
        getattr(module, table)[key] = inputs[name]
    args, kwargs = _map(given, arguments)
    return _results(function(*args, **kwargs))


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
        results = self.results(inputs)
        return [*map(self.as_array, results), *(inputs[name] for name in facts["changed"])]

    def backward(self, inputs: dict[str, Any]) -> dict[str, Any]:
        import torch

        facts = self.facts
        dy = [inputs.pop(f"d{name}", None) for name in facts["results"]]
        leaves = {name: inputs[name].requires_grad_() for name in facts["gradients"]}
        inputs |= {name: leaves[name].clone() for name in facts["changed"] if name in leaves}
        pairs = zip(self.results(inputs), dy, strict=True)
        pairs_of_use = [(y, seed) for y, seed in pairs if seed is not None and y.requires_grad]
        if not pairs_of_use:
            raise ValueError("none of the kernel's results requires a gradient")
        ys, seeds = zip(*pairs_of_use, strict=True)
        gradients = torch.autograd.grad(ys, list(leaves.values()), seeds, materialize_grads=True)
        return dict(zip(leaves, gradients, strict=True))

    def results(self, inputs: dict[str, Any]) -> list[Any]:
        self.restore_settings()
        results = _call(self.function, self.arguments, self.state, inputs)
        if len(results) != (count := len(self.facts["results"])):
            raise ValueError(f"it returned {len(results)} tensors, and the reference {count}")
        return results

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
