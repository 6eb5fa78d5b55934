import numpy as np
from families import require
from onnx import TensorProto, helper
from ort_adapter import TYPE_NUMBERS, Call, Node


def _number_types(call: Call) -> None:
    dtype = np.dtype(call.outputs[0].dtype if call.outputs[0] else np.float32)
    for name in ("to", "output_dtype"):
        if call.attrs.get(name):
            call.attrs[name] = helper.np_dtype_to_tensor_dtype(dtype)
    if not dtype.name.startswith("float8"):
        call.attrs.pop("saturate", None)  # it means nothing, and the library refuses it
    if call.attrs.get("to") != TensorProto.FLOAT8E8M0:
        call.attrs.pop("round_mode", None)
    if call.attrs.get("precision"):
        require(call.attrs["precision"] in TYPE_NUMBERS, "ONNX divides in floating point")
        call.attrs["precision"] = TYPE_NUMBERS[call.attrs["precision"]]


def _quantiser(call: Call) -> None:
    x, scale = call.inputs["x"], call.inputs["scale"]
    if scale.size == 1 and scale.ndim < min(x.ndim, 2):
        call.attrs["block_size"] = None  # a scale for the whole tensor has no blocks
    _number_types(call)


NODES = [
    Node("cast", "Cast", adjust=_number_types),
    Node("quantize_linear", "QuantizeLinear", "x scale zero_point?", adjust=_quantiser),
    Node("dequantize_linear", "DequantizeLinear", "x scale zero_point?", adjust=_quantiser),
]
