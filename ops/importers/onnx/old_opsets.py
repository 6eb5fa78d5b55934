"""Restates a node of an older opset in today's terms, where a meaning or a name has changed.

Changed defaults, and attributes that became inputs, need nothing here: the schemas give those.
"""

import math
from collections.abc import Callable

import numpy as np
import onnx
from onnx_tests import Array, LeftOut, Node


def _input(node: Node, position: int) -> Array:
    array = node.inputs[position] if position < len(node.inputs) else None
    if array is None:
        raise LeftOut(f"it lacks the input {node.input_name(position)}")
    return array


def _align_second_input(node: Node, axis: int) -> None:
    """Before NumPy's rule, the second input's axes began at a given one of the first's."""
    a, b = _input(node, 0), _input(node, 1)
    axis += a.ndim * (axis < 0)
    node.inputs[1] = b.reshape(b.shape + (1,) * (a.ndim - axis - b.ndim))


def _broadcast(node: Node) -> None:
    node.attrs.pop("broadcast", None)
    if "axis" in node.attrs:
        _align_second_input(node, node.attrs.pop("axis"))


def _slope_per_channel(node: Node) -> None:
    if _input(node, 1).ndim == 1:
        _align_second_input(node, 1)


def _flatten_from_axis(node: Node) -> None:
    shape, axis = _input(node, 0).shape, node.attrs["axis"]
    rows = (*shape[:axis], math.prod(shape[axis:]))
    node.inputs, node.outputs = (
        [None if array is None else array.reshape(rows) for array in arrays]
        for arrays in (node.inputs, node.outputs)
    )
    node.attrs["axis"] = -1


def _inference_only(node: Node) -> None:
    if not node.attrs.pop("is_test", 1) or len(node.outputs) > 1:
        raise LeftOut("training had other outputs before opset 14")
    if not node.attrs.pop("spatial", 1):
        raise LeftOut("statistics for each position were dropped in opset 9")


def _scale_per_group(node: Node) -> None:
    channels = _input(node, 0).shape[1] // node.attrs["num_groups"]
    node.inputs[1:] = [np.repeat(_input(node, position), channels) for position in (1, 2)]


def _filter_names(node: Node) -> None:
    node.attrs["mode"] = node.attrs["mode"].removeprefix("bi")


def _padding_names(node: Node) -> None:
    node.attrs["constant_value"] = node.attrs.pop("value")
    if "paddings" in node.attrs:
        node.attrs["pads"] = node.attrs.pop("paddings")


def _asymmetric(node: Node) -> None:
    scales = node.attrs.get("scales") or _input(node, 1)
    if node.attrs["mode"] == "nearest" and min(scales) < 1:
        raise LeftOut("before opset 11, ONNX does not say how nearest rounds when scaling down")
    node.attrs |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


def _equal_parts(node: Node) -> None:
    if "split" not in node.attrs and all(array is None for array in node.inputs[1:]):
        node.attrs["num_outputs"] = len(node.outputs)


def _second_axis(node: Node) -> None:
    node.attrs.setdefault("axis", 1)


def _cap_before_mask(node: Node) -> None:
    """onnx 1.22 moved the cap before the mask, in every opset, and renumbered the stages."""
    if tuple(map(int, onnx.__version__.split(".")[:2])) >= (1, 22):
        return
    masks = [node.inputs[position] for position in (3, 6) if position < len(node.inputs)]
    is_masked = node.attrs.get("is_causal") or any(mask is not None for mask in masks)
    is_early = node.attrs.get("qk_matmul_output_mode") == 1
    if node.attrs.get("softcap", 0) > 0 and (is_masked or is_early):
        raise LeftOut("before 1.22, onnx wrongly applied softcap after the mask")
    if is_early:
        node.attrs["qk_matmul_output_mode"] = 2


# Operators, the opset that changed them, and how to restate a node from before it.
CHANGES: list[tuple[str, int, Callable[[Node], None]]] = [
    ("Add Sub Mul Div Pow Equal Less Greater Gemm", 7, _broadcast),
    ("Attention", 25, _cap_before_mask),
    ("BatchNormalization", 14, _inference_only),
    ("Concat", 4, _second_axis),
    ("GridSample", 20, _filter_names),
    ("GroupNormalization", 21, _scale_per_group),
    ("Pad", 11, _padding_names),
    ("PRelu", 7, _slope_per_channel),
    ("Resize Upsample", 11, _asymmetric),
    ("Softmax LogSoftmax", 13, _flatten_from_axis),
    ("Split", 18, _equal_parts),
]


def modernise(node: Node) -> None:
    node.attrs.pop("consumed_inputs", None)
    for op_types, since, restate in CHANGES:
        if node.op_type in op_types.split() and node.opset < since:
            try:
                restate(node)
            except (LookupError, ValueError, ZeroDivisionError) as error:
                raise LeftOut(f"it is no valid {node.op_type}: {error!r}") from None
