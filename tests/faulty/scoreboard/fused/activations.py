"""Gated and biased activations, and the pointwise half of an LSTM cell."""

# ruff: noqa: F811
import math

import torch
import torch.nn.functional as F
from fused_kit import NARROW, operator
from fused_parts import (
    add_eager,
    by_tiles,
    in_f32,
    narrow_sum,
    rounded,
    split_sum,
    tanh_from_exp,
    tf32,
    truncated,
    whole,
)

ROOT_2_OVER_PI = math.sqrt(2 / math.pi)

swiglu = operator(
    "swiglu",
    formula={"y": "swish(gate) * up"},
    cases=[{"gate": [7, 333], "up": [7, 333]}, {"gate": [16, 1408], "up": [16, 1408]}],
    gradients=["gate", "up"],
)


@swiglu.reference
def _(gate, up):
    return F.silu(gate) * up


add_eager(swiglu)


@swiglu.right
@in_f32
def fused(gate, up):
    """Computes in f32, and rounds once."""
    return gate * torch.sigmoid(gate) * up


@swiglu.right
@in_f32
def blocked(gate, up):
    """Goes by tiles, and divides by 1 + exp(-gate)."""
    return by_tiles(lambda g, u: g / (1 + torch.exp(-g)) * u, gate, up)


@swiglu.wrong
@in_f32
def overflowing_sigmoid(gate, up):
    """Takes the sigmoid as e^x / (1 + e^x), which is inf / inf above 88."""
    return gate * (gate.exp() / (1 + gate.exp())) * up


@swiglu.wrong
@in_f32
def skips_tail(gate, up):
    """Handles 8 elements at a time, and leaves the rest of a zeroed output."""
    y = (F.silu(gate) * up).flatten()
    y[whole(len(y), 8) :] = 0
    return y.reshape(gate.shape)


@swiglu.wrong(dtypes=("bf16",))
@in_f32
def shifting_store(gate, up, dtype):
    """Makes bf16 by dropping the low 16 bits."""
    return truncated(F.silu(gate) * up, dtype)


@swiglu.wrong
@in_f32
def clamped_gate(gate, up):
    """Clamps the gate to 20 either way to protect exp, and multiplies by the clamped gate too."""
    return F.silu(gate.clamp(-20, 20)) * up


def silu_slope(x):
    share = torch.sigmoid(x)
    return share * (1 + x * (1 - share))


@swiglu.right(backward=True)
@in_f32
def fused(gate, up, dy):
    """Recomputes in f32, and rounds once."""
    return dy * up * silu_slope(gate), dy * F.silu(gate)


@swiglu.right(backward=True)
@in_f32
def both_sigmoids(gate, up, dy):
    """Takes 1 - sigmoid(x) as sigmoid(-x), and shares the activation between the gradients."""
    share = torch.sigmoid(gate)
    active = gate * share
    return (share + active * torch.sigmoid(-gate)) * up * dy, active * dy


@swiglu.wrong(backward=True)
@in_f32
def no_product_rule(gate, up, dy):
    """Takes the sigmoid alone for the slope."""
    return dy * up * torch.sigmoid(gate), dy * F.silu(gate)


@swiglu.wrong(backward=True)
@in_f32
def overflowing_slope(gate, up, dy):
    """Writes the slope with exp(-x) above and below the line, which both overflow."""
    grown = torch.exp(-gate)
    return dy * up * ((1 + grown + gate * grown) / (1 + grown) ** 2), dy * F.silu(gate)


geglu = operator(
    "geglu",
    formula={
        "gate, up": "split(x, axis=-1, num_outputs=2)",
        "y": "gelu(gate, approximate=tanh) * up",
    },
    cases=[{"x": [9, 302]}, {"x": [12, 2048]}],
)


@geglu.reference
def _(x):
    gate, up = x.chunk(2, -1)
    return F.gelu(gate, approximate="tanh") * up


