from ort_adapter import Node

NODES = [
    Node("arg_max", "ArgMax"),
]
