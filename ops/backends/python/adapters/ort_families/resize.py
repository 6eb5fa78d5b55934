from ort_adapter import Call, Node


def _fill_in_for_old_opsets(call: Call) -> None:
    if call.opset < 13:  # these two are not optional yet, but may be empty
        call.attrs["roi"] = call.attrs["roi"] or []
        call.attrs["scales"] = call.attrs["scales"] or []


NODES = [
    Node("resize", "Resize", since=11, adjust=_fill_in_for_old_opsets),
]
