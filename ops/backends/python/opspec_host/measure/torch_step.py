"""One call of a PyTorch operator on tensors in f64, and the table of the rules that add errors."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode

from .bounds import Bound, names
from .torch_shadows import NAMES, as_numpy, is_float, widened
from .tracker import Tracker

_IMPLICIT = torch._C.DispatchKey.CompositeImplicitAutograd

# Their schemas do not say that they only look at a tensor anew.
_VIEWS = {"_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "is_same_size", "is_set_to"}

# On every device, PyTorch keeps some of the steps inside these in the narrow type.
_STORE_INSIDE = names(
    """logsumexp mse_loss smooth_l1_loss huber_loss soft_margin_loss binary_cross_entropy
    binary_cross_entropy_with_logits"""
)


class Rule(NamedTuple):
    compute: Callable[["Step"], Any]  # in a run with errors
    reads: bool = True  # else it only moves or picks values, which rounds none of them
    has_numbers: bool = False  # its Python numbers are operands, which a kernel rounds
    is_composite: bool = False  # `compute` calls other operators, which add their own errors


RULES: dict[str, Rule] = {}


def rule(names: str, **traits: bool) -> Callable[[Callable[["Step"], Any]], Any]:
    def register(compute: Callable[["Step"], Any]) -> Any:
        RULES.update(dict.fromkeys(names.split(), Rule(compute, **traits)))
        return compute

    return register


def _overload(packet: Any, arguments: list[str]) -> Any:
    """The one with these arguments that writes to none."""
    for name in packet.overloads() if packet else ():
        schema = getattr(packet, name)._schema
        if not schema.is_mutable and [f"{a.type} {a.name}" for a in schema.arguments] == arguments:
            return getattr(packet, name)
    return None


class Operator:
    """What the schema of an overload says."""

    def __init__(self, func: Any) -> None:
        self.func, self.title = func, f"torch.ops.{func.overloadpacket}"
        arguments = func._schema.arguments
        self.places = {argument.name: place for place, argument in enumerate(arguments)}
        self.defaults = {argument.name: argument.default_value for argument in arguments}
        self.numbers = {
            place
            for place, argument in enumerate(arguments)
            if str(argument.type) in ("Tensor", "number", "Optional[number]")
        }
        self.written = [a.name for a in arguments if a.alias_info and a.alias_info.is_write]
        self.outs = [argument.name for argument in arguments if argument.is_out]
        self.name = func.overloadpacket.__name__
        self.pure = func  # the overload that returns what this one writes
        if self.written:
            is_dunder = self.name.startswith("__i")
            self.name = "__" + self.name[3:] if is_dunder else self.name.removesuffix("_")
            packet = getattr(torch.ops.aten, self.name, None)
            inputs = [f"{a.type} {a.name}" for a in arguments if not a.is_out]
            self.pure = _overload(packet, inputs) or packet
        is_aten = func.namespace == "aten"
        self.is_implicit = torch._C._dispatch_has_kernel(func.name()) and (
            func.has_kernel_for_dispatch_key(_IMPLICIT)
            and not func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CPU)
        )
        self.is_view = func.is_view or torch.Tag.inplace_view in func.tags or self.name in _VIEWS
        self.is_random = torch.Tag.nondeterministic_seeded in func.tags
        self.rule = RULES.get(self.name) if is_aten else None
        if is_aten and not self.rule and self.pure in decomposition_table:
            self.rule = Rule(_decompose, is_composite=True)

    def inline(self, args: Any, kwargs: dict[str, Any]) -> Any:
        """Calls the operators that an implicit one is made of."""
        return self.func._op_dk(_IMPLICIT, *args, **kwargs)


operator_of = functools.cache(Operator)


def _decompose(step: "Step") -> Any:
    """By PyTorch's own definition."""
    return decomposition_table[step.op.pure](*step.args, **step.kwargs)


def array(value: Any) -> Any:
    return as_numpy(value) if isinstance(value, torch.Tensor) else value


def each(function: Callable[[Any], Any], values: Any) -> Any:
    """Applies it to the float tensors among arguments or results."""
    if isinstance(values, list | tuple):
        return (list if isinstance(values, list) else tuple)(each(function, x) for x in values)
    if isinstance(values, dict):
        return {name: each(function, value) for name, value in values.items()}
    return function(values) if is_float(values) else values


