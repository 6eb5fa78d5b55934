from ort_adapter import Node

NODES = [
    Node("concat", "Concat"),
]
