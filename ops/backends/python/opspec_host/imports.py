"""Slow imports that a worker inherits, and the proof that its plug-in would have made the same.

A server imports a library and hides it. The plug-in, which each worker imports anew, is handed
that library when it asks for it, if it has by then set just the variables that the server had.
Otherwise the worker gives up, and names the steps that its successor should inherit.
"""

import ctypes
import importlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

LIBRARIES = frozenset({"cloudpickle", "jax", "onnx", "onnxruntime", "torch", "triton"})

# What the host would import later, in every worker. The first step of all has no module.
HOST_MODULES = {
    "": (".allocator", ".plugin"),
    "torch": (".torch_arrays", ".measure.torch_tracker", "numpy.random"),
}

# Each new step costs a process, and runs the plug-in once more as far as that import.
MOST_STEPS = 12
CHEAP_SECONDS = 1

Changes = tuple[tuple[str, str | None], ...]  # of environment variables; None unsets one


class Step(NamedTuple):
    """The variables that are set, and the module that is then imported."""

    changes: Changes
    module: str


Steps = tuple[Step, ...]


class Inherited(NamedTuple):
    step: Step
    modules: dict[str, ModuleType]
    # Where older packages hold them. With these in place, `from torch import x` imports nothing.
    attributes: dict[tuple[ModuleType, str], ModuleType]
    own_changes: Changes  # made by the library


def parse_variables(entries: Sequence[bytes]) -> dict[str, str]:
    pairs = (os.fsdecode(entry).partition("=") for entry in entries)
    return {name: value for name, _, value in pairs if name}


def variables() -> dict[str, str]:
    """os.environ misses what compiled code and os.putenv set."""
    table = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.pythonapi, "environ")
    return parse_variables(list(itertools.takewhile(bool, (table[i] for i in itertools.count()))))


def changes_between(old: Mapping[str, str], new: Mapping[str, str]) -> Changes:
    return tuple(
        (name, new.get(name)) for name in sorted({n for n, _ in old.items() ^ new.items()})
    )


def apply(changes: Changes) -> None:
    for name, value in changes:
        if value is None:
            os.environ.pop(name, None)
            os.unsetenv(name)
        else:
            os.environ[name] = value


def _top(name: str) -> str:
    return name.partition(".")[0]


def _hide(inherited: Inherited) -> None:
    for name in inherited.modules:
        sys.modules.pop(name, None)
    for package, child in inherited.attributes:
        vars(package).pop(child, None)


def _reveal(inherited: Inherited) -> None:
    sys.modules.update(inherited.modules)
    for (package, child), module in inherited.attributes.items():
        setattr(package, child, module)
    apply(inherited.own_changes)


def _attributes(modules: dict[str, ModuleType]) -> dict[tuple[ModuleType, str], ModuleType]:
    found = {}
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        package = None if parent in modules else sys.modules.get(parent)
        if package and vars(package).get(child) is module:
            found[package, child] = module
    return found


class Inheritance:
    """What the servers above a process have imported."""

    def __init__(self) -> None:
        self.steps: list[Inherited] = []
        self.packages: set[str] = set()  # all that those steps loaded, hidden or not

    def add(self, step: Step) -> None:
        if not step.module:
            apply(step.changes)
            self.import_for_host(step)
            return
        plain = variables()
        for earlier in self.steps:
            apply(earlier.step.changes)
            _reveal(earlier)
        apply(step.changes)
        before, known = variables(), set(sys.modules)
        importlib.import_module(step.module)
        self.import_for_host(step)
        after, added = variables(), [name for name in sys.modules if name not in known]
        self.packages |= set(map(_top, added)) - set(map(_top, known))
        modules = {name: sys.modules[name] for name in added if _top(name) in LIBRARIES}
        own_changes = changes_between(before, after)
        self.steps.append(Inherited(step, modules, _attributes(modules), own_changes))
        for inherited in self.steps:
            _hide(inherited)
        apply(changes_between(after, plain))

    def reseed(self) -> None:
        """For a new worker: these generators take a seed from the system as they are imported."""
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        for inherited in self.steps:
            if "torch" in inherited.modules:
                inherited.modules["torch"].default_generator.seed()

    def import_for_host(self, step: Step) -> None:
        for name in HOST_MODULES.get(step.module, ()):
            importlib.import_module(name, __package__)


