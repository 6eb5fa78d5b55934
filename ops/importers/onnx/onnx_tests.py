"""Reads one of ONNX's test folders: model.onnx and test_data_set_*."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper
from onnx.defs import OpSchema

Array = np.ndarray[Any, Any]

OWN_DOMAINS = ("", "ai.onnx")
UNREADABLE = (OSError, DecodeError, ValueError, TypeError, onnx.checker.ValidationError)


class LeftOut(Exception):
    """The test cannot become a spec, for the reason given."""


@dataclass
class Node:
    """A model's one node, with the tensors of one data set in place of their names."""

    op_type: str
    opset: int
    schema: OpSchema
    attrs: dict[str, Any]  # the opset's defaults too
    inputs: list[Array | None]
    outputs: list[Array | None]

    def input_name(self, position: int) -> str:
        declared = self.schema.inputs
        return str(declared[min(position, len(declared) - 1)].name)


def attribute_value(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value


def defaults(schema: OpSchema) -> dict[str, Any]:
    declared = {name: attribute.default_value for name, attribute in schema.attributes.items()}
    return {name: attribute_value(value) for name, value in declared.items() if value.type}


def _constants(graph: onnx.GraphProto) -> dict[str, Array]:
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
    return constants


def _read_tensors(data_set: Path, role: str, ports: list[onnx.ValueInfoProto]) -> dict[str, Array]:
    tensors = {}
    for index, port in enumerate(ports):
        if not port.type.HasField("tensor_type"):
            raise LeftOut(f"its {role} {port.name} is not a tensor")
        tensor = onnx.load_tensor(str(data_set / f"{role}_{index}.pb"))
        tensors[port.name] = numpy_helper.to_array(tensor, str(data_set))
    return tensors


def _read_nodes(folder: Path) -> list[Node]:
    model = onnx.load(folder / "model.onnx")
    graph, constants = model.graph, _constants(model.graph)
    nodes = [node for node in graph.node if not constants.keys() >= set(node.output)]
    if len(nodes) != 1:
        raise LeftOut(f"its model has {len(nodes)} nodes, not one")
    node = nodes[0]
    if node.domain not in OWN_DOMAINS:
        raise LeftOut(f"{node.op_type} is of the domain {node.domain}")
    opset = max(entry.version for entry in model.opset_import if entry.domain in OWN_DOMAINS)
    if opset > onnx.defs.onnx_opset_version() or not onnx.defs.has(node.op_type, opset):
        raise LeftOut(f"onnx {onnx.__version__} does not know {node.op_type} at opset {opset}")
    schema = onnx.defs.get_schema(node.op_type, opset)
    attrs = defaults(schema) | {one.name: attribute_value(one) for one in node.attribute}
    fed = [port for port in graph.input if port.name not in constants]

    def with_data(data_set: Path) -> Node:
        given = constants | _read_tensors(data_set, "input", fed)
        expected = _read_tensors(data_set, "output", list(graph.output))
        inputs = [given[name] if name else None for name in node.input]
        outputs = [expected.get(name) for name in node.output]
        return Node(node.op_type, opset, schema, dict(attrs), inputs, outputs)

    return [with_data(data_set) for data_set in sorted(folder.glob("test_data_set_*"))]


def read_test(folder: Path) -> list[Node]:
    """A node for each data set."""
    try:
        nodes = _read_nodes(folder)
    except (*UNREADABLE, LookupError) as error:
        raise LeftOut(f"it cannot be read: {type(error).__name__}: {error}") from None
    if not nodes:
        raise LeftOut("it has no test_data_set_* folder")
    return nodes
