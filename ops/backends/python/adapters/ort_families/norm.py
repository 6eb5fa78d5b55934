import numpy as np
from families import require
from ort_adapter import TYPE_NUMBERS, Call, Node


def _stash_type(call: Call) -> None:
    usual = "f64" if call.inputs["x"].dtype == np.float64 else None
    name = call.attrs["stash_type"] or usual
    require(name is None or name in TYPE_NUMBERS, "stash_type is no type to compute in")
    call.attrs["stash_type"] = name and TYPE_NUMBERS[name]


def _rows(call: Call) -> None:
    require(0 not in call.inputs["x"].shape[call.attrs["axis"] :], "it takes no empty rows")
    _stash_type(call)


def _needs_bias(call: Call) -> None:
    require(call.inputs["bias"] is not None, f"{call.op_type} needs a bias")


def _group(call: Call) -> None:
    _needs_bias(call)
    _stash_type(call)


def _batch(call: Call) -> None:
    _needs_bias(call)
    is_named = [output is not None for output in call.outputs[1:]]
    if call.attrs["training_mode"]:
        require(all(is_named), "in training it gives both running statistics")
    else:
        require(not any(is_named), "it gives running statistics only in training")
        call.attrs["momentum"] = None  # unused, and f32 need not hold it


def _lrn(call: Call) -> None:
    size = call.attrs["size"]
    require(call.inputs["x"].ndim == 4, "it takes 4 axes")
    require(size % 2 == 1 or size < 1, "its windows are of odd size")
    require(call.attrs["alpha"] > 0 and call.attrs["beta"] > 0, "alpha and beta must be above 0")


NODES = [
    Node("layer_norm", "LayerNormalization", "x scale bias?", 17, adjust=_rows),
    Node("rms_norm", "RMSNormalization", "x scale", 23, adjust=_rows),
    Node("group_norm", "GroupNormalization", "x scale bias?", 21, adjust=_group),
    Node("instance_norm", "InstanceNormalization", "x scale bias?", adjust=_needs_bias),
    Node("batch_norm", "BatchNormalization", "x scale bias? mean var", adjust=_batch),
    Node("lrn", "LRN", adjust=_lrn),
]
