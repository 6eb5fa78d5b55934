"""The tensors among a check's arguments, and how a spec describes each."""

import dataclasses
import inspect
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from opspec._errors import NotChecked
from opspec._plugin import MARK, _is_jax, _map

_DTYPES = {
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3fn",
    "float8_e5m2": "f8e5m2",
    "float8_e8m0fnu": "f8e8m0",
    "float4_e2m1fn": "f4e2m1",
    "bool": "bool",
    "complex64": "c64",
    "complex128": "c128",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (4, 8, 16, 32, 64)},
}

# What a module keeps in other buffers, such as a mask or a table of angles, has structure.
_STATISTICS = {"running_mean": "true", "running_var": "positive"}

_ALIGNMENT = 64

# A module, its table of parameters or buffers, a key in that, and the name of an input.
Slot = tuple[Any, str, str, str]


@dataclasses.dataclass(frozen=True)
class Marked:
    value: Any
    is_fixed: bool = False
    is_scratch: bool = False


def mark(value: Any) -> Marked:
    return value if isinstance(value, Marked) else Marked(value)


def is_torch(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_module(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch.nn"), "Module", ()))


def is_array(value: object) -> bool:
    return is_torch(value) or isinstance(value, np.ndarray) or _is_jax(value)


def dtype_of(array: Any, name: str) -> str:
    dtype = _DTYPES.get(str(array.dtype).removeprefix("torch."))
    if not dtype:
        raise NotChecked(f"{name} has the type {array.dtype}, which opspec lacks")
    return dtype


def is_float(dtype: str) -> bool:
    return dtype[0] in "fc" or dtype == "bf16"


def to_numpy(array: Any) -> Any:
    """Its elements in row-major order, as raw bytes of their size."""
    if is_torch(array):
        flat = array.detach().cpu().resolve_conj().resolve_neg().contiguous().reshape(-1)
        raw = flat.as_strided([flat.numel()], [1]).view(sys.modules["torch"].uint8).numpy()
        return raw.view(f"V{array.itemsize}").reshape(array.shape)
    return np.array(array, order="C").view(f"V{array.itemsize}")


@dataclasses.dataclass
class Example:
    name: str
    array: Any
    vary: str  # as a spec writes it, or ""
    is_scratch: bool

    @property
    def requires_grad(self) -> bool:
        return bool(getattr(self.array, "requires_grad", False))

    def copy(self) -> Any:
        if is_torch(self.array):
            return self.array.detach().clone()
        return np.array(self.array, order="K")

    def layout(self) -> dict[str, Any]:
        array = self.array
        if _is_jax(array) or 0 in array.shape:
            return {}
        if is_torch(array):
            strides, address = list(array.stride()), array.data_ptr()
        else:
            strides = [stride // array.itemsize for stride in array.strides]
            # NumPy aligns to 16 bytes only, so more would differ from one run to the next.
            address = array.ctypes.data % 16
        back = sum((size - 1) * max(-s, 0) for size, s in zip(array.shape, strides, strict=True))
        offset = back + (address // array.itemsize - back) % (_ALIGNMENT // array.itemsize)
        return {"layout": {"strides": strides, "offset": offset}} if strides else {}

    def write(self, folder: Path) -> dict[str, Any]:
        """Saves the data, and gives the keys of a tensor in a spec."""
        np.save(folder / f"{self.name}.npy", to_numpy(self.array))
        dtype = dtype_of(self.array, self.name)
        keys = {"shape": list(self.array.shape), "dtype": dtype, "file": f"{self.name}.npy"}
        keys |= {"vary": self.vary} if self.vary and is_float(dtype) else {}
        return keys | self.layout() | ({"scratch": True} if self.is_scratch else {})


def _state_of(module: Any) -> dict[str, tuple[Any, str, str]]:
    """Where each parameter and buffer is kept, by its name."""
    return {
        f"{path}.{key}".lstrip(".").replace("_orig_mod.", ""): (owner, table, key)
        for path, owner in module.named_modules(remove_duplicate=False)
        for table in ("_parameters", "_buffers")
        for key, tensor in getattr(owner, table).items()
        if tensor is not None
    }


def _module_of(function: Any) -> Any:
    owner = getattr(function, "__self__", function)
    return owner if is_module(owner) else None


def _parameter_names(function: Any) -> Iterator[str]:
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return
    yield from (p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)


class Examples:
    """Finds the inputs of a check, the arguments first, and puts marks in their places."""

    def __init__(
        self, kernel: Marked, reference: Marked, args: Any, kwargs: Any, fixes_modules: bool = False
    ) -> None:
        self.kernel, self.reference = kernel.value, reference.value
        self.inputs: dict[str, Example] = {}
        self.attrs: dict[str, float] = {}  # which the runner knows that a kernel may round
        self.names: set[str] = set()
        self.kernel_state: list[Slot] = []
        self.reference_state: list[Slot] = []
        self._by_id: dict[int, Example] = {}
        self._modules: list[tuple[Marked, str]] = []

        leaves: list[Any] = []
        _map(lambda leaf, _: leaves.append(mark(leaf).value), (args, kwargs))
        self.is_torch = any(map(is_torch, leaves)) or _module_of(reference.value) is not None
        cards = [leaf.device for leaf in leaves if is_torch(leaf) and not leaf.is_cpu]
        self.card = cards[0] if cards else None

        known = _parameter_names(reference.value)
        self.arguments = (
            [_map(self._take, arg, next(known, f"arg{i}")) for i, arg in enumerate(args)],
            {key: _map(self._take, arg, key) for key, arg in kwargs.items()},
        )
        for marked, name in self._modules:
            self._share_state(
                marked.value, Marked(marked.value, fixes_modules or marked.is_fixed), name
            )
        module, source = _module_of(kernel.value), _module_of(reference.value)
        if module is not None and source is not None:
            is_fixed = fixes_modules or kernel.is_fixed or reference.is_fixed
            self._share_state(module, Marked(source, is_fixed), "")

    def new_name(self, label: str) -> str:
        """A name of a tensor in a spec. That of a gradient has a `d` in front."""
        name = re.sub("[^A-Za-z0-9]+", "_", label).strip("_")[:80]
        name = name if name[:1].isalpha() else f"t{name}"
        while self.names & {name, f"d{name}", name.removeprefix("d")} or name == "dy":
            name += "_"
        self.names.add(name)
        return name

    def _is_input(self, value: Any) -> bool:
        """A call has one kind of array. Others, such as lengths on the host, are constants."""
        if not self.is_torch:
            return is_array(value)
        torch = sys.modules["torch"]
        is_plain = type(value) in (torch.Tensor, torch.nn.Parameter)
        is_dense = is_plain and value.layout == torch.strided and not value.is_quantized
        return is_dense and value.device == (self.card or torch.device("cpu"))

    def _add(self, array: Any, label: str, vary: str, is_scratch: bool = False) -> str:
        example = self._by_id.get(id(array)) or Example(self.new_name(label), array, vary, False)
        example.vary = example.vary and vary
        example.is_scratch |= is_scratch
        self._by_id[id(array)] = self.inputs[example.name] = example
        return example.name

    def _take(self, leaf: Any, name: str) -> Any:
        marked = mark(leaf)
        if is_module(marked.value):
            self._modules.append((marked, name))
        if type(marked.value) is float and math.isfinite(marked.value):
            self.attrs[attr := self.new_name(name)] = marked.value
            return MARK + attr
        if not self._is_input(marked.value):
            return marked.value
        vary = "" if marked.is_fixed else "true"
        return MARK + self._add(marked.value, name, vary, marked.is_scratch)

    def _share_state(self, kernel: Any, reference: Marked, prefix: str) -> None:
        wanted, given = _state_of(kernel), _state_of(reference.value)
        unmatched = [
            name
            for name, (_, table, _) in (wanted | given).items()
            if table == "_parameters" and not (name in wanted and name in given)
        ]
        if unmatched:
            raise NotChecked(
                "the kernel gets the reference's parameters by name, and only one of the two has "
                + ", ".join(unmatched)
            )
        for name, (owner, table, key) in given.items():
            tensor = getattr(owner, table)[key]
            if name not in wanted or not self._is_input(tensor):
                continue
            vary = "true" if table == "_parameters" else _STATISTICS.get(key, "")
            name_in_spec = self._add(tensor, f"{prefix}.{name}", "" if reference.is_fixed else vary)
            self.reference_state.append((owner, table, key, name_in_spec))
            self.kernel_state.append((*wanted[name], name_in_spec))
