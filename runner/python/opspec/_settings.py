"""What a test has changed in modules since their import, which a worker makes anew.

Without it, `mine.set_backend("triton")` would have the default kernel checked in that one's place.
This module is pickled by value, so that both processes describe a module in the same way.
"""

import contextlib
import dis
import enum
import functools
import importlib
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

Path = tuple[str, ...]  # attributes or keys, from a module
# ("value", x), ("function", x), ("wrappers", names), or "name" or "object" with (module, name)
Form = tuple[str, Any]
Settings = dict[str, dict[Path, Form]]  # by module
Call = tuple[str, str, list[str], Any]  # a module, a setter in it, its keys, and a Form

_HOLDERS = (dict, SimpleNamespace)
_DEPTH = 3
_MOST_WRAPPERS = 4
_MOST_ITEMS = 100  # a longer container holds data, not settings

# In torch._C: a getter, its setter, and the first arguments of both.
_TORCH_SWITCHES = [
    ("get_default_dtype", "_set_default_dtype"),
    ("is_grad_enabled", "_set_grad_enabled"),
    *(
        (f"_get_{name}", f"_set_{name}")
        for name in ("float32_matmul_precision", "deterministic_algorithms", "mkldnn_enabled")
    ),
    *(
        (f"_get_cudnn_{name}", f"_set_cudnn_{name}")
        for name in ("allow_tf32", "enabled", "benchmark", "deterministic")
    ),
    *(
        (f"_get_{name}_sdp_enabled", f"_set_sdp_use_{name}")
        for name in ("flash", "mem_efficient", "math", "cudnn")
    ),
    *(
        ("_get_fp32_precision_getter", "_set_fp32_precision_setter", library, operator)
        for library in ("cuda", "mkldnn")
        for operator in ("matmul", "conv", "rnn")
    ),
]
_JAX_SWITCHES = ("jax_enable_x64", "jax_default_matmul_precision")


def library_calls() -> Iterator[Call]:
    torch, jax = sys.modules.get("torch._C"), sys.modules.get("jax")
    for get, put, *keys in _TORCH_SWITCHES if torch else ():
        # TF32 has two sets of switches. Old releases lack one, and using it disables the other.
        with contextlib.suppress(AttributeError, RuntimeError):
            yield "torch._C", put, keys, _form(getattr(torch, get)(*keys), "")
    for name in _JAX_SWITCHES if jax else ():
        yield "jax", "config.update", [name], _form(_find("jax", f"config.{name}"), "")


def _find(module: str, name: str) -> Any:
    parts = name.split(".") if name else []
    return functools.reduce(getattr, parts, importlib.import_module(module))


def _is_plain(value: Any) -> bool:
    if type(value) is int:
        return not 2**44 <= value < 2**48  # there it may be an address
    if type(value) in (tuple, list, set, frozenset):
        return len(value) <= _MOST_ITEMS and all(
            type(x) is not list and _is_plain(x) for x in value
        )
    return value is None or type(value) in (bool, float, str)


def _name(value: Any) -> tuple[str, str]:
    return value.__module__ or "", value.__qualname__


def _label(value: Any, depth: int = _DEPTH) -> str:
    """Tells apart the lambdas, closures and partials that share a name, in both processes alike."""
    if isinstance(value, functools.partial):
        name, parts = "a partial", [value.func, *value.args, *value.keywords.values()]
    elif type(value) is FunctionType and "<" in value.__qualname__:
        code, name = value.__code__, value.__qualname__
        # What it writes itself, such as a count of calls, is no setting.
        written = {s.argval for s in dis.get_instructions(code) if s.opname == "STORE_DEREF"}
        parts = list(value.__defaults__ or ())
        for variable, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it is empty
                parts += [] if variable in written else [cell.cell_contents]
        if code.co_name == "<lambda>":
            parts += [zlib.crc32(code.co_code), *code.co_names, *code.co_consts]
    elif isinstance(value, list | set | frozenset):  # which may be a cache
        return "..."
    else:
        form = _form(value, "")
        return repr(form[1]) if form else "..."
    return f"{name}({', '.join(_label(part, depth - 1) for part in parts if depth)})"


def _form(value: Any, caller: str) -> Form | None:
    kind = type(value)
    if _is_plain(value):
        return "value", value
    function = value
    for _ in range(_MOST_WRAPPERS):  # as a Triton kernel or a cache has
        if callable(function) and not issubclass(type(function), type | FunctionType):
            function = _members(function).get("fn", _members(function).get("__wrapped__"))
    if type(function) is FunctionType:
        is_tests = function.__globals__.get("__name__") == caller
        return ("function", value) if is_tests else ("name", _name(function))
    if issubclass(kind, enum.Enum):
        return "name", (kind.__module__, f"{kind.__qualname__}.{value.name}")
    if kind is ModuleType:
        return "name", (value.__name__, "")
    if issubclass(kind, type | BuiltinFunctionType):
        return "name", _name(value)
    if (kind.__module__, kind.__name__) == ("torch", "dtype"):
        return "name", ("torch", str(value).removeprefix("torch."))
    return ("name", ("", f"a {kind.__name__}")) if callable(value) else None