class _Loader:
    """Waits until a module is really imported, since programs also ask merely if one exists."""

    def __init__(self, watch: "Watch", real: Any) -> None:
        self.watch, self.real = watch, real

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        self.inherited = self.watch.claim(spec.name)
        if self.inherited:
            return None
        spec.loader = self.real
        return self.real.create_module(spec)  # type: ignore[no-any-return]

    def exec_module(self, module: ModuleType) -> None:
        if self.inherited:
            _reveal(self.inherited)  # an import gives what it then finds in sys.modules
        else:
            self.real.exec_module(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


class Watch:
    """Follows a worker's plug-in as it loads. `give_up` gets None if nothing may be inherited."""

    def __init__(
        self,
        inheritance: Inheritance,
        barred: Collection[Step] | None,
        is_guess: bool,
        give_up: Callable[[Steps | None], NoReturn],
    ) -> None:
        self.unclaimed, self.packages = list(inheritance.steps), inheritance.packages
        self.barred = barred or ()  # steps that no server could take next
        self.is_on = barred is not None
        self.is_guess, self.give_up = is_guess, give_up
        self.claimed: Steps = ()
        self.variables, self.path = variables(), set(sys.path)

    @contextmanager
    def loading(self) -> Iterator[None]:
        open_library = vars(ctypes)["_dlopen"]

        def stop_and_open(*arguments: object) -> object:
            self.stop()  # it may be meant to take the place of one that a later import needs
            return open_library(*arguments)

        vars(ctypes)["_dlopen"] = stop_and_open
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            self.stop()
            vars(ctypes)["_dlopen"] = open_library
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not self.is_on or _top(name) not in LIBRARIES:
            return None
        specs = (each.find_spec(name, path, target) for each in sys.meta_path if each is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            spec.loader = _Loader(self, spec.loader)  # type: ignore[assignment]
        return spec

    def claim(self, name: str) -> Inherited | None:
        """None if the worker is to import it itself."""
        if not self.is_on:
            return None
        now = variables()
        step = Step(changes_between(self.variables, now), name)
        if self.unclaimed:
            inherited = self.unclaimed[0]
            if inherited.step != step or not inherited.modules.keys().isdisjoint(sys.modules):
                self.correct(step)
            self.claimed += (self.unclaimed.pop(0).step,)
            self.variables = now | {n: v for n, v in inherited.own_changes if v is not None}
            return inherited
        is_cheap = "." not in name or time.process_time() < CHEAP_SECONDS
        is_possible = step not in self.barred and not self.is_shadowed({_top(name)})
        if is_possible and is_cheap and len(self.claimed) < MOST_STEPS:
            self.give_up((*self.claimed, step))
        self.stop()
        return None

    def stop(self) -> None:
        if self.is_on and self.unclaimed:
            self.correct()
        if self.is_on and self.claimed and self.is_shadowed(self.packages):
            self.give_up(None)
        self.is_on = False

    def correct(self, *next_step: Step) -> NoReturn:
        """A plug-in that departs from its own steps, as with a new folder's name in a variable,
        would do so for ever."""
        self.give_up((*self.claimed, *next_step) if self.is_guess else None)

    def is_shadowed(self, packages: Collection[str]) -> bool:
        """Whether a folder that is on the plug-in's path, and on no server's, has one of them."""
        for folder in set(sys.path) - self.path:
            folder = os.path.abspath(folder)
            for entry in os.listdir(folder) if os.access(folder + "/.", os.R_OK) else ():
                if _top(entry) in packages and (
                    entry.endswith((".py", ".so"))
                    or os.path.exists(f"{folder}/{entry}/__init__.py")
                ):
                    return True
        return False
