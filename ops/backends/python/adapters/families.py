"""What the adapters share: finding their families, and saying what they cannot take."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

Function = Callable[..., Any]
Options = Mapping[str, Any]


class Output(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: Any


Outputs = list[Output | None]  # None for an optional one that the case does not name


def family_modules(package: ModuleType) -> Iterator[ModuleType]:
    for found in pkgutil.iter_modules(package.__path__):
        yield importlib.import_module(f"{package.__name__}.{found.name}")


def require(condition: object, reason: str) -> None:
    """Makes the case `unsupported` unless the condition holds."""
    if not condition:
        raise NotImplementedError(reason)


def flatten(value: Any) -> list[Any]:
    """The tensors of a result or an input, which may be one, a list, or a tuple of both."""
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in flatten(item)]
    return [value]


def require_output_types(results: Any, outputs: Outputs) -> None:
    """A library picks its output's type, so it cannot take a case that asks for another."""
    wanted = [output for output in outputs if output]
    given = [result for result in flatten(results) if result is not None]
    for result, (name, _, dtype) in zip(given, wanted, strict=False):
        require(result.dtype == dtype, f"the library gives {name} as {result.dtype}, not {dtype}")


def with_parameters(function: Function, parameters: Iterable[inspect.Parameter]) -> Function:
    """Tells opspec, which reads signatures, what a function of `**arguments` takes."""
    ordered = sorted(parameters, key=lambda one: (one.kind, one.default is not one.empty))
    function.__dict__["__signature__"] = inspect.Signature(ordered)
    return function


def keywords(*names: str) -> list[inspect.Parameter]:
    return [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
