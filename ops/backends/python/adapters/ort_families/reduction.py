from ort_adapter import Call, Node

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "l1", "l2", "log_sum_exp")


def _no_empty_attribute(call: Call) -> None:
    call.attrs["axes"] = call.attrs["axes"] or None


def _k_as_list(call: Call) -> None:
    call.attrs["k"] = [call.attrs["k"]]


NODES = [
    *(
        Node(f"reduce_{name}", f"Reduce{name.title().replace('_', '')}", adjust=_no_empty_attribute)
        for name in REDUCTIONS
    ),
    Node("arg_max", "ArgMax"),
    Node("arg_min", "ArgMin"),
    Node("cum_sum", "CumSum", since=11),
    Node("top_k", "TopK", since=11, adjust=_k_as_list),
]
