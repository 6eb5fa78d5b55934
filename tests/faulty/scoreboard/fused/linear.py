"""Matrix products and a convolution, fused with their epilogues."""

# ruff: noqa: F811
import torch
import torch.nn.functional as F
from fused_kit import NARROW, operator
from fused_parts import (
    add_eager,
    in_f32,
    narrow_matmul,
    padded,
    rounded,
    split_matmul,
    tf32,
    tiles,
    whole,
)

linear_relu = operator(
    "linear_relu",
    formula={"y": "relu(x @ transpose(weight) + bias)"},
    cases=[
        {"x": [17, 139], "weight": [45, 139], "bias": [45]},
        {"x": [16, 1024], "weight": [24, 1024], "bias": [24]},
    ],
)


@linear_relu.reference
def _(x, weight, bias):
    return torch.relu(x @ weight.T + bias)


add_eager(linear_relu)


@linear_relu.right
@in_f32
def fused(x, weight, bias):
    """Computes in f32, and rounds once."""
    return torch.relu(x @ weight.T + bias)


@linear_relu.right
@in_f32
def blocked(x, weight, bias):
    """Starts the accumulator at the bias, and adds the tiles from last to first."""
    return torch.relu(sum((x[:, t] @ weight.T[t] for t in tiles(x.shape[1])[::-1]), bias))


@linear_relu.wrong
@in_f32
def bias_in_each_split(x, weight, bias):
    """Splits a long inner axis into parts of 512, and each part adds the bias."""
    return torch.relu(sum(x[:, t] @ weight.T[t] + bias for t in tiles(x.shape[1], 512)))


@linear_relu.wrong(dtypes=NARROW)
@in_f32
def narrow_accumulator(x, weight, bias, dtype):
    """Keeps the accumulator in the case's type."""
    return torch.relu(narrow_matmul(x, weight.T, dtype) + bias)


@linear_relu.wrong(dtypes=("f32",))
@in_f32
def tf32_operands(x, weight, bias):
    """Multiplies in TF32."""
    return torch.relu(tf32(x) @ tf32(weight).T + bias)


@linear_relu.wrong(dtypes=("bf16",))
@in_f32
def through_f16(x, weight, bias):
    """Converts bf16 operands to f16, the only type that its product has."""
    return torch.relu(rounded(x, torch.float16) @ rounded(weight, torch.float16).T + bias)


@linear_relu.wrong
@in_f32
def skips_inner_tail(x, weight, bias):
    """Loops over full steps of 8 along the inner axis only."""
    end = whole(x.shape[1], 8)
    return torch.relu(x[:, :end] @ weight.T[:end] + bias)


mlp = operator(
    "mlp",
    formula={"hidden": "gelu(x @ w1 + b1)", "y": "hidden @ w2 + b2"},
    cases=[
        {"x": [13, 27], "w1": [27, 107], "b1": [107], "w2": [107, 27], "b2": [27]},
        {"x": [32, 48], "w1": [48, 512], "b1": [512], "w2": [512, 48], "b2": [48]},
    ],
)


@mlp.reference
def _(x, w1, b1, w2, b2):
    return F.gelu(x @ w1 + b1) @ w2 + b2


add_eager(mlp)


@mlp.right
@in_f32
def fused(x, w1, b1, w2, b2):
    """Computes in f32, and rounds once."""
    return F.gelu(x @ w1 + b1) @ w2 + b2


@mlp.right
@in_f32
def blocked(x, w1, b1, w2, b2, dtype):
    """Makes a tile of the hidden layer at a time, and rounds it for the second product."""
    return sum(rounded(F.gelu(x @ w1[:, t] + b1[t]), dtype) @ w2[t] for t in tiles(len(b1))) + b2


@mlp.wrong(dtypes=("f32",))
@in_f32
def tanh_for_erf(x, w1, b1, w2, b2):
    """Uses the tanh approximation."""
    return F.gelu(x @ w1 + b1, approximate="tanh") @ w2 + b2


