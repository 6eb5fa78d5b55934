"""Matches an ONNX node with an operator, going by the declarations of both."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from old_opsets import modernise
from onnx import helper
from onnx_tests import Array, LeftOut, Node, defaults

Declaration = dict[str, Any]  # of an operator, port or attribute, from `opspec ops --json`
Tensors = dict[str, Array | list[Array]]

# Other names differ only in letter case and underscores, and in "norm" for "Normalization".
FORMER_NAMES = {"Upsample": "Resize", "Scatter": "ScatterElements"}

DTYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3fn",
    "float8_e5m2": "f8e5m2",
    "float8_e8m0fnu": "f8e8m0",
    "float4_e2m1fn": "f4e2m1",
    "bool": "bool",
    "complex64": "c64",
    "complex128": "c128",
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (4, 8, 16, 32, 64)},
}

# Attributes whose number is one of ONNX's types, or 0 for none.
TYPE_ATTRIBUTES = {"to", "output_dtype", "stash_type", "precision", "softmax_precision"}

# An operator may lack these: they repeat what the tensors say.
DISPENSABLE = {"kernel_shape", "output_dtype"}

# Inputs for which ONNX takes an empty tensor as none.
ABSENT_IF_EMPTY = {"roi", "scales", "sizes"}


@dataclass
class Case:
    op: str
    source: str
    inputs: Tensors = field(default_factory=dict)
    outputs: Tensors = field(default_factory=dict)
    attrs: dict[str, Any] = field(default_factory=dict)


def _key(name: str) -> str:
    return name.lower().replace("_", "").replace("normalization", "norm")


def _by_key(declarations: list[Declaration]) -> dict[str, Declaration]:
    return {_key(declaration["name"]): declaration for declaration in declarations}


class Catalogue:
    def __init__(self, operators: list[Declaration]) -> None:
        self._operators = _by_key(operators)

    def find(self, op_type: str) -> Declaration:
        operator = self._operators.get(_key(FORMER_NAMES.get(op_type, op_type)))
        if operator is None:
            raise LeftOut(f"opspec has no operator for {op_type}")
        return operator


def dtype_name(dtype: np.dtype[Any]) -> str:
    if dtype.name not in DTYPES:
        raise LeftOut(f"opspec has no type {'string' if dtype.kind == 'O' else dtype.name}")
    return DTYPES[dtype.name]


def _place(op: str, role: str, ports: list[Declaration], arrays: list[Array | None]) -> Tensors:
    """Gives tensors to ports in order. A variadic port is the last, and takes the rest."""
    placed: dict[str, Any] = {}
    for position, array in enumerate(arrays):
        if array is None:
            continue
        if position >= len(ports) and not ports[-1]["variadic"]:
            raise LeftOut(f"{op} has no {role} number {position + 1}")
        port = ports[min(position, len(ports) - 1)]
        if (dtype := dtype_name(array.dtype)) not in port["dtypes"]:
            raise LeftOut(f"the {role} {port['name']} of {op} cannot be {dtype}")
        name = port["name"]
        placed[name] = [*placed.get(name, []), array] if port["variadic"] else array
    return placed


def _take_settings(node: Node, declared: dict[str, Declaration]) -> list[Array | None]:
    """Moves inputs that opspec has as attributes to the attributes, and gives the others."""
    tensors = []
    for position, array in enumerate(node.inputs):
        name = node.input_name(position)
        if _key(name) not in declared:
            tensors.append(array)
        elif array is not None and (array.size or name not in ABSENT_IF_EMPTY):
            node.attrs[name] = array.ravel().tolist()
    return tensors


def _attribute(op: str, declaration: Declaration, name: str, value: Any) -> Any:
    kind, choices = declaration["type"], declaration["choices"]
    if kind in ("text", "dtype") and name in TYPE_ATTRIBUTES and isinstance(value, int):
        if value not in helper.get_all_tensor_dtypes():
            raise LeftOut(f"its {name} is {value}, which is no type")
        value = dtype_name(helper.tensor_dtype_to_np_dtype(value))
    elif kind == "text" and isinstance(value, str):
        value = next((choice for choice in choices if choice.lower() == value.lower()), value)
    items = value if isinstance(value, list) else [value]
    is_list = kind in ("ints", "reals")
    types = {"text": str, "dtype": str, "real": int | float, "reals": int | float}.get(kind, int)
    fits = all(isinstance(item, types) for item in items) and (is_list or len(items) == 1)
    if kind.startswith("real") and fits:
        fits = all(isinstance(item, float) or float(item) == item for item in items)
    if not fits or (choices and value not in choices):
        raise LeftOut(f"{declaration['name']} of {op} cannot be {value}")
    if kind == "flag":
        return bool(items[0])
    return items if is_list else items[0]


def _is_default(declaration: Declaration, value: Any) -> bool:
    default = declaration["default"]
    if declaration["type"] == "real" and default is not None:
        default = float(np.float32(default))  # as ONNX holds it
    return bool(value == default)


def _attributes(op: str, node: Node, declared: dict[str, Declaration]) -> dict[str, Any]:
    usual = defaults(onnx.defs.get_schema(FORMER_NAMES.get(node.op_type, node.op_type)))
    attrs = {}
    for name, value in node.attrs.items():
        declaration = declared.get(_key(name))
        if declaration is None:
            if name not in DISPENSABLE and value != usual.get(name):
                raise LeftOut(f"{op} has no attribute {name}")
        elif value != 0 or name not in TYPE_ATTRIBUTES:
            converted = _attribute(op, declaration, name, value)
            if not _is_default(declaration, converted):
                attrs[declaration["name"]] = converted
    return attrs


def _add_outputs(case: Case, node: Node, ports: list[Declaration]) -> None:
    case.outputs = _place(case.op, "output", ports, node.outputs)
    if not case.outputs:
        raise LeftOut("it expects no output")


def translate(node: Node, catalogue: Catalogue) -> Case:
    operator = catalogue.find(node.op_type)
    case = Case(operator["name"], f"ONNX's {node.op_type} at opset {node.opset}")
    declared = _by_key(operator["attrs"])
    modernise(node)
    case.inputs = _place(case.op, "input", operator["inputs"], _take_settings(node, declared))
    for port in operator["inputs"]:
        if not port["optional"] and port["name"] not in case.inputs:
            raise LeftOut(f"{case.op} needs the input {port['name']}")
    _add_outputs(case, node, operator["outputs"])
    case.attrs = _attributes(case.op, node, declared)
    return case
