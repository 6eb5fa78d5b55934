import numpy as np
from families import require
from ort_adapter import Call, Node


def _require_limits_that_fit(call: Call) -> None:
    dtype = call.inputs["x"].dtype
    for limit in call.attrs.values():
        if limit is not None and dtype.kind in "iu":
            fits = np.iinfo(dtype).min <= limit <= np.iinfo(dtype).max and limit == int(limit)
            require(fits, "ONNX holds the limits in the type of x")


NODES = [
    Node("identity", "Identity"),
    Node("relu", "Relu"),
    Node("abs", "Abs"),
    Node("neg", "Neg"),
    Node("exp", "Exp"),
    Node("log", "Log"),
    Node("sqrt", "Sqrt"),
    Node("reciprocal", "Reciprocal"),
    Node("erf", "Erf"),
    Node("sin", "Sin"),
    Node("cos", "Cos"),
    Node("tanh", "Tanh"),
    Node("sigmoid", "Sigmoid"),
    Node("leaky_relu", "LeakyRelu"),
    Node("elu", "Elu"),
    Node("gelu", "Gelu"),
    Node("softplus", "Softplus"),
    Node("hard_sigmoid", "HardSigmoid"),
    Node("hard_swish", "HardSwish"),
    Node("mish", "Mish"),
    Node("swish", "Swish"),
    Node("round", "Round"),
    Node("floor", "Floor"),
    Node("ceil", "Ceil"),
    Node("clip", "Clip", adjust=_require_limits_that_fit),
]
