from families import require
from ort_adapter import Call, Node


def _integer_node_for_8_bits(call: Call) -> None:
    if all(call.inputs[name].dtype.name in ("int8", "uint8") for name in "xw"):
        require(call.inputs["b"] is None, "ConvInteger has no bias")
        call.op_type = "ConvInteger"


NODES = [
    Node("conv", "Conv", "x w b?", adjust=_integer_node_for_8_bits),
    Node("conv_transpose", "ConvTranspose", "x w b?", since=11),
    Node("max_pool", "MaxPool"),
    Node("average_pool", "AveragePool"),
    Node("global_average_pool", "GlobalAveragePool"),
]
