"""Follows a baseline through PyTorch's dispatcher, below autograd."""

import contextlib
import functools
import math
import sys
import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode

from ..torch_arrays import TorchArrays
from . import torch_composites, torch_rules, torch_sums  # noqa: F401 (they fill the table of rules)
from .bounds import Bound, names
from .noise import ROUNDOFFS, Noise
from .torch_attention import attention
from .torch_shadows import NAMES, Shadows, as_numpy, is_float, widened
from .torch_step import Operator, Step, default_f64, each, operator_of, widen_dtype
from .tracker import Namespaces, Tracker, is_library, replacing

_SCATTERS = set(torch_rules.SCATTERS.split())

# Their weights may be wider than their first operand, whose type their first result has.
_NORMS = {"native_layer_norm", "native_group_norm", "native_batch_norm"}

# Their gradients have no rules, so autograd derives them from PyTorch's definitions of these.
_RESAMPLERS = names(
    "upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d grid_sampler_2d"
)


def _promoted(operands: list[Any]) -> torch.dtype:
    """The real type of a step. A tensor with no axes counts only if no other is a float."""
    dtypes = {x.dtype for x in operands if x.ndim} or {x.dtype for x in operands}
    if len(dtypes) > 1:
        dtypes = {dtype for dtype in dtypes if dtype.itemsize > 1} or {torch.float32}
    widest: torch.dtype = functools.reduce(torch.promote_types, dtypes)
    return widest.to_real()


def _like(dtype: torch.dtype, wide: Any) -> torch.dtype:
    if wide.is_complex():
        return torch.complex128 if NAMES[dtype] == "f64" else torch.complex64
    return dtype.to_real() if dtype.is_complex else dtype


def _listed(tensor: Any) -> Any:
    return [_listed(row) for row in tensor] if tensor.ndim else tensor.item()


def _rms_norm(x: Any, shape: Any, weight: Any = None, eps: float | None = None) -> Any:
    """Most models round to the input's type before the weight, which PyTorch's own steps do not."""
    y = operator_of(torch.ops.aten.rms_norm.default).inline((x, shape, None, eps), {})
    return y if weight is None else (y * weight).to(x.dtype)