class Step:
    """`args` have the errors of storing if the rule reads them, and `unread` never do."""

    __slots__ = ("args", "dtype", "kwargs", "noise", "op", "tracker", "unread", "within")

    def __init__(
        self, tracker: Tracker, op: Operator, args: Any, kwargs: dict[str, Any], dtype: str
    ) -> None:
        self.tracker, self.noise, self.op, self.dtype = tracker, tracker.noise, op, dtype
        self.args = self.unread = args
        self.kwargs = kwargs
        self.within: tuple[Operator, ...] = ()  # the composite steps that it is a part of

    def __getitem__(self, name: str) -> Any:
        place = self.op.places.get(name, len(self.args))
        if place < len(self.args):
            return self.args[place]
        return self.kwargs.get(name, self.op.defaults.get(name))

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """The plain operator, with these in place of its first and of its named arguments."""
        return self.op.pure(*args, *self.args[len(args) :], **self.kwargs | kwargs)

    def add(self, result: Any, bound: Bound, *operands: Any) -> Any:
        if is_float(result):
            arrays = map(array, operands) if bound.size else ()
            self.noise.add(as_numpy(result), self.dtype, bound, *arrays)
        return result

    def refuse(self) -> Exception:
        return self.tracker.refuse(f"calls {(*self.within, self.op)[0].title}")

    def evaluate(self) -> Any:
        found = self.op.rule
        if not found or self.op in self.within:
            raise self.refuse()
        if not self.noise.run or (is_float(self.args and self.args[0]) and self.is_empty()):
            return self.run()
        if not found.is_composite:
            return found.compute(self)
        with _Parts(self), default_f64():
            results = found.compute(self)
        taken: set[int] = set()
        each(lambda x: taken.add(x.untyped_storage().data_ptr()), (self.args, self.unread))

        def own(result: Any) -> Any:
            """It must not share memory with an operand, or with another result."""
            if torch.Tag.pointwise not in self.op.func.tags:
                result = result.contiguous(memory_format=self.format_of(result))
            address = result.untyped_storage().data_ptr()
            result = result.clone() if address in taken else result
            taken.add(address)
            return result

        return each(own, results)

    def format_of(self, result: Any) -> torch.memory_format:
        """A later view may count on a step that works by channel to keep the channels last."""
        x, form = self.args[0], {4: torch.channels_last, 5: torch.channels_last_3d}.get(result.ndim)
        is_by_channel = any(word in self.op.name for word in ("group", "batch", "upsample"))
        if form and is_by_channel and not x.is_contiguous() and x.is_contiguous(memory_format=form):
            return form
        return torch.contiguous_format

    def is_empty(self) -> bool:
        return bool(self.op.rule and self.op.rule.is_composite and not self.args[0].numel())


@contextlib.contextmanager
def default_f64() -> Iterator[None]:
    """For steps that make floats from integers."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def widen_dtype(value: Any) -> Any:
    return widened(value) if isinstance(value, torch.dtype) and value in NAMES else value


class _Parts(TorchDispatchMode):
    """Inside a composite step, where every tensor is in f64 and, as a rule, none is stored."""

    def __init__(self, whole: Step) -> None:
        super().__init__()
        self.whole = whole
        self.computed: set[Any] = set()  # the storages of inner results

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        op, whole = operator_of(func), self.whole
        kwargs = {name: widen_dtype(value) for name, value in (kwargs or {}).items()}
        if op.is_implicit or func.namespace == "prims":
            args = [widen_dtype(value) for value in args]
            with self:
                return (
                    op.inline(args, kwargs) if op.is_implicit else func.impl_aten(*args, **kwargs)
                )
        if op.is_view or not any(map(is_float, (*args, *kwargs.values()))):
            return func(*args, **kwargs)
        targets = [kwargs.pop(name) for name in op.outs] or args[: len(op.written)]
        step = Step(whole.tracker, op, args, kwargs, whole.dtype)
        step.within = (*whole.within, whole.op)
        stored = whole.noise.stored_type(whole.dtype)
        stores = stored and step.within[0].name.removesuffix("_backward") in _STORE_INSIDE
        result = self.evaluate_storing(step, stored) if stores else step.evaluate()
        return targets[0].copy_(result) if targets else result

    def evaluate_storing(self, step: Step, stored: str) -> Any:
        """The whole step's operands have been stored already, as has what is picked from them."""
        operands: list[Any] = []
        each(operands.append, step.args)
        unstored = {id(x) for x in operands if x.untyped_storage() in self.computed}

        def read(x: Any) -> Any:
            return torch.from_numpy(step.noise.stored(array(x), stored)) if id(x) in unstored else x

        reads = step.op.rule and step.op.rule.reads
        step.args = each(read, step.args) if reads else step.args
        result = step.evaluate()
        if reads or unstored:
            each(lambda x: self.computed.add(x.untyped_storage()), result)
        return result
