from ort_adapter import Call, Node


def _integer_node_for_8_bits(call: Call) -> None:
    if all(x.dtype.kind in "iu" and x.itemsize == 1 for x in call.inputs.values()):
        call.op_type = "MatMulInteger"


NODES = [
    Node("matmul", "MatMul", "a b", adjust=_integer_node_for_8_bits),
    Node("gemm", "Gemm", "a b c?", since=11),
    Node("einsum", "Einsum", since=12),
]
