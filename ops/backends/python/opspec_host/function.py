"""One function of a plug-in: giving it what it names, and nothing that it cannot know of."""

import functools
import inspect
import random
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import Arrays
from .call import Call, Duty, Tensor
from .errors import Refusal, Status
from .results import accept, flatten, store_results, store_values
from .stopwatch import run_timed


class Output(NamedTuple):
    """An item of `outputs`."""

    name: str
    shape: tuple[int, ...]
    dtype: Any


class Sparse(NamedTuple):
    """A sparse matrix. Entries at one position add up."""

    format: str  # "coo" or "csr"
    shape: tuple[int, ...]
    rows: Any  # COO: each entry's row. CSR: where each row's entries start, and their count last
    columns: Any
    values: Any
    sorted: bool


class Parameters(NamedTuple):
    named: frozenset[str]
    required: frozenset[str]
    takes_all: bool  # it has **


EXTRAS = frozenset({"out", "outputs", "write", "options", "post", "precision", "report", "packing"})

_PRECISION_KEYS = ("accumulate", "operands", "intermediates")

View = Callable[[Tensor], Any]  # gives the array that a function gets for a tensor


def unvectorized(function: Callable[..., Any]) -> Callable[..., Any]:
    """`np.vectorize` hides the module and the parameters of what it wraps."""
    return function.pyfunc if isinstance(function, np.vectorize) else function


class Function:
    def __init__(self, name: str, function: Callable[..., Any], arrays: Arrays) -> None:
        self.name = name
        self.function = function
        self.arrays = arrays

    @functools.cached_property
    def parameters(self) -> Parameters:
        try:
            every = inspect.signature(unvectorized(self.function)).parameters.values()
        except (TypeError, ValueError) as error:
            raise Refusal(Status.MISUSE, f"{error}; wrap it in a function of your own") from None
        if any(p.kind == p.POSITIONAL_ONLY for p in every):
            raise Refusal(Status.MISUSE, f"{self.name} must take its arguments by name")
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        return Parameters(
            frozenset(p.name for p in named),
            frozenset(p.name for p in named if p.default is p.empty),
            any(p.kind == p.VAR_KEYWORD for p in every),
        )

    def run(self, call: Call, report: dict[str, object]) -> None:
        if "packing" in self.parameters.named.difference(call.input_names, call.attrs):
            inputs, dy, outputs = (
                [tensor and self.arrays.stored(tensor) for tensor in tensors]
                for tensors in (call.inputs, call.dy, call.outputs)
            )
            call = call._replace(inputs=inputs, dy=dy, outputs=outputs)
        arguments, extras = self.arguments(call, report, self.arrays.view)
        if call.duty == Duty.TIMED:
            bound = functools.partial(self.function, **arguments)
            run_timed(bound, report, call, extras, self.arrays)
            return
        result = self.function(**arguments)
        if not call.is_invalid:
            store_results(result, call, extras, self.arrays)

    def arguments(
        self, call: Call, report: dict[str, object], view: View
    ) -> tuple[dict[str, Any], frozenset[str]]:
        """Also gives which of them are EXTRAS."""
        arguments = _by_name(call.inputs, call.list_names, view) | self.attributes(call)
        arguments |= self.gradients(call, view)
        extras = (self.parameters.named & EXTRAS).difference(arguments)
        self.check_parameters(call, arguments, extras)
        self.check_needs(call, extras)
        makers: dict[str, Callable[[], object]] = {
            "report": lambda: report,
            "options": lambda: call.options,
            "precision": lambda: dict(zip(_PRECISION_KEYS, call.precision, strict=True)),
            "packing": lambda: _packings(call),
            "post": lambda: _steps(call, view),
            "outputs": lambda: self.outputs(call),
            "out": lambda: _for_each_output(call, view),
            "write": lambda: _for_each_output(call, call.write_of),
        }
        return arguments | {name: makers[name]() for name in extras}, extras

    def gradients(self, call: Call, view: View) -> dict[str, Any]:
        """The gradient of a lone output may be called `dy`, whatever that output's name."""
        gradients, named = _by_name(call.dy, [], view), self.parameters.named
        is_taken = "dy" in call.input_names or "dy" in call.attrs or named & gradients.keys()
        if len(gradients) == 1 and "dy" in named and not is_taken:
            return {"dy": gradients.popitem()[1]}
        return gradients

    def check(self, call: Call) -> None:
        """Runs it as a NAME_check."""
        if call.post:
            raise Refusal(Status.UNSUPPORTED, "it knows nothing of fused steps")
        inputs = _by_name(call.inputs + call.dy, call.list_names, self.arrays.view)
        outputs = _by_name(call.outputs, [], self.arrays.view)
        verdict = self.function(inputs, outputs, **self.attributes(call))
        if verdict is None:
            return
        # Whoever writes `return np.allclose(...)` means it, but `return False, "why"` is true.
        if not (isinstance(verdict, bool) or "bool" in str(getattr(verdict, "dtype", ""))):
            kind = type(verdict).__name__
            raise Refusal(Status.MISUSE, f"{self.name} returned a {kind}, not a bool or None")
        if not verdict:
            raise Refusal(Status.MISMATCH, f"{self.name} returned {verdict}")

    def make_inputs(self, call: Call) -> None:
        """Runs it as a NAME_inputs."""
        seed = call.rounding.seed % 2**32
        random.seed(seed)
        np.random.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].default_generator.manual_seed(seed)
        drawn = _by_name(call.inputs, call.list_names, self.arrays.view)
        known = {"seed": seed} | drawn | self.attributes(call)
        named, _, takes_all = self.parameters
        made = self.function(**{key: known[key] for key in known if takes_all or key in named})
        if not isinstance(made, dict) or not made.keys() <= set(call.input_names):
            names = ", ".join(call.input_names)
            raise Refusal(Status.MISUSE, f"{self.name} must return a dict with keys from {names}")
        given = drawn | made
        ports = {
            port: iter(flatten(given[port]) if isinstance(old, list) else [given[port]])
            for port, old in drawn.items()
        }
        items = [x and next(ports[x.port], None) for x in call.inputs]
        pairs = [(y, item) for y, item in zip(call.outputs, items, strict=True) if y]
        results = [(y, accept(item, y, call, self.arrays)) for y, item in pairs]
        store_values(results, call, self.arrays)

    def lacks(self, name: str, why: str) -> Refusal:
        return Refusal(Status.UNSUPPORTED, f'{why}, and {self.name} does not name "{name}"')

    def attributes(self, call: Call) -> dict[str, Any]:
        attrs = dict.fromkeys(call.attr_names) | call.attrs
        for name in call.flag_names:
            if attrs[name] is not None:
                attrs[name] = bool(attrs[name])
        named, _, takes_all = self.parameters
        return attrs if takes_all else {name: attrs[name] for name in attrs if name in named}

    def check_parameters(
        self, call: Call, arguments: dict[str, Any], extras: frozenset[str]
    ) -> None:
        named, required, takes_all = self.parameters
        unmet = sorted(required.difference(arguments, extras))
        for name in unmet:
            if name not in call.input_names:
                gradients = [tensor.port for tensor in call.dy if tensor]
                known = [*call.input_names, *gradients, *call.attr_names, *call.attrs]
                message = f'{self.name} names "{name}", but there are only '
                raise Refusal(Status.MISUSE, message + ", ".join(dict.fromkeys(known)))
        if unmet:
            message = f'the case has no "{unmet[0]}", and {self.name} has no default for it'
            raise Refusal(Status.UNSUPPORTED, message)
        for name in () if takes_all else (*arguments, *call.changed_attrs):
            if name not in named:
                raise self.lacks(name, f"the case gives {name}")

    def check_needs(self, call: Call, extras: frozenset[str]) -> None:
        for name, packing in _packings(call).items():
            if "packing" not in extras:
                raise self.lacks("packing", f"{name} is packed as {packing}")
        if call.post and "post" not in extras:
            raise self.lacks("post", "the case has fused steps")
        if "out" not in extras and any(op == "accumulate" for op, _, _ in call.post):
            raise self.lacks("out", "a step accumulates onto the output")
        for output in filter(None, call.outputs):
            is_added_for_it = call.duty == Duty.BASELINE and not extras & {
                "out",
                "write",
            }
            if output.write_add and not is_added_for_it and not extras >= {"out", "write"}:
                missing = "write" if "out" in extras else "out"
                raise self.lacks(missing, f"{output.name} is to be added to")
            is_tried = call.tries_inplace and call.write_of(output) == "inplace"
            if is_tried and extras & {"out", "write"} == {"out"}:
                raise self.lacks("write", f"{output.name} is to be written in place")
            if output.name in call.optional_outputs and extras & {"out", "outputs"} == {"out"}:
                raise self.lacks("outputs", f"the case wants {output.name}")

    def outputs(self, call: Call) -> list[Output | None]:
        own = call.rounding.outputs
        return [
            y and Output(y.name, tuple(y.shape), self.arrays.dtype(own.get(y.name, y.dtype)))
            for y in call.outputs
        ]


