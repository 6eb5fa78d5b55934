"""What a formula computes, in both directions, against PyTorch in f64."""

import json
import math

import pytest
import torch
import torch.nn.functional as F

SHAPES = {"x": (3, 4), "w": (4, 4), "b": (4,)}
ATTRS = {"by": 0.25, "n": 2, "order": [1, 0], "kind": "tanh"}

FORMULAS = {
    "x - b - by": lambda x, w, b: x - b - 0.25,
    "-x ** 2 + 2 ** -b": lambda x, w, b: -(x**2) + 2**-b,
    "x / b * by + 2 ** 3 ** 0.5": lambda x, w, b: x / b * 0.25 + 2**3**0.5,
    "x @ w * b @ w": lambda x, w, b: x @ w * b @ w,
    "x * (7 // n) + -7 % 3 + -7 // n": lambda x, w, b: x * 3 + 2 - 4,
    "x * x * x + x": lambda x, w, b: x**3 + x,
    "x * [1, 2, 3, pi]": lambda x, w, b: x * x.new_tensor([1, 2, 3, math.pi]),
    "where(x >= x * b, x, b)": lambda x, w, b: torch.where(x >= x * b, x, b),
    "x * (floor(x) <= floor(b))": lambda x, w, b: x * (x.floor() <= b.floor()),
    "x * (floor(x) != floor(b))": lambda x, w, b: x * (x.floor() != b.floor()),
    "GELU(x @ w + b, approximate=kind)": lambda x, w, b: F.gelu(x @ w + b, approximate="tanh"),
    "transpose(x, perm=order) / sqrt(x.shape[-1])": lambda x, w, b: x.T / 2,
    "reshape(x, shape=[x.shape[0] * n, -1])": lambda x, w, b: x.reshape(6, 2),
    "concat(x, w, x, axis=0) * b": lambda x, w, b: torch.cat([x, w, x]) * b,
    "split(x, axis=1, num_outputs=n)[-1]": lambda x, w, b: x[:, 2:],
    "layer_norm(x @ w, b, bias=b, epsilon=by)": lambda x, w, b: F.layer_norm(
        x @ w, (4,), b, b, 0.25
    ),
    "softmax(x @ w, axis=-1) @ w": lambda x, w, b: (x @ w).softmax(-1) @ w,
    "top_k(x * b, k=n)[0]": lambda x, w, b: (x * b).topk(2).values,
    "gather(w, arg_max(x, axis=1, keepdims=false))": lambda x, w, b: w[x.argmax(1)],
    "x * cum_sum(expand(1, shape=[4]), axis=0)": lambda x, w, b: x * torch.arange(1, 5),
    "w * (arange(4) <= reshape(arange(4), shape=[4, 1]))": lambda x, w, b: w.tril(),
    "gather(w, (arange(4) - 5) // 2) * (arange(4) % 2.5)": lambda x, w, b: (
        w[[-3, -2, -2, -1]] * x.new_tensor([0, 1, 2, 0.5])
    ),
    "reshape(x, shape=[64 % 60, -1])": lambda x, w, b: x.reshape(4, 3),
    "x * ((x > 0) & (b > 0) | (x < -1))": lambda x, w, b: x * ((x > 0) & (b > 0) | (x < -1)),
    "x": lambda x, w, b: x * 1,
}


def draw(shape):
    return torch.randn(shape, dtype=torch.float64)


def both_directions(name, formula, function, outputs):
    inputs = {name: draw(shape).requires_grad_() for name, shape in SHAPES.items()}
    results = function(**inputs)
    results = dict(zip(outputs, results if len(outputs) > 1 else [results], strict=True))
    dys = {f"d{name}": draw(result.shape) for name, result in results.items()}
    gradients = torch.autograd.grad(
        list(results.values()), list(inputs.values()), list(dys.values()), materialize_grads=True
    )
    gradients = {f"d{name}": gradient for name, gradient in zip(inputs, gradients, strict=True)}
    for direction, given, expected in ("forward", {}, results), ("backward", dys, gradients):
        yield {
            "name": f"{name}-{direction}",
            "op": "custom.mine",
            "dtype": "f64",
            "direction": direction,
            "formula": formula,
            "attrs": ATTRS,
            "inputs": {name: {"values": t.tolist()} for name, t in (inputs | given).items()},
            "outputs": {name: {} for name in outputs},
            "expect": {"outputs": {name: t.tolist() for name, t in expected.items()}},
        }


def assert_all_pass(opspec, cases):
    outcome = opspec.run_spec(json.dumps({"cases": cases}), "--impl", "reference")
    assert outcome.verdicts == [("pass", None)] * len(cases), outcome.output


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_expressions(opspec):
    cases = []
    for number, (text, function) in enumerate(FORMULAS.items()):
        cases += both_directions(f"f{number}", {"y": text}, function, ["y"])
    assert_all_pass(opspec, cases)


def test_several_outputs_that_depend_on_each_other(opspec):
    def function(x, w, b):
        h = x @ w + b
        return F.silu(h[:, :2]) * h[:, 2:], h, h

    formula = {
        "h": "x @ w + b",
        "gate, up": "split(h, axis=-1, num_outputs=2)",
        "unused": "arg_max(h)",
        "out": "swish(gate) * up",
        "again": "h",
    }
    assert_all_pass(opspec, [*both_directions("a", formula, function, ["out", "h", "again"])])


def test_a_cast_rounds_and_passes_the_gradient(opspec):
    def function(x, w, b):
        return (x + (x.to(torch.bfloat16).double() - x).detach()) * b

    forward, backward = both_directions("a", {"y": "cast(x, to=bf16) * b"}, function, ["y"])
    assert_all_pass(opspec, [forward, backward])


def test_the_shipped_formulas(opspec):
    x, residual, scale = draw((3, 5)), draw((3, 5)), draw((5,))
    total = x + residual

    def case(op, inputs, expected):
        return {
            "op": op,
            "dtype": "f64",
            "inputs": {name: {"values": t.tolist()} for name, t in inputs.items()},
            "expect": {"outputs": {name: t.tolist() for name, t in expected.items()}},
        }

    normalised = {"y": F.rms_norm(total, (5,), scale, 1e-5), "total": total}
    cases = [
        case("swiglu", {"gate": x, "up": scale}, {"y": F.silu(x) * scale}),
        case("add_rms_norm", {"x": x, "residual": residual, "scale": scale}, normalised),
    ]
    assert_all_pass(opspec, cases)