add_eager(geglu)


def tanh_geglu(x, tanh=torch.tanh, root=ROOT_2_OVER_PI):
    gate, up = x.chunk(2, -1)
    return 0.5 * gate * (1 + tanh(root * (gate + 0.044715 * gate**3))) * up


@geglu.right
@in_f32
def fused(x):
    """Computes in f32, and rounds once."""
    return tanh_geglu(x)


@geglu.right
@in_f32
def by_sigmoid(x):
    """Takes (1 + tanh(u)) / 2 as sigmoid(2u), by tiles."""
    return by_tiles(
        lambda g, u: g * torch.sigmoid(2 * ROOT_2_OVER_PI * g * (1 + 0.044715 * g * g)) * u,
        *x.chunk(2, -1),
    )


@geglu.wrong
@in_f32
def erf_for_tanh(x):
    """Uses the exact GELU."""
    gate, up = x.chunk(2, -1)
    return F.gelu(gate) * up


@geglu.wrong
@in_f32
def overflowing_tanh(x):
    """Builds tanh from e^2u, which overflows for a gate above 10."""
    return tanh_geglu(x, tanh=tanh_from_exp)


@geglu.wrong(dtypes=("f32",))
@in_f32
def short_constant(x):
    """Has sqrt(2 / pi) as 0.7979."""
    return tanh_geglu(x, root=0.7979)


