from families import Output, require
from ort_adapter import Call, Node


def _no_empty_perm(call: Call) -> None:
    call.attrs["perm"] = call.attrs["perm"] or None


def _value_only_if_constant(call: Call) -> None:
    require(call.opset >= 19 or call.attrs["mode"] != "wrap", "wrap came with opset 19")
    if call.attrs["mode"] != "constant":
        call.attrs["constant_value"] = None


def _count_outputs(call: Call) -> None:
    """A node's outputs must match its attributes, though an invalid case has just one."""
    count = len(call.attrs["split"] or []) or call.attrs["num_outputs"] or 1
    if len(call.outputs) < count:
        dtype = call.inputs["x"].dtype
        call.outputs = [Output(f"y[{index}]", (0,), dtype) for index in range(count)]


NODES = [
    Node("transpose", "Transpose", adjust=_no_empty_perm),
    Node("reshape", "Reshape"),
    Node("expand", "Expand", since=8),
    Node("slice", "Slice", since=11),
    Node("pad", "Pad", since=11, adjust=_value_only_if_constant),
    Node("split", "Split", since=11, adjust=_count_outputs),
    Node("gather", "Gather", "x indices", since=11),
    Node("scatter_elements", "ScatterElements", "x indices updates", since=11),
    Node("gather_nd", "GatherND", "x indices", since=11),
    Node("scatter_nd", "ScatterND", "x indices updates", since=11),
    Node("trilu", "Trilu", since=14),
]
