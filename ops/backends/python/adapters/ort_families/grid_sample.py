from families import require
from ort_adapter import Call, Node


def _adjust(call: Call) -> None:
    require(call.inputs["x"].ndim != 3, "ONNX Runtime samples two or three axes")
    if call.opset < 20 and call.attrs["mode"] != "nearest":
        call.attrs["mode"] = f"bi{call.attrs['mode']}"


NODES = [
    Node("grid_sample", "GridSample", "x grid", since=16, adjust=_adjust),
    Node("affine_grid", "AffineGrid", "theta", since=20),
]