def _array(tensor: Tensor, view: View) -> Any:
    if not tensor.sparse:
        return view(tensor)
    layout, is_sorted, *parts = tensor.sparse
    rows, columns, values = (view(Tensor(*part)._replace(name=tensor.name)) for part in parts)
    return Sparse(layout, tuple(tensor.shape), rows, columns, values, is_sorted)


def _by_name(tensors: list[Tensor | None], list_names: list[str], view: View) -> dict[str, Any]:
    arrays: dict[str, Any] = {name: [] for name in list_names}
    for tensor in filter(None, tensors):
        if tensor.name.endswith("]"):
            arrays.setdefault(tensor.port, []).append(_array(tensor, view))
        else:
            arrays[tensor.name] = _array(tensor, view)
    return arrays


def _packings(call: Call) -> dict[str, str]:
    return {t.name: t.packing for t in call.inputs + call.dy + call.outputs if t and t.packing}


def _steps(call: Call, view: View) -> list[dict[str, Any]]:
    return [
        {"op": op, "attrs": attrs, "b": _array(Tensor(*b), view) if b else None}
        for op, attrs, b in call.post
    ]


def _for_each_output(call: Call, make: Callable[[Tensor], Any]) -> Any:
    """A list for a list of tensors, one item for a lone output, and else a tuple."""
    items = [make(output) if output else None for output in call.outputs]
    first = call.outputs[0] if call.outputs else None
    if first and first.name.endswith("]"):
        return items
    return items[0] if first and not any(call.outputs[1:]) else tuple(items)
