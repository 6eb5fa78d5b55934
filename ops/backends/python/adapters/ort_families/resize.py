from families import require
from ort_adapter import Call, Node


def _adjust(call: Call) -> None:
    y = call.outputs[0]
    if y and call.attrs["sizes"]:
        lengths = zip(call.inputs["x"].shape, y.shape, strict=False)
        require(all(new or not old for old, new in lengths), "it has no scale of 0")
    if call.opset < 13:  # these two are not optional yet, but may be empty
        call.attrs["roi"] = call.attrs["roi"] or []
        call.attrs["scales"] = call.attrs["scales"] or []


NODES = [
    Node("resize", "Resize", since=11, adjust=_adjust),
]