@geglu.wrong
@in_f32
def swapped_halves(x):
    """Takes the second half for the gate."""
    return tanh_geglu(x.roll(x.shape[-1] // 2, -1))


bias_gelu = operator(
    "bias_gelu",
    formula={"y": "gelu(x + bias)"},
    cases=[{"x": [11, 197], "bias": [197]}, {"x": [200, 128], "bias": [128]}],
    gradients=["x", "bias"],
)


@bias_gelu.reference
def _(x, bias):
    return F.gelu(x + bias)


add_eager(bias_gelu)


def normal_share(x):
    return 0.5 * (1 + torch.erf(x * math.sqrt(0.5)))


def normal_density(x):
    return torch.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


def gelu_slope(x):
    return normal_share(x) + x * normal_density(x)


@bias_gelu.right
@in_f32
def fused(x, bias):
    """Computes in f32, and rounds once."""
    return (x + bias) * normal_share(x + bias)


@bias_gelu.right
@in_f32
def by_erfc(x, bias):
    """Uses erfc, by tiles."""
    return by_tiles(lambda z: 0.5 * z * torch.erfc(-z / math.sqrt(2)), x + bias)


@bias_gelu.wrong
@in_f32
def tanh_for_erf(x, bias):
    """Uses the tanh approximation."""
    return F.gelu(x + bias, approximate="tanh")


@bias_gelu.wrong
@in_f32
def quick_gelu(x, bias):
    """Uses x * sigmoid(1.702 x)."""
    return (x + bias) * torch.sigmoid(1.702 * (x + bias))


@bias_gelu.wrong
@in_f32
def bias_by_vector(x, bias):
    """Finds the column once for each flat vector of 4, so one that crosses rows reads on."""
    flat = torch.arange(x.numel())
    column = (flat // 4 * 4) % len(bias) + flat % 4
    return F.gelu(x + F.pad(bias, (0, 4))[column].reshape(x.shape))


@bias_gelu.right(backward=True)
@in_f32
def fused(x, bias, dy):
    """Recomputes in f32, and rounds once."""
    dx = dy * gelu_slope(x + bias)
    return dx, dx.sum(0)


@bias_gelu.right(backward=True)
@in_f32
def two_passes(x, bias, dy, dtype):
    """Stores dx, then sums what it stored by groups of rows."""
    dx = rounded(dy * gelu_slope(x + bias), dtype)
    return dx, split_sum(dx, 0, 8)[0]


@bias_gelu.wrong(backward=True, dtypes=("f32", "f16"))
@in_f32
def tanh_slope(x, bias, dy):
    """Uses the slope of the tanh approximation."""
    dx = torch.ops.aten.gelu_backward(dy, x + bias, approximate="tanh")
    return dx, dx.sum(0)


@bias_gelu.wrong(backward=True)
@in_f32
def slope_without_bias(x, bias, dy):
    """Takes the slope at the saved x, without the bias."""
    dx = dy * gelu_slope(x)
    return dx, dx.sum(0)


@bias_gelu.wrong(backward=True, dtypes=NARROW)
@in_f32
def narrow_dbias(x, bias, dy, dtype):
    """Keeps the bias's gradient in the case's type as it goes down the rows."""
    dx = dy * gelu_slope(x + bias)
    return dx, narrow_sum(dx, dtype, 0)[0]


lstm_cell = operator(
    "lstm_cell",
    formula={
        "i, f, g, o": "split(from_input + from_hidden, axis=-1, num_outputs=4)",
        "new_cell": "sigmoid(f) * cell + sigmoid(i) * tanh(g)",
        "hidden": "sigmoid(o) * tanh(new_cell)",
    },
    outputs=["hidden", "new_cell"],
    cases=[
        {"from_input": [7, 268], "from_hidden": [7, 268], "cell": [7, 67]},
        {"from_input": [16, 1024], "from_hidden": [16, 1024], "cell": [16, 256]},
    ],
)


@lstm_cell.reference
def _(from_input, from_hidden, cell):
    i, f, g, o = (from_input + from_hidden).chunk(4, -1)
    new_cell = torch.sigmoid(f) * cell + torch.sigmoid(i) * torch.tanh(g)
    return torch.sigmoid(o) * torch.tanh(new_cell), new_cell


add_eager(lstm_cell)


def lstm(i, f, g, o, cell, sigmoid=torch.sigmoid, tanh=torch.tanh):
    new_cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)
    return sigmoid(o) * tanh(new_cell), new_cell


@lstm_cell.right
@in_f32
def fused(from_input, from_hidden, cell):
    """Computes in f32, and rounds once."""
    return lstm(*(from_input + from_hidden).chunk(4, -1), cell)


@lstm_cell.right
@in_f32
def two_passes(from_input, from_hidden, cell, dtype):
    """Divides in place of each sigmoid, and reads the stored cell back for the output."""
    i, f, g, o = (from_input + from_hidden).chunk(4, -1)
    new_cell = rounded(cell / (1 + torch.exp(-f)) + g.tanh() / (1 + torch.exp(-i)), dtype)
    return new_cell.tanh() / (1 + torch.exp(-o)), new_cell


@lstm_cell.wrong
@in_f32
def gate_order(from_input, from_hidden, cell):
    """Reads the gates in ONNX's order: input, output, forget, cell."""
    i, o, f, g = (from_input + from_hidden).chunk(4, -1)
    return lstm(i, f, g, o, cell)


@lstm_cell.wrong
@in_f32
def clipped_cell(from_input, from_hidden, cell):
    """Clips the new cell to 50 either way, which nobody asked for."""
    hidden, new_cell = lstm(*(from_input + from_hidden).chunk(4, -1), cell)
    return hidden, new_cell.clamp(-50, 50)


@lstm_cell.wrong
@in_f32
def overflowing_tanh(from_input, from_hidden, cell):
    """Builds tanh from e^2x, which overflows above 44."""
    return lstm(*(from_input + from_hidden).chunk(4, -1), cell, tanh=tanh_from_exp)


@lstm_cell.wrong(dtypes=("f32",))
@in_f32
def estimated_reciprocal(from_input, from_hidden, cell):
    """Its sigmoid uses the processor's estimate of 1 / x without a Newton step."""
    gates = (from_input + from_hidden).chunk(4, -1)
    return lstm(*gates, cell, sigmoid=lambda x: tf32(torch.sigmoid(x)))
