from ort_adapter import Node

NODES = [
    Node("sum", "Sum", since=8),
]
