from ort_adapter import Node

NODES = [
    Node("identity", "Identity"),
    Node("relu", "Relu"),
]