class TorchTracker(Tracker):
    def __init__(self, noise: Noise) -> None:
        super().__init__(noise)
        self.shadows = Shadows(self)

    def track(self, array: Any, dtype: str) -> Any:
        if not is_float(array):
            return array.to("cpu", copy=True)
        wide = array.to("cpu", widened(array.dtype), copy=True)
        return self.shadows.adopt(wide, TorchArrays().dtype(dtype))

    def values(self, result: Any, dtype: str) -> Any:
        if not is_float(result):
            return result
        wide = self.shadows.wide(result.detach())
        return wide if NAMES[result.dtype] == dtype else self.read(wide, NAMES[result.dtype])

    @contextlib.contextmanager
    def following(self, namespaces: Namespaces) -> Iterator[None]:
        exits = ("numpy", "__array__", "data_ptr", "__dlpack__", "tolist")
        with contextlib.ExitStack() as stack:
            stack.callback(self.shadows.release)
            stack.enter_context(replacing(torch.Tensor, {n: self.guard(n) for n in exits}))
            stack.enter_context(replacing(threading.Thread, {"start": self.refuse_thread}))
            stack.enter_context(_whole_kernels_off())
            # torch.library.Library would cost as much as a small baseline does.
            library = torch._C._dispatch_library("IMPL", "aten", "")
            stack.callback(library.reset)
            for name, function in self.definitions().items():
                library.impl(name, "AutogradCPU", function)
            torch.default_generator.manual_seed(0)
            with _Steps(self):
                yield

    def definitions(self) -> dict[str, Any]:
        """Of the operators that are taken apart before autograd sees them."""
        resamplers = _RESAMPLERS if self.noise.is_backward else ()
        return {"scaled_dot_product_attention": self.attend, "rms_norm": _rms_norm} | {
            name: decomposition_table[getattr(torch.ops.aten, name).default] for name in resamplers
        }

    def guard(self, name: str) -> Any:
        """For a method that hands a tensor's memory to other code."""
        method = getattr(torch.Tensor, name)

        def guarded(tensor: Any, *args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            if not is_float(tensor) or (name != "__array__" and is_library(caller)):
                return method(tensor, *args, **kwargs)
            if name == "tolist":
                return _listed(tensor)
            raise self.refuse(f"leaves PyTorch by Tensor.{name}", names_caller=True)

        return guarded

    def refuse_thread(self) -> None:
        """A dispatch mode holds in one thread alone."""
        raise self.refuse("starts a thread")

    def attend(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 4 and args[4]:
            raise self.refuse("calls scaled_dot_product_attention with dropout")
        return attention(*args, **kwargs)

    def read(self, wide: Any, dtype: str) -> Any:
        if self.noise.stored_type(dtype) != dtype:
            return wide
        values = as_numpy(wide)
        stored = self.noise.stored(values, dtype)
        return wide if stored is values else torch.from_numpy(stored)

    def converted(self, source: Any, dtype: torch.dtype) -> Any:
        """The values that a tensor of that type gets from `source`, in new memory."""
        own = NAMES.get(source.dtype, "")
        wide = self.shadows.wide(source) if own else source
        wide = wide if own == NAMES.get(dtype) else self.read(wide, own or "i")
        if dtype not in NAMES:
            return wide.to(dtype, copy=True)
        wide = wide.to(widened(dtype), copy=True)
        if own != NAMES[dtype] and source.dtype != torch.bool:
            self.noise.convert(as_numpy(wide), own, NAMES[dtype])
        return wide

    def dispatch(self, op: Operator, args: Any, kwargs: dict[str, Any]) -> Any:
        if op.name == "lift_fresh" and is_float(args[0]):
            return self.literal(args[0])
        if op.is_view:
            return op.func(*args, **kwargs)
        operands: list[Any] = []
        each(operands.append, args)
        each(operands.append, [kwargs[name] for name in kwargs if name not in op.outs])
        if op.name in ("copy", "_to_copy") and (operands or kwargs.get("dtype") in NAMES):
            return self.copy(op, args, kwargs)
        if op.name == "_local_scalar_dense" and operands:
            wide = self.shadows.wide(args[0])
            return self.numbers_of(as_numpy(wide), NAMES[args[0].dtype]).item()
        if op.is_random:
            return self.draw(op, args, kwargs)
        if operands:
            given = kwargs.get("dtype")
            return self.step(op, args, kwargs, given if given in NAMES else _promoted(operands))
        floats = [kwargs[name] for name in op.outs if is_float(kwargs[name])]
        if op.name == "_efficientzerotensor":  # it would have no storage
            return torch.zeros(*args, **kwargs)
        if not floats:
            result = op.func(*args, **kwargs)
            for target in self.targets(op, args, kwargs):
                self.shadows.forget(target)
            each(floats.append, result)
            if not floats or floats[0].is_meta:
                return result
        with default_f64():
            return self.step(op, args, kwargs, floats[0].dtype)

    def targets(self, op: Operator, args: Any, kwargs: dict[str, Any]) -> list[Any]:
        targets = [kwargs[n] if n in kwargs else args[op.places[n]] for n in op.written]
        if not all(isinstance(target, torch.Tensor) for target in targets):
            raise self.refuse(f"calls {op.title}")
        return targets

    def literal(self, tensor: Any) -> Any:
        """torch.tensor() has rounded its numbers already, which a kernel need not have done."""
        wide, dtype = tensor.to(widened(tensor.dtype), copy=True), NAMES[tensor.dtype]
        units = ROUNDOFFS.get(dtype, 2.0**-24) * 2**24
        self.noise.add(as_numpy(wide), dtype, Bound(units, keeps_whole=True))
        return self.shadows.adopt(wide, tensor.dtype)

    def copy(self, op: Operator, args: Any, kwargs: dict[str, Any]) -> Any:
        if op.name == "copy":
            target = args[0] if op.written else self.copy(_TO_COPY, args[:1], {})
            values = self.converted(args[1], target.dtype)
            if not is_float(target):
                return target.copy_(values)
            self.shadows.write(target, values)
            return target
        if str(kwargs.get("device") or "cpu") != "cpu":
            raise self.refuse(f"moves a tensor to {kwargs['device']}")
        dtype = kwargs.get("dtype") or args[0].dtype
        values = self.converted(args[0], dtype)
        if kwargs.get("memory_format") not in (None, torch.preserve_format):
            values = values.contiguous(memory_format=kwargs["memory_format"])
        return self.shadows.adopt(values, dtype) if dtype in NAMES else values

    def draw(self, op: Operator, args: Any, kwargs: dict[str, Any]) -> Any:
        """Random numbers, as a module starts with, are drawn in their own type."""
        if op.name in ("native_dropout", "bernoulli", "multinomial", "rrelu_with_noise"):
            raise self.refuse(f"draws at random with {op.title}")
        result = op.func(*args, **kwargs)
        if not is_float(result):
            return result
        if op.written:
            self.shadows.forget(result)
            return result
        return self.shadows.adopt(result.to(widened(result.dtype), copy=True), result.dtype)

    def step(self, op: Operator, args: Any, kwargs: dict[str, Any], dtype: torch.dtype) -> Any:
        if not op.rule or not op.pure:
            raise self.refuse(f"calls {op.title}")
        name, targets = NAMES[dtype], self.targets(op, args, kwargs) if op.written else []
        step = Step(self, op, args, {}, name)
        step.unread = [widen_dtype(value) for value in each(self.shadows.wide, args)]
        for key in kwargs.keys() - op.outs:
            step.kwargs[key] = widen_dtype(each(self.shadows.wide, kwargs[key]))
        step.args = step.unread
        if self.noise.run:
            pairs = enumerate(zip(args, step.unread, strict=True))
            step.args = [self.operand(step, place, *pair) for place, pair in pairs]
            if self.noise.fuses(op.name, *args[:2]):
                step.args[1] = step.unread[1]

        is_scatter = op.name in _SCATTERS and not torch_sums.accumulates(step)
        if is_scatter and targets and not op.outs:
            op.func(*step.unread, **step.kwargs)
            self.shadows.repeat(args[0], lambda: op.func(*args, **kwargs))
            return args[0]
        result = step.evaluate()
        if "empty" in op.name:
            each(lambda wide: wide.fill_(math.nan), result)
        if self.noise.declared and op.rule.reads and not is_scatter:
            each(lambda wide: self.noise.finish(as_numpy(wide), name), result)
        if targets:
            return self.write(targets, result, name)
        results = each(lambda wide: self.shadows.adopt(wide, _like(dtype, wide)), result)
        if op.name in _NORMS and args[0].dtype != dtype:
            return (self.shadows.adopt(result[0], args[0].dtype), *results[1:])
        return results

    def operand(self, step: Step, place: int, value: Any, wide: Any) -> Any:
        """An argument as a kernel may have it."""
        assert step.op.rule
        reads, has_numbers = step.op.rule.reads, step.op.rule.has_numbers
        if isinstance(value, list | tuple):
            return [self.operand(step, -1, *pair) for pair in zip(value, wide, strict=True)]
        if is_float(value):
            own = NAMES[value.dtype]
            if own == step.dtype and not reads:
                return wide
            return self.read(wide, own if own in ROUNDOFFS or not reads else step.dtype)
        gives_floats = step.kwargs.get("dtype") in (None, *NAMES)
        if not has_numbers or place not in step.op.numbers or not gives_floats:
            return wide
        if type(value) in (int, float):
            return self.noise.constant(value, step.dtype)
        is_integer = isinstance(value, torch.Tensor) and value.dtype != torch.bool
        if is_integer and reads and step.dtype in ROUNDOFFS:
            return self.read(value.to(torch.float64), step.dtype)
        return wide

    def write(self, targets: list[Any], result: Any, dtype: str) -> Any:
        parts = result if isinstance(result, tuple) else (result,)
        for target, values in zip(targets, parts, strict=True):
            if target.shape != values.shape and not target.numel():
                target.resize_(values.shape)
            if is_float(values) and NAMES.get(target.dtype) != dtype:
                values = self.read(values, dtype)
            if is_float(target):
                self.shadows.write(target, values)
            else:
                target.copy_(values)
        return tuple(targets) if isinstance(result, tuple) else targets[0]


_TO_COPY = operator_of(torch.ops.aten._to_copy.default)


@contextlib.contextmanager
def _whole_kernels_off() -> Iterator[None]:
    """Recurrent and transformer layers then run as their steps."""
    before = torch._C._get_mkldnn_enabled(), torch.backends.mha.get_fastpath_enabled()
    torch._C._set_mkldnn_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch._C._set_mkldnn_enabled(before[0])
        torch.backends.mha.set_fastpath_enabled(before[1])


class _Steps(TorchDispatchMode):
    def __init__(self, tracker: TorchTracker) -> None:
        super().__init__()
        self.tracker = tracker

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        op = operator_of(func)
        if not op.is_implicit:
            return self.tracker.dispatch(op, args, kwargs or {})
        with self:  # in inference mode, where autograd has not taken it apart
            if op.name == "scaled_dot_product_attention":
                return self.tracker.attend(*args, **kwargs or {})
            if op.name == "rms_norm":
                return _rms_norm(*args, **kwargs or {})
            return op.inline(args, kwargs or {})
