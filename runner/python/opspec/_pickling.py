"""Carries a function, and what it depends on, to a worker process. _plugin.py reads it."""

import contextlib
import ctypes
import importlib
import inspect
import io
import linecache
import marshal
import operator
import os
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from opspec import _settings
from opspec._errors import NotChecked
from opspec._examples import is_module, is_torch

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)

# Too large to search for settings in every check. _settings.py knows their main switches.
_LIBRARIES = sys.stdlib_module_names | {
    *("torch", "triton", "jax", "jaxlib", "numpy", "scipy", "ml_dtypes"),
    *("__main__", "opspec", "cloudpickle", "pytest", "_pytest"),
}

_UNPICKLABLE = (pickle.PickleError, TypeError, ValueError, RuntimeError)

_JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")


def _own_modules() -> dict[str, ModuleType]:
    """Those that are not installed: the user's project, tests and freshly built extensions."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and not file.startswith(_INSTALLED)
        and name.partition(".")[0]
        not in ("__main__", "__mp_main__", "opspec", "opspec_host", "torch")
    }


def _modules_of(packages: set[str]) -> dict[str, ModuleType]:
    modules = list(sys.modules.items()) if packages else []
    return {name: module for name, module in modules if name.partition(".")[0] in packages}


# The functions of this section are pickled by value, and run in the worker.


def _global(module: str, name: str) -> Any:
    return operator.attrgetter(name)(importlib.import_module(module))


def _apply(function: Any, argument: Any, options: dict[str, Any]) -> Any:
    return function(argument, **options)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, named: dict[int, tuple[str, str]], to_cpu: bool) -> None:
        super().__init__(file)
        self.named, self.to_cpu = named, to_cpu
        self.sources: dict[str, list[str]] = {}
        self.packages: set[str] = set()  # that the functions come from, or name
        self.extensions: dict[str, str] = {}  # files, by their modules' names
        self.words: set[str] = set()  # among which are the names of what torch.ops must have

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | ModuleType):
            home = value.__name__ if isinstance(value, ModuleType) else value.__module__
            self.packages.add(str(home).partition(".")[0])
        if id(value) in self.named:
            return _global, self.named[id(value)]
        if type(value).__name__ in ("OpOverload", "OpOverloadPacket"):
            return self.reduce_operator(value)
        if isinstance(value, ModuleType | BuiltinFunctionType) and (way := self.by_import(value)):
            return way
        if isinstance(value, CodeType):
            return self.reduce_code(value)
        if is_torch(value) and self.to_cpu and not value.is_cpu:
            return value.detach().cpu().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        if type(value).__name__ in ("JITFunction", "InterpretedFunction"):
            return self.reduce_triton(value)
        if isinstance(value, FunctionType) and "_torchdynamo_orig_callable" in vars(value):
            context = inspect.getclosurevars(value).nonlocals.get("self")
            if context:
                return _apply, (context, vars(value)["_torchdynamo_orig_callable"], {})
        if isinstance(value, ctypes.CDLL):  # it would fail only in the worker
            raise TypeError(f"{value} is a loaded library")
        if is_module(value) and value._compiled_call_impl:  # pickling would drop it in silence
            raise NotChecked("in place of module.compile(), pass torch.compile(module)")
        return super().reducer_override(value)

    def by_import(self, value: Any) -> Any:
        """For a compiled extension and its functions, and such modules as torch.backends.cudnn."""
        is_whole = isinstance(value, ModuleType)
        name = value.__name__ if is_whole else value.__module__
        if not name or name in sys.builtin_module_names:
            return None
        if name not in sys.modules:  # as after load_inline
            with open("/proc/self/maps") as maps:
                files = [line[line.index("/") : -1] for line in maps if line.endswith(".so\n")]
            for file in files:
                if os.path.basename(file).partition(".")[0] == name:
                    self.extensions[name] = file
        if is_whole:
            is_odd = name in self.extensions or type(value) is not ModuleType
            return (importlib.import_module, (name,)) if is_odd else None
        is_pybinds = "pybind11" in type(value.__self__).__name__
        return (_global, (name, value.__name__)) if is_pybinds else None

    def reduce_operator(self, value: Any) -> Any:
        self.words.update(str(value).split("."))
        return _global, ("torch", f"ops.{value}")

    def reduce_code(self, code: CodeType) -> Any:
        """With its file's name, which cloudpickle drops, and text, which a notebook keeps in no
        file. Triton reads that, and messages quote it."""
        if code.co_filename not in (__file__, _settings.__file__):
            self.sources[code.co_filename] = linecache.getlines(code.co_filename)
        if "ops" in code.co_names:
            self.words.update(code.co_names)
        return marshal.loads, (marshal.dumps(code),)

    def reduce_triton(self, kernel: Any) -> Any:
        options = {name: getattr(kernel, name) for name in _JIT_OPTIONS if hasattr(kernel, name)}
        return _apply, (sys.modules["triton"].jit, kernel.fn, options)


@contextlib.contextmanager
def _by_value(*modules: ModuleType) -> Iterator[None]:
    registered = cloudpickle.list_registry_pickle_by_value()
    added = {module for module in modules if module.__name__ not in registered}
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def tensors_in(parts: object, caller: str) -> list[Any]:
    """Those that would be sent with them, as far as they can be sent."""
    found = []

    class Search(_Pickler):
        def reducer_override(self, value: Any) -> Any:
            if not (is_torch(value) or isinstance(value, np.ndarray)):
                return super().reducer_override(value)
            found.append(value)
            return tuple, ()

    test = [sys.modules[caller]] if caller in sys.modules else []
    with _by_value(*test), contextlib.suppress(*_UNPICKLABLE):
        Search(io.BytesIO(), {}, to_cpu=False).dump(parts)
    return found


def _names_of_globals(own: dict[str, ModuleType]) -> dict[int, tuple[str, str]]:
    """Of those that an import makes as they are now: libraries and callables without weights."""
    return {
        id(value): (module_name, name)
        for module_name, module in own.items()
        for name, value in vars(module).items()
        if not (is_torch(value) or is_module(value) or name.startswith("__"))
        and not (inspect.isclass(value) or inspect.isfunction(value) or inspect.isbuiltin(value))
        and (callable(value) or isinstance(value, ctypes.CDLL))
    }


def _operators(words: set[str], own: dict[str, ModuleType], caller: str) -> dict[str, list[str]]:
    """Those of torch.ops that the words name, and what may have registered them."""
    torch = sys.modules.get("torch")
    every = torch._C._dispatch_get_all_op_names() if torch and words else []
    paths = {name.partition(".")[0].replace("::", ".") for name in every}
    names = [x for x in paths if words >= set(x.split(".")) and not x.startswith("aten.")]
    if not torch or not names:
        return {"names": [], "libraries": [], "modules": []}
    compiled = [
        name
        for name, module in list(sys.modules.items())
        if str(getattr(module, "__dict__", {}).get("__file__")).endswith(".so")
        and name.partition(".")[0] not in _LIBRARIES
    ]
    modules = compiled + sorted(own, key=lambda name: name != caller)
    return {"names": names, "libraries": sorted(torch.ops.loaded_libraries), "modules": modules}


def packer(caller: str) -> Callable[[dict[str, Any], tuple[Any, ...]], bytes]:
    """Gives what makes the file for one side. `caller` names the module that called `check`."""
    own = _own_modules()
    torch = sys.modules.get("torch")
    if torch and (torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda")):
        raise NotChecked("autocast does not reach a worker: turn it on inside the functions")
    files = {name: vars(module)["__file__"] for name, module in own.items()}

    def dump(facts: dict[str, Any], parts: tuple[Any, ...], by_name: bool) -> bytes:
        file = io.BytesIO()
        pickler = _Pickler(file, _names_of_globals(own) if by_name else {}, not facts["is_kernel"])
        test = [own[caller]] if caller in own and not by_name else []
        with _by_value(sys.modules[__name__], _settings, *test):
            pickler.dump(parts)
            modules = own | _modules_of(pickler.packages - _LIBRARIES)
            modules.pop(caller, None)
            settings = _settings.describe(modules, caller)
            pickler.dump(_settings.restorer(settings, [*_settings.library_calls()]))
        world = {
            "path": sys.path,
            "files": files | pickler.extensions,
            "sources": pickler.sources,
            "operators": _operators(pickler.words, own, caller),
        }
        return pickle.dumps(facts | world) + file.getvalue()

    def pack(facts: dict[str, Any], parts: tuple[Any, ...]) -> bytes:
        # What cannot be pickled, such as a library's handle, is made anew by importing its module.
        with contextlib.suppress(*_UNPICKLABLE):
            return dump(facts, parts, by_name=False)
        try:
            return dump(facts, parts, by_name=True)
        except NotChecked:
            raise
        except _UNPICKLABLE as error:
            side = "kernel" if facts["is_kernel"] else "reference"
            raise NotChecked(
                f"the {side} runs in another process, and cannot be sent there: {error}\n"
                "make that object a global of a module, or create it inside the function"
            ) from error

    return pack
