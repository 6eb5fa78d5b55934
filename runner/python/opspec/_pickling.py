"""Carries a function, and what it depends on, to a worker process. _plugin.py reads it."""

import contextlib
import ctypes
import importlib
import inspect
import io
import linecache
import marshal
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from opspec._errors import NotChecked
from opspec._examples import is_module, is_torch

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)

_JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")


def _own_modules() -> dict[str, ModuleType]:
    """Those that are not installed: the user's project, tests and freshly built extensions."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and not file.startswith(_INSTALLED)
        and name.partition(".")[0] not in ("__main__", "__mp_main__", "opspec", "torch")
    }


# The functions of this section are pickled by value, and run in the worker.


def _global(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _set_global(module: str, name: str, value: object) -> None:
    if module in sys.modules:
        setattr(sys.modules[module], name, value)


def _apply(function: Any, argument: Any, options: dict[str, Any]) -> Any:
    return function(argument, **options)


def _set_torch(dtype: Any, precision: str, cudnn_tf32: bool) -> None:
    torch = sys.modules["torch"]
    torch.set_default_dtype(dtype)
    torch.set_float32_matmul_precision(precision)
    torch.backends.cudnn.allow_tf32 = cudnn_tf32


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, named: dict[int, tuple[str, str]], to_cpu: bool) -> None:
        super().__init__(file)
        self.named, self.to_cpu = named, to_cpu
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self.named:
            return _global, self.named[id(value)]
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

    def reduce_code(self, code: CodeType) -> Any:
        """With its file's name, which cloudpickle drops, and text, which a notebook keeps in no
        file. Triton reads that, and messages quote it."""
        if code.co_filename != __file__:
            self.sources[code.co_filename] = linecache.getlines(code.co_filename)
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


Setting = tuple[Any, ...]  # a function for the worker to call, and its arguments


def _settings(own: dict[str, ModuleType], caller: str) -> list[Setting]:
    """What a test may have changed since the imports, which a worker makes anew."""

    def may_be_patch(name: str, value: object) -> bool:
        if isinstance(value, FunctionType):
            return value.__module__ == caller
        return name.isupper() and name[0] != "_" and type(value) in (bool, int, float, str)

    return [
        (_set_global, module_name, name, value)
        for module_name, module in own.items()
        for name, value in vars(module).items()
        if module_name != caller and may_be_patch(name, value)
    ]


def _torch_settings() -> list[Setting]:
    torch = sys.modules["torch"]
    if torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"):
        raise NotChecked("autocast does not reach a worker: turn it on inside the functions")
    precision = torch.get_float32_matmul_precision()
    return [(_set_torch, torch.get_default_dtype(), precision, torch.backends.cudnn.allow_tf32)]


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


def packer(caller: str) -> Callable[[dict[str, Any], tuple[Any, ...]], bytes]:
    """Gives what makes the file for one side. `caller` names the module that called `check`."""
    own = _own_modules()
    settings = _settings(own, caller)
    files = {name: vars(module)["__file__"] for name, module in own.items()}

    def dump(facts: dict[str, Any], parts: tuple[Any, ...], by_name: bool) -> bytes:
        file = io.BytesIO()
        pickler = _Pickler(file, _names_of_globals(own) if by_name else {}, not facts["is_kernel"])
        test = [own[caller]] if caller in own and not by_name else []
        with _by_value(sys.modules[__name__], *test):
            pickler.dump(
                (*parts, settings + _torch_settings() if facts["arrays"] == "torch" else settings)
            )
        world = {"path": sys.path, "files": files, "sources": pickler.sources}
        return pickle.dumps(facts | world) + file.getvalue()

    def pack(facts: dict[str, Any], parts: tuple[Any, ...]) -> bytes:
        # What cannot be pickled, such as a library's handle, is made anew by importing its module.
        with contextlib.suppress(pickle.PicklingError, TypeError, ValueError, RuntimeError):
            return dump(facts, parts, by_name=False)
        try:
            return dump(facts, parts, by_name=True)
        except (pickle.PicklingError, TypeError, ValueError) as error:
            side = "kernel" if facts["is_kernel"] else "reference"
            raise NotChecked(
                f"the {side} runs in another process, and cannot be sent there: {error}\n"
                "make that object a global of a module, or create it inside the function"
            ) from error

    return pack