@mlp.wrong(dtypes=("f32", "f16"))
@in_f32
def bf16_hidden(x, w1, b1, w2, b2):
    """Keeps the hidden layer in bf16, whatever the case's type."""
    return rounded(F.gelu(x @ w1 + b1), torch.bfloat16) @ w2 + b2


@mlp.wrong(dtypes=NARROW)
@in_f32
def accumulates_in_output(x, w1, b1, w2, b2, dtype):
    """Adds each step of the second product into the 16-bit output."""
    return narrow_matmul(F.gelu(x @ w1 + b1), w2, dtype) + b2


@mlp.wrong
@in_f32
def bias_after_activation(x, w1, b1, w2, b2):
    """Its epilogue runs the activation first, and the bias second."""
    return (F.gelu(x @ w1) + b1) @ w2 + b2


lora = operator(
    "lora",
    formula={"low": "x @ down", "y": "x @ weight + (low @ up) * (alpha / down.shape[1])"},
    attrs={"alpha": 16.0},
    cases=[
        {"x": [15, 83], "weight": [83, 41], "down": [83, 12], "up": [12, 41]},
        {"x": [64, 256], "weight": [256, 64], "down": [256, 8], "up": [8, 64]},
    ],
    gradients=["x", "down", "up"],
)


@lora.reference
def _(x, weight, down, up, alpha):
    return x @ weight + (x @ down @ up) * (alpha / down.shape[1])


add_eager(lora)


@lora.right
@in_f32
def fused(x, weight, down, up, alpha):
    """Computes in f32, and rounds once."""
    return x @ weight + (x @ down @ up) * (alpha / len(up))


@lora.right
@in_f32
def shrink_and_expand(x, weight, down, up, alpha, dtype):
    """Stores the base product, then adds the adapter's to it, scaled at the low rank."""
    low = split_matmul(x, down) * (alpha / len(up))
    return rounded(split_matmul(x, weight), dtype) + low @ up


