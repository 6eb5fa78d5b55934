from ort_adapter import Node

NODES = [
    Node("add", "Add", "a b"),
]
