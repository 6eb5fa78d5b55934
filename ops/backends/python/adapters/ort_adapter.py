"""Makes a plug-in function of each row in ort_families/, by way of a model with one node."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import ort_families
import ort_session
from families import (
    Function,
    Options,
    Outputs,
    family_modules,
    flatten,
    keywords,
    require,
    require_output_types,
    with_parameters,
)
from onnx import TensorProto, helper
from onnx.defs import OpSchema
from ort_session import Array

# The types that an attribute may name to compute in.
TYPE_NUMBERS = {
    "f64": TensorProto.DOUBLE,
    "f32": TensorProto.FLOAT,
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
}


@dataclass
class Call:
    """One case on its way to a node. A row's `adjust` may change any of it."""

    op_type: str
    opset: int
    inputs: dict[str, Any]  # in the operator's order; None where absent
    attrs: dict[str, Any]  # None where absent
    outputs: Outputs


@dataclass(frozen=True)
class Node:
    """An operator as ONNX has it.

    An attribute becomes the node's attribute or input of the same name, whichever the opset has.
    The operator's inputs fill the node's other inputs in order.
    """

    name: str
    op_type: str
    inputs: str = "x"  # between spaces, with `?` after an optional one
    since: int = 7  # the first opset that has this meaning
    adjust: Callable[[Call], None] | None = None


def gather() -> dict[str, Function]:
    """Each family's file lists its rows as NODES."""
    nodes = [node for module in family_modules(ort_families) for node in module.NODES]
    return {node.name: _offer(node) for node in nodes}


@functools.cache
def _schema(op_type: str, opset: int) -> OpSchema:
    require(onnx.defs.has(op_type, opset), f"opset {opset} has no {op_type}")
    return onnx.defs.get_schema(op_type, opset)


def _is_default(op_type: str, name: str, value: Any) -> bool:
    """An opset from before an attribute acts as its default does."""
    attribute = _schema(op_type, onnx.defs.onnx_opset_version()).attributes.get(name)
    if attribute is None or not attribute.default_value.type:
        return not value
    default = helper.get_attribute_value(attribute.default_value)
    return bool(default == (value.encode() if isinstance(value, str) else value))


def _as_attribute(call: Call, declared: Any, value: Any) -> onnx.AttributeProto:
    kind: Any = int(declared.type)
    if kind == onnx.AttributeProto.FLOAT:
        is_f64 = any(output and output.dtype == np.float64 for output in call.outputs)
        is_kept = float(np.float32(value)) == value or value != value
        require(is_kept or not is_f64, f"ONNX holds {declared.name} in f32, too coarse for f64")
        value = float(value)
    return helper.make_attribute(declared.name, value, attr_type=kind)


def _as_input(call: Call, schema: OpSchema, declared: Any, value: Any) -> Array:
    if declared.type_str == schema.inputs[0].type_str:
        dtype = next(iter(call.inputs.values())).dtype
    elif "tensor(int64)" in declared.types:
        dtype = np.int64
    else:
        dtype = np.float32
    return np.asarray(value).astype(dtype)


def _feeds(call: Call, schema: OpSchema) -> list[tuple[str, Array | None]]:
    """The node's inputs in order, each with its name."""
    tensors = iter(call.inputs.items())
    feeds: list[tuple[str, Array | None]] = []
    for declared in schema.inputs:
        if declared.name in call.attrs and declared.name not in schema.attributes:
            name, value = declared.name, call.attrs[declared.name]
            if value is not None:
                value = _as_input(call, schema, declared, value)
        else:
            name, value = next(tensors, ("", None))
        if isinstance(value, list | tuple):
            feeds += [(f"{name}[{index}]", item) for index, item in enumerate(value)]
        else:
            feeds.append((name, value))
    for name, value in tensors:
        require(value is None, f"{call.op_type} has no input {name} at opset {call.opset}")
    return feeds


def _without_trailing_gaps(names: list[str]) -> list[str]:
    while names and not names[-1]:
        names.pop()
    return names


def _make_node(call: Call, schema: OpSchema, inputs: list[str]) -> onnx.NodeProto:
    outputs = _without_trailing_gaps([output.name if output else "" for output in call.outputs])
    require(len(outputs) <= schema.max_output, f"{call.op_type} has too few outputs")
    node = helper.make_node(call.op_type, _without_trailing_gaps(inputs), outputs)
    attributes, input_names = schema.attributes, {declared.name for declared in schema.inputs}
    for name, value in call.attrs.items():
        if value is not None and name in attributes:
            node.attribute.append(_as_attribute(call, attributes[name], value))
        elif value is not None and name not in input_names:
            reason = f"{call.op_type} has no attribute {name} at opset {call.opset}"
            require(_is_default(call.op_type, name, value), reason)
    return node


def _respell(attrs: dict[str, Any], schema: OpSchema) -> dict[str, Any]:
    """ONNX has the odd capital letter, as in `transA` and `K`."""
    names = [*(declared.name for declared in schema.inputs), *schema.attributes]
    spellings = {name.lower().replace("_", ""): name for name in names}
    return {spellings.get(name.lower().replace("_", ""), name): attrs[name] for name in attrs}


def _run(call: Call) -> list[Array]:
    schema = _schema(call.op_type, call.opset)
    call.attrs = _respell(call.attrs, schema)
    ordered = _feeds(call, schema)
    feeds = {name: array for name, array in ordered if array is not None}
    for name, array in feeds.items():
        require(array.flags.c_contiguous, f"{name} is not contiguous, and would be copied")
    node = _make_node(call, schema, [name if name in feeds else "" for name, _ in ordered])
    settings = [name for name in feeds if name.partition("[")[0] not in call.inputs]
    constants = {name: feeds.pop(name) for name in settings}
    model = ort_session.make_model(node, call.opset, feeds, constants)
    return ort_session.run(model, feeds)


def _offer(node: Node) -> Function:
    names = [name.rstrip("?") for name in node.inputs.split()]

    def run(*, out: Any, outputs: Outputs, options: Options, **attrs: Any) -> list[Array]:
        is_plain = all(y is None or y.flags.c_contiguous for y in flatten(out))
        require(is_plain, "ONNX Runtime's outputs are contiguous")
        newest = ort_session.newest_opset()
        opset = options.get("opset", newest)
        require(node.since <= opset <= newest, f"it has this at opsets {node.since} to {newest}")
        inputs = {name: attrs.pop(name, None) for name in names}
        call = Call(node.op_type, opset, inputs, attrs, list(outputs))
        if node.adjust:
            node.adjust(call)
        results = _run(call)
        require_output_types(results, call.outputs)
        return results

    parameter = inspect.Parameter
    inputs = [
        parameter(name.rstrip("?"), parameter.POSITIONAL_OR_KEYWORD).replace(
            default=None if name.endswith("?") else parameter.empty
        )
        for name in node.inputs.split()
    ]
    rest = parameter("attrs", parameter.VAR_KEYWORD)
    return with_parameters(run, [*inputs, *keywords("out", "outputs", "options"), rest])
