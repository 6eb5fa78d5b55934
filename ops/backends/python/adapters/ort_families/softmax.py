from families import require
from ort_adapter import Call, Node


def _last_axis_before_13(call: Call) -> None:
    is_last = call.attrs["axis"] in (-1, call.inputs["x"].ndim - 1)
    require(call.opset >= 13 or is_last, "before opset 13 it spans all axes from axis on")


NODES = [
    Node("softmax", "Softmax", adjust=_last_axis_before_13),
    Node("log_softmax", "LogSoftmax", adjust=_last_axis_before_13),
]