def _wrappers(value: Any) -> list[str]:
    """Those around a function, which have taken its name."""
    names: list[str] = []
    while "__wrapped__" in _members(value) and len(names) < _MOST_WRAPPERS:
        names.append(
            value.__code__.co_name if type(value) is FunctionType else type(value).__name__
        )
        value = value.__wrapped__
    return names


def _is_of(package: str, value: Any) -> bool:
    return str(type(value).__module__).partition(".")[0] == package


def _setting(value: Any, package: str, caller: str) -> Form | None:
    """Its form, with enough to notice a change that cannot be made again."""
    form = _form(value, caller)
    if not form:
        is_own = _is_of(package, value) or type(value).__module__ == caller
        return ("object", ("", f"a {type(value).__qualname__}")) if is_own else None
    has_no_name = type(value) is functools.partial or (
        type(value) is FunctionType and "<" in value.__qualname__
    )
    return ("name", ("", _label(value))) if form[0] == "name" and has_no_name else form


def _value(form: Form) -> Any:
    return _find(*form[1]) if form[0] in ("name", "object") else form[1]


def _members(value: Any) -> Mapping[Any, Any]:
    members = value if type(value) is dict else getattr(value, "__dict__", {})
    return members if isinstance(members, Mapping) else {}


def _forms(owner: Any, module: str, caller: str, path: Path = ()) -> Iterator[tuple[Path, Form]]:
    """Also of what lies in the module's dicts, and in its own classes and their objects."""
    package = module.partition(".")[0]
    for name, value in list(_members(owner).items()):
        if type(name) is not str or name.startswith("__"):
            continue
        form, kind = _setting(value, package, caller), type(value)
        is_at_home = form == ("name", (module, ".".join((*path, name))))
        if form and not is_at_home:
            yield (*path, name), form
        elif is_at_home and _wrappers(value):
            yield (*path, name), ("wrappers", _wrappers(value))
        is_own = _is_of(package, value)
        is_holder = is_at_home if issubclass(kind, type) else is_own or kind in _HOLDERS
        has_members = is_holder and not issubclass(kind, enum.Enum | enum.EnumMeta | ModuleType)
        if has_members and len(path) + 1 < _DEPTH and len(_members(value)) <= _MOST_ITEMS:
            yield from _forms(value, module, caller, (*path, name))


def describe(modules: Mapping[str, ModuleType], caller: str) -> Settings:
    return {name: dict(_forms(module, name, caller)) for name, module in modules.items()}


def _stores(module: ModuleType, name: str) -> list[tuple[bool, Any]]:
    """For each assignment to a global in a function: whether that reads it too, and its operand."""
    stores = []
    for function in vars(module).values():
        if type(function) is FunctionType and function.__globals__ is vars(module):
            steps = list(dis.get_instructions(function))
            is_read = any((step.opname, step.argval) == ("LOAD_GLOBAL", name) for step in steps)
            stores += [
                (is_read, before.argval)
                for before, step in zip(steps, steps[1:], strict=False)
                if (step.opname, step.argval) == ("STORE_GLOBAL", name)
            ]
    return stores


def _is_latch(module: ModuleType, name: str) -> bool:
    """As in `if not loaded: load(); loaded = True`, which a worker must go through for itself."""
    return [is_read and value is True for is_read, value in _stores(module, name)] == [True]


def _is_cache(module: ModuleType, path: Path, owner: Any, fresh: Any) -> bool:
    """Whether the worker makes it on first use, as in `if plan is None: plan = ...`."""
    if fresh is not None:
        return fresh is ...
    if len(path) > 1:
        return type(owner) not in _HOLDERS
    reads = [is_read for is_read, value in _stores(module, path[0]) if value is not None]
    return bool(reads) and all(reads)


def _assign(module: ModuleType, path: Path, form: Form) -> None:
    owner: Any = module
    for name in path[:-1]:
        owner = _members(owner).get(name)
    fresh = _members(owner).get(path[-1], ...)
    package = module.__name__.partition(".")[0]
    if owner is None or _setting(fresh, package, "") == form:
        return
    place = ".".join((module.__name__, *path))
    if form[0] == "wrappers":
        if fresh is not ... and _wrappers(fresh) != form[1]:
            raise ValueError(f"{place} has been set to a wrapper, which no import gives")
        return
    if form[0] == "object" and fresh is not None and not _is_of(package, fresh):
        return
    if form[1] is True and len(path) == 1 and _is_latch(module, path[0]):
        return
    try:
        value = _value(form)
    except (AttributeError, ImportError, ValueError):
        if _is_cache(module, path, owner, fresh):
            return
        raise ValueError(f"{place} has been set to {form[1][1]}, which no import gives") from None
    if type(owner) is dict:
        owner[path[-1]] = value
    elif isinstance(owner, type):
        setattr(owner, path[-1], value)
    else:
        vars(owner)[path[-1]] = value


def restorer(settings: Settings, calls: list[Call]) -> Callable[[], None]:
    """What a worker calls before each run, since a function may import a module as it goes."""

    def restore() -> None:
        for call in [call for call in calls if call[0] in sys.modules]:
            calls.remove(call)
            _find(*call[:2])(*call[2], _value(call[3]))
        for name in [name for name in settings if name in sys.modules]:
            for path, form in settings.pop(name).items():
                _assign(sys.modules[name], path, form)

    return restore
