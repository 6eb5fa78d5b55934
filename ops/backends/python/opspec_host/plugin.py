"""A user's module: importing it, and what it says of itself."""

import importlib.machinery
import importlib.util
import inspect
import os
import sys
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from . import baseline
from .arrays import Arrays, NumpyArrays
from .call import Call, Duty
from .errors import Refusal, Status
from .function import Function, unvectorized

if TYPE_CHECKING:
    from .torch_device import DeviceArrays


class _FreshLoader(importlib.machinery.SourceFileLoader):
    """Cached bytecode outlives an edit of the same size within a second, and would be tested."""

    def get_code(self, fullname: str) -> CodeType:
        # Not optimised, whatever the environment says: a check function is made of assertions.
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True, optimize=0)


class _WaryLoader(importlib.machinery.SourceFileLoader):
    """For packages, which may be too large to compile in every process."""

    def get_code(self, fullname: str) -> CodeType | None:
        cached = importlib.util.cache_from_source(self.path)
        if os.path.exists(cached) and os.path.getmtime(cached) <= os.path.getctime(self.path):
            return _FreshLoader(fullname, self.path).get_code(fullname)
        return super().get_code(fullname)


def _load_freshly_from(folder: str) -> None:
    """Covers the packages in it too, but not such folders as venv/lib/python3.12."""

    def find(path: str) -> importlib.machinery.FileFinder:
        parts = os.path.relpath(path or os.curdir, folder).split(os.sep)
        if not os.path.isdir(path) or not all(part.isidentifier() or part == "." for part in parts):
            raise ImportError(path)
        return importlib.machinery.FileFinder(
            path,
            (importlib.machinery.ExtensionFileLoader, importlib.machinery.EXTENSION_SUFFIXES),
            (_FreshLoader if parts == ["."] else _WaryLoader, importlib.machinery.SOURCE_SUFFIXES),
            (importlib.machinery.SourcelessFileLoader, importlib.machinery.BYTECODE_SUFFIXES),
        )

    sys.path_hooks.insert(0, find)
    sys.path_importer_cache.pop(folder, None)


def _import(path: str) -> ModuleType:
    folder = os.path.dirname(os.path.realpath(path))
    sys.path[0] = folder
    sys.argv[0] = path
    _load_freshly_from(folder)
    name = os.path.splitext(os.path.basename(path))[0]
    if name in sys.modules or not name.isidentifier():
        name = "opspec_plugin"
    loader = _FreshLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _is_function(name: str, value: object) -> bool:
    """`from numpy import exp` or `from math import *` puts no kernel under test."""
    if name.startswith("_") or not callable(value):
        return False
    value = unvectorized(value)
    owner = getattr(value, "__module__", None) or type(value).__module__
    is_borrowed = inspect.isbuiltin(value) or str(owner).partition(".")[0] == "numpy"
    return not is_borrowed and not inspect.isclass(value)


def _choice(module: ModuleType, name: str, *choices: str) -> str:
    value = str(getattr(module, name, choices[0])).lower()
    if value not in choices:
        wanted = " or ".join(f'"{choice}"' for choice in choices)
        raise Refusal(Status.MISUSE, f"{name} must be {wanted}, not {getattr(module, name)!r}")
    return value


def _arrays(module: ModuleType) -> Arrays:
    if _choice(module, "ARRAYS", "numpy", "torch") == "numpy":
        return NumpyArrays()
    importlib.import_module("torch")  # claims an inherited one, where the next line would not
    from .torch_arrays import TorchArrays

    return TorchArrays()


def _device(module: ModuleType) -> "DeviceArrays | None":
    if _choice(module, "DEVICE", "cpu", "gpu") == "cpu":
        return None
    if _choice(module, "ARRAYS", "numpy", "torch") != "torch":
        raise Refusal(Status.MISUSE, 'DEVICE = "gpu" needs ARRAYS = "torch"')
    from .torch_device import DeviceArrays

    return DeviceArrays()


class Plugin:
    def __init__(self, path: str) -> None:
        self.module = module = _import(path)
        self.device = _device(module)
        self.arrays = self.device or _arrays(module)
        options = getattr(module, "OPTIONS", ())
        self.options = options.split() if isinstance(options, str) else list(map(str, options))
        self.functions = {
            name: Function(name, value, self.arrays)
            for name, value in vars(module).items()
            if name != "start" and _is_function(name, value)
        }

    @property
    def packs_halves(self) -> bool:
        """Whether 4-bit elements are to lie two to a byte."""
        return not isinstance(self.arrays, NumpyArrays)

    @property
    def version(self) -> str:
        return str(getattr(self.module, "VERSION", ""))

    def start(self, options: dict[str, Any]) -> None:
        if callable(getattr(self.module, "start", None)):  # not `start = time.time()`
            self.module.start(options)

    def run(self, call: Call, report: dict[str, object]) -> None:
        function = self.functions.get(call.function)
        if not function:
            baseline.differentiate(self.forward_of(call), call)
        elif call.duty == Duty.CHECK:
            function.check(call)
        elif call.duty == Duty.INPUTS:
            function.make_inputs(call)
        elif call.duty == Duty.MEASURE:
            baseline.measure(function, call)
        else:
            function.run(call, report)

    def forward_of(self, call: Call) -> Function:
        """The worker lets only a baseline lack its backward function."""
        if isinstance(self.arrays, NumpyArrays):
            why = f"there is no function {call.function}, and only PyTorch can derive one"
            raise Refusal(Status.UNSUPPORTED, why)
        return self.functions[call.function.removesuffix("_backward")]

    def shapes(self, call: Call) -> list[tuple[str, tuple[int, ...]]]:
        return baseline.shapes(self.functions[call.function], call)
