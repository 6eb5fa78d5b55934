from ort_adapter import Node

NODES = [
    Node("where", "Where", "condition a b"),
]
