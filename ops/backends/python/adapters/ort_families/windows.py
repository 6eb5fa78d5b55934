from families import require
from ort_adapter import Call, Node


def _integer_node_for_8_bits(call: Call) -> None:
    if all(call.inputs[name].dtype.name in ("int8", "uint8") for name in "xw"):
        require(call.inputs["b"] is None, "ConvInteger has no bias")
        call.op_type = "ConvInteger"


def _require_filled_images(call: Call) -> None:
    batch, *rest = call.inputs["x"].shape or (0,)
    require(not batch or all(rest), "it takes an empty axis only in an empty batch")


def _pool(call: Call) -> None:
    _require_filled_images(call)
    pairs = zip(call.attrs["pads"] or [], 2 * list(call.attrs["kernel_shape"]), strict=False)
    require(all(pad < size or size < 1 for pad, size in pairs), "it pads by less than a window")


NODES = [
    Node("conv", "Conv", "x w b?", adjust=_integer_node_for_8_bits),
    Node("conv_transpose", "ConvTranspose", "x w b?", since=11),
    Node("max_pool", "MaxPool", adjust=_pool),
    Node("average_pool", "AveragePool", adjust=_pool),
    Node("global_average_pool", "GlobalAveragePool", adjust=_require_filled_images),
]