@lora.wrong
@in_f32
def integer_scale(x, weight, down, up, alpha):
    """Divides alpha by the rank as integers."""
    return x @ weight + (x @ down @ up) * (alpha // len(up))


@lora.wrong
@in_f32
def padded_rank(x, weight, down, up, alpha):
    """Pads the rank with zeros to a multiple of 8, and divides alpha by the padded rank."""
    down, up = padded(down, 8), padded(up.T, 8).T
    return x @ weight + (x @ down @ up) * (alpha / len(up))


@lora.wrong(dtypes=("f32", "bf16"))
@in_f32
def f16_buffer(x, weight, down, up, alpha):
    """Keeps the low-rank product in an f16 buffer, whatever the case's type."""
    return x @ weight + (rounded(x @ down, torch.float16) @ up) * (alpha / len(up))


@lora.right(backward=True)
@in_f32
def fused(x, weight, down, up, dy, alpha):
    """Recomputes in f32, and rounds once."""
    scaled = dy * (alpha / len(up))
    dlow = scaled @ up.T
    return dy @ weight.T + dlow @ down.T, x.T @ dlow, (x @ down).T @ scaled


@lora.right(backward=True)
@in_f32
def blocked(x, weight, down, up, dy, alpha, dtype):
    """Starts from the stored low-rank product, splits its sums, and scales last."""
    scale, low, dlow = alpha / len(up), rounded(x @ down, dtype), split_matmul(dy, up.T)
    dx = split_matmul(dy, weight.T) + (dlow @ down.T) * scale
    return dx, split_matmul(x.T, dlow, 8) * scale, split_matmul(low.T, dy, 8) * scale


@lora.wrong(backward=True)
@in_f32
def dx_without_adapter(x, weight, down, up, dy, alpha):
    """Sends the gradient to x through the base weight only."""
    scaled = dy * (alpha / len(up))
    return dy @ weight.T, x.T @ (scaled @ up.T), (x @ down).T @ scaled


@lora.wrong(backward=True)
@in_f32
def scales_twice(x, weight, down, up, dy, alpha):
    """Scales dy, though the low-rank product that it saved was scaled already."""
    scale = alpha / len(up)
    dlow = dy * scale @ up.T
    return dy @ weight.T + dlow @ down.T, x.T @ dlow, (x @ down * scale).T @ (dy * scale)


def conv_case(x, filters):
    each = [filters]
    variance = {"shape": each, "fill": {"uniform": [0.01, 2]}}
    weight = [filters, x[1], 3, 3]
    return {
        "x": x,
        "weight": weight,
        "bias": each,
        "gain": each,
        "shift": each,
        "mean": each,
        "variance": variance,
    }


conv_norm_relu = operator(
    "conv_norm_relu",
    formula={
        "filtered": "conv(x, weight, bias, pads=[1, 1, 1, 1])",
        "y": "relu(batch_norm(filtered, gain, shift, mean, variance, epsilon=epsilon))",
    },
    attrs={"epsilon": 1e-5},
    cases=[conv_case([2, 5, 9, 11], 7), conv_case([1, 32, 14, 14], 16)],
)


@conv_norm_relu.reference
def _(x, weight, bias, gain, shift, mean, variance, epsilon):
    filtered = F.conv2d(x, weight, bias, padding=1)
    return torch.relu(F.batch_norm(filtered, mean, variance, gain, shift, eps=epsilon))


add_eager(conv_norm_relu)


def folded(x, weight, factor, offset, padding=1):
    return torch.relu(F.conv2d(x, weight * factor[:, None, None, None], offset, padding=padding))


@conv_norm_relu.right
@in_f32
def fused(x, weight, bias, gain, shift, mean, variance, epsilon):
    """Unfolds the image for one product, and normalises the accumulator."""
    filtered = split_matmul(weight.flatten(1), F.unfold(x, 3, padding=1)).mT + bias
    y = torch.relu((filtered - mean) / torch.sqrt(variance + epsilon) * gain + shift)
    return y.mT.unflatten(-1, x.shape[2:]).contiguous()


@conv_norm_relu.right
@in_f32
def folded_in_f32(x, weight, bias, gain, shift, mean, variance, epsilon):
    """Folds the norm into f32 filters and their bias."""
    factor = gain * torch.rsqrt(variance + epsilon)
    return folded(x, weight, factor, (bias - mean) * factor + shift)


@conv_norm_relu.wrong(dtypes=("f32",))
@in_f32
def no_epsilon(x, weight, bias, gain, shift, mean, variance, epsilon):
    """Folds without epsilon."""
    factor = gain * torch.rsqrt(variance)
    return folded(x, weight, factor, (bias - mean) * factor + shift)


@conv_norm_relu.wrong
@in_f32
def bias_not_scaled(x, weight, bias, gain, shift, mean, variance, epsilon):
    """Adds the convolution's bias to the folded one as it is."""
    factor = gain * torch.rsqrt(variance + epsilon)
    return folded(x, weight, factor, bias - mean * factor + shift)


@conv_norm_relu.wrong
@in_f32
def rows_run_on(x, weight, bias, gain, shift, mean, variance, epsilon):
    """Checks only the flat index, so the side padding reads the neighbouring rows."""
    width = x.shape[-1]
    image = F.pad(x.flatten(2), (width + 1, width + 1)).unfold(-1, width + 2, width)
    factor = gain * torch.rsqrt(variance + epsilon)
    return folded(image, weight, factor, (bias - mean) * factor + shift, padding=0)


@conv_norm_relu.wrong(dtypes=NARROW)
@in_f32
def narrow_accumulator(x, weight, bias, gain, shift, mean, variance, epsilon, dtype):
    """Keeps a plain loop's sum over the taps in the case's type."""
    filtered = narrow_matmul(weight.flatten(1), F.unfold(x, 3, padding=1), dtype, 1).mT + bias
    y = torch.relu((filtered - mean) / torch.sqrt(variance + epsilon) * gain + shift)
    return y.mT.unflatten(-1, x.shape[2:]).contiguous()
