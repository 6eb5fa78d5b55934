from families import require
from ort_adapter import TYPE_NUMBERS, Call, Node


def _attention(call: Call) -> None:
    align, precision = call.attrs.pop("causal_align"), call.attrs["softmax_precision"]
    require(align == "top_left" or not call.attrs["is_causal"], "it aligns at the top left")
    require(call.outputs[-1] is None, "ONNX has no lse")
    require(precision is None or precision in TYPE_NUMBERS, "that is no type to compute in")
    call.attrs["softmax_precision"] = precision and TYPE_NUMBERS[precision]


def _rotary(call: Call) -> None:
    x, positions = call.inputs["x"], call.inputs["positions"]
    per_token = call.inputs["cos"] if positions is None else positions
    is_shared = per_token.shape[:1] == (1,) != x.shape[:1]
    require(not is_shared, "ONNX does not broadcast the angles over the batch")


NODES = [
    Node(
        "attention",
        "Attention",
        "q k v mask? past_key? past_value? nonpad_kv_seqlen?",
        since=23,
        adjust=_attention,
    ),
    Node("rotary_embedding", "RotaryEmbedding", "x cos sin positions?", since=23, adjust=_rotary),
]
