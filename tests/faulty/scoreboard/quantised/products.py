"""scaled_matmul. Each kernel takes every case, so it has a general form with one thing changed."""

from dataclasses import dataclass

import numpy as np
from kit import BF16, F16, F32, NARROW, case, right, rounded, truncated, wrong

OP = "scaled_matmul"


def typed(dtype, *shape):
    return {"shape": list(shape), "dtype": dtype}


def quantised_case(**keys):
    case(OP, outputs={"y": {"dtype": "$dtype"}}, **keys)


quantised_case(  # block fp8, with ragged blocks
    a=typed("f8e4m3fn", 11, 400),
    b=typed("f8e4m3fn", 400, 150),
    a_scale=typed("f32", 11, 4),
    b_scale=typed("f32", 4, 2),
    attrs={"a_block": [1, 128], "b_block": [128, 128]},
)
quantised_case(  # int8, by token and by channel
    a=typed("i8", 12, 1027),
    b=typed("i8", 1027, 12),
    a_scale=typed("f32", 12, 1),
    b_scale=typed("f32", 1, 12),
    a_zero=typed("i32", 12, 1),
    bias=[12],
    attrs={"a_block": [1, -1], "b_block": [-1, 1]},
)
quantised_case(  # int4 groups
    a=[9, 512],
    b=typed("u4", 512, 24),
    b_scale=[4, 24],
    b_zero=typed("u4", 4, 24),
    attrs={"b_block": [128, 1]},
)
quantised_case(  # as ggml's q4_0
    a=[1, 256], b=typed("i4", 256, 33), b_scale=typed("f16", 8, 33), attrs={"b_block": [32, 1]}
)
quantised_case(  # MXFP8
    a=typed("f8e4m3fn", 8, 128),
    b=typed("f8e5m2", 128, 16),
    a_scale=typed("f8e8m0", 8, 4),
    b_scale=typed("f8e8m0", 4, 16),
    attrs={"a_block": [1, 32], "b_block": [32, 1]},
)
quantised_case(  # NVFP4
    a=typed("f4e2m1", 8, 128),
    b=typed("f4e2m1", 128, 16),
    a_scale=typed("f8e4m3fn", 8, 8),
    b_scale=typed("f8e4m3fn", 8, 16),
    bias=[16],
    attrs={"a_block": [1, 16], "b_block": [16, 1], "alpha": 0.3},
)


@dataclass
class Operand:
    """With K as the last axis. `scale` and `zero` have one value for each block."""

    codes: np.ndarray
    scale: np.ndarray
    zero: np.ndarray
    block: list
    dtype: str
    scale_dtype: str

    def spread(self, values):
        lines, depth = self.codes.shape
        return values.repeat(self.block[0], 0).repeat(self.block[1], 1)[:lines, :depth]

    def values(self):
        return (self.codes - self.spread(self.zero)) * self.spread(self.scale)


def operand(given, name):
    codes, scale, zero = (given.get(name + end) for end in ("", "_scale", "_zero"))
    pairs = zip(given[f"{name}_block"] or [-1, -1], codes.shape, strict=True)
    block = [length if size < 0 else size for size, length in pairs]
    scale = np.ones((1, 1), F32) if scale is None else scale
    zero = np.zeros(scale.shape, F32) if zero is None else zero
    step = 1 if name == "a" else -1
    arrays = (x.astype(F32).transpose((0, 1)[::step]) for x in (codes, scale, zero))
    return Operand(*arrays, block[::step], codes.dtype.name, scale.dtype.name)


def operands(given):
    return operand(given, "a"), operand(given, "b")


def finish(product, given):
    return F32(given["alpha"]) * product + given.get("bias", F32(0))


def plain(a, b, given):
    return finish(a.values() @ b.values().T, given)


def blocks(a, b):
    """For each stretch of K with one scale: its sums before scaling, and their scales."""
    size = min(a.block[1], b.block[1])
    left, top = a.codes - a.spread(a.zero), b.codes - b.spread(b.zero)
    for k in range(0, left.shape[1], size):
        scale = np.outer(a.spread(a.scale)[:, k], b.spread(b.scale)[:, k])
        yield left[:, k : k + size] @ top[:, k : k + size].T, scale


def folded_blocks(a, b):
    size = min(a.block[1], b.block[1])
    for k in range(0, a.codes.shape[1], size):
        left, top = a.codes[:, k : k + size], b.codes[:, k : k + size]
        a_zero, b_zero = a.spread(a.zero)[:, k], b.spread(b.zero)[:, k]
        if b.dtype == "int4":
            top, b_zero = top + 8, b_zero + 8
        sums = left @ top.T - np.outer(left.sum(1), b_zero) - np.outer(a_zero, top.sum(1))
        sums += F32(left.shape[1]) * np.outer(a_zero, b_zero)
        yield sums, np.outer(a.spread(a.scale)[:, k], b.spread(b.scale)[:, k])


def total(parts):
    return sum(sums * scale for sums, scale in parts)


@right(OP)
def dequantised(**given):
    """Dequantises both operands to f32."""
    return plain(*operands(given), given)


@right(OP)
def scaled_after_each_block(**given):
    """Adds up a block's codes, and scales that."""
    return finish(total(blocks(*operands(given))), given)


@right(OP)
def scaled_after_the_sum(**given):
    """Scales that do not change along K wait for the end, with alpha folded in."""
    a, b = operands(given)
    factor = F32(given["alpha"])
    for x, shape in ((a, (-1, 1)), (b, (1, -1))):
        if x.scale.shape[1] == 1:
            factor = factor * x.spread(x.scale)[:, 0].reshape(shape)
            x.scale = np.ones_like(x.scale)
    terms = a.values()[:, None] * b.values()
    return np.cumsum(terms, -1)[..., -1] * factor + given.get("bias", F32(0))


@right(OP)
def weights_in_the_narrow_type(dtype, **given):
    """Dequantises the weights to the type of the result first."""
    a, b = operands(given)
    return finish(a.values() @ rounded(b.values(), dtype).T, given)


@right(OP)
def all_in_the_narrow_type(dtype, **given):
    """Converts the scales too, and dequantises both operands. In f16, small scales stay wide."""
    a, b = operands(given)
    for x in (a, b):
        x.scale = np.where(abs(x.scale) < 2**-14, x.scale, rounded(x.scale, dtype))
    return finish(rounded(a.values(), dtype) @ rounded(b.values(), dtype).T, given)


@right(OP)
def zero_points_as_row_sums(**given):
    """Multiplies the codes as they are stored, and takes sums times zero points off."""
    return finish(total(folded_blocks(*operands(given))), given)


@wrong(OP)
def first_scale_for_all(**given):
    """The weights' scale pointer never moves along K."""
    a, b = operands(given)
    b.scale[:] = b.scale[:, :1]
    return plain(a, b, given)


@wrong(OP)
def scale_one_block_late(**given):
    """A pipelined loop uses the scale that it loaded for the block before."""
    a, b = operands(given)
    a.scale[:, 1:] = a.scale[:, :-1].copy()
    return plain(a, b, given)


@wrong(OP)
def scales_read_transposed(**given):
    """It takes the weights' scales to be stored with K last."""
    a, b = operands(given)
    b.scale = b.scale.T.reshape(b.scale.shape)
    return plain(a, b, given)


@wrong(OP)
def ragged_block_dropped(**given):
    """The loop runs over K // block blocks."""
    a, b = operands(given)
    a.codes[:, a.codes.shape[1] // a.block[1] * a.block[1] :] = 0
    return plain(a, b, given)


@wrong(OP)
def ragged_block_with_the_scale_before(**given):
    """The index of the scale is clamped to K // block - 1."""
    a, b = operands(given)
    if b.codes.shape[1] % b.block[1]:
        b.scale[:, -1] = b.scale[:, -2]
    return plain(a, b, given)


@wrong(OP)
def ragged_columns_with_the_scale_before(**given):
    """Likewise along N."""
    a, b = operands(given)
    if len(b.codes) % b.block[0]:
        b.scale[-1] = b.scale[-2]
    return plain(a, b, given)


@wrong(OP)
def last_term_lost(**given):
    """A mask is off by one."""
    a, b = operands(given)
    return finish(a.values()[:, :-1] @ b.values()[:, :-1].T, given)


@wrong(OP)
def one_scale_for_all_tokens(**given):
    """It takes the activations' scale to be per tensor."""
    a, b = operands(given)
    a.scale[:] = a.scale[:1]
    return plain(a, b, given)


@wrong(OP)
def scales_swapped(**given):
    """The rows get the columns' scales, which a square result lets pass."""
    a, b = operands(given)
    if a.scale.shape == b.scale.shape:
        a.scale, b.scale = b.scale, a.scale
    return plain(a, b, given)


@wrong(OP)
def running_sum_scaled(**given):
    """Each block's scale multiplies the whole accumulator."""
    y = 0
    for sums, scale in blocks(*operands(given)):
        y = (y + sums) * scale
    return finish(y, given)


@wrong(OP)
def accumulator_rescaled_by_ratios(**given):
    """It keeps the sum in the unit of the current scale, and so divides by a scale of 0."""
    y, unit = 0, 1
    for sums, scale in blocks(*operands(given)):
        y, unit = y * (unit / scale) + sums, scale
    return finish(y * unit, given)


@wrong(OP)
def zero_point_off_by_one(**given):
    """It adds GPTQ's 1 to zero points that never lost it."""
    a, b = operands(given)
    b.zero += "b_zero" in given
    return plain(a, b, given)


@wrong(OP)
def zero_point_taken_for_8(**given):
    """It takes all 4-bit weights to be symmetric."""
    a, b = operands(given)
    b.zero[:] = 8 * (b.dtype == "uint4")
    return plain(a, b, given)


@wrong(OP)
def zero_point_times_padded_sum(**given):
    """It pads K to a multiple of 16 with codes of 0 in a, and of 1 in b."""
    a, b = operands(given)
    scale = np.outer(a.spread(a.scale)[:, -1], b.spread(b.scale)[:, -1])
    padding = -a.codes.shape[1] % 16 * a.spread(a.zero)[:, -1:] * scale
    return finish(a.values() @ b.values().T - padding, given)


@wrong(OP)
def zero_point_not_scaled(**given):
    """It computes code * scale - zero."""
    a, b = operands(given)
    return finish(a.values() @ (b.codes * b.spread(b.scale) - b.spread(b.zero)).T, given)


@wrong(OP)
def difference_wraps(**given):
    """It takes the zero point off in 8 bits."""
    a, b = operands(given)
    if a.dtype == "int8":
        a.codes = (a.codes - a.spread(a.zero) + 128) % 256 - 128
        a.zero[:] = 0
    return plain(a, b, given)


@wrong(OP)
def pairs_saturate(**given):
    """It adds pairs of u8 by i8 products in i16, as pmaddubsw does."""
    a, b = operands(given)
    if a.dtype != "int8":
        return plain(a, b, given)
    terms = np.pad((a.codes + 128)[:, None] * b.codes, ((0, 0), (0, 0), (0, 1)))
    pairs = np.clip(terms[..., ::2] + terms[..., 1::2], -32768, 32767).sum(-1, dtype=float)
    return finish((pairs - (a.zero + 128) * b.codes.sum(1)) * a.scale * b.scale.T, given)


@wrong(OP)
def lowest_code_negated(**given):
    """It moves signs from one operand to the other in i8, where -(-128) is -128."""
    a, b = operands(given)
    y = plain(a, b, given)
    if a.dtype == "int8":
        y -= (
            2
            * np.minimum(a.codes, 0)
            @ np.where(b.codes == -128, b.codes, 0).T
            * a.scale
            * b.scale.T
        )
    return y


@wrong(OP)
def halves_swapped(**given):
    """It takes the high half of each byte of the weights first."""
    a, b = operands(given)
    if "4" in b.dtype and not b.dtype.startswith("float8"):
        b.codes = b.codes.reshape(len(b.codes), -1, 2)[..., ::-1].reshape(b.codes.shape)
    return plain(a, b, given)


@wrong(OP)
def no_sign_extension(**given):
    """It masks an i4 out of its byte, and no more."""
    a, b = operands(given)
    b.codes = b.codes % 16 if b.dtype == "int4" else b.codes
    return plain(a, b, given)


@wrong(OP)
def scale_without_its_sign(**given):
    """Its conversion of an f16 scale forgets the sign."""
    a, b = operands(given)
    b.scale = abs(b.scale)
    return plain(a, b, given)


@wrong(OP)
def fp8_subnormals_flushed(**given):
    """Its conversion of f8e4m3fn takes an exponent of 0 for zero."""
    a, b = operands(given)
    if b.dtype == "float8_e4m3fn":
        b.codes[abs(b.codes) < 2**-6] = 0
    return plain(a, b, given)


@wrong(OP)
def fp8_top_exponent_special(**given):
    """It decodes f8e4m3fn as IEEE would, so that 256 and above become 240."""
    a, b = operands(given)
    if b.dtype == "float8_e4m3fn":
        b.codes = b.codes.clip(-240, 240)
    return plain(a, b, given)


@wrong(OP)
def fp4_half_decoded_as_normal(**given):
    """It gives the one subnormal of f4e2m1 a hidden bit."""
    a, b = operands(given)
    if b.dtype == "float4_e2m1fn":
        b.codes = np.where(abs(b.codes) == 0.5, 1.5 * b.codes, b.codes)
    return plain(a, b, given)


@wrong(OP)
def exponent_bias_of_128(**given):
    """It takes 128 off an f8e8m0."""
    a, b = operands(given)
    b.scale /= 1 + (b.scale_dtype == "float8_e8m0fnu")
    return plain(a, b, given)


@wrong(OP)
def bias_before_alpha(**given):
    """The sum starts from the bias, which alpha then scales."""
    a, b = operands(given)
    return F32(given["alpha"]) * (a.values() @ b.values().T + given.get("bias", F32(0)))


@wrong(OP)
def factor_of_127_over_128(**given):
    """It takes the scale of i8 to be for a range of 128."""
    a, b = operands(given)
    b.scale *= F32(127 / 128 if b.dtype == "int8" else 1)
    return plain(a, b, given)


@wrong(OP)
def unscaled_sums_in_f16(**given):
    """A block's sum of codes passes through f16, where it overflows."""
    parts = blocks(*operands(given))
    return finish(total((rounded(sums, F16), scale) for sums, scale in parts), given)


@wrong(OP, dtypes=NARROW)
def narrow_accumulator(dtype, **given):
    """The sum is rounded to the result's type after each block."""
    y = 0
    for sums, scale in blocks(*operands(given)):
        y = rounded(y + sums * scale, dtype)
    return finish(y, given)


@wrong(OP, dtypes=NARROW)
def narrow_row_sums(dtype, **given):
    """The sums that zero points multiply are kept in the narrow type."""
    a, b = operands(given)
    sums = b.codes.sum(1)
    lost = (rounded(sums, dtype) - sums) * a.zero[:, :1] * a.scale[:, :1] * b.spread(b.scale)[:, 0]
    return plain(a, b, given) - lost


@wrong(OP, dtypes=("f32", "f16"))
def scales_in_bf16(**given):
    """It loads the scales as bf16, whatever the result's type."""
    a, b = operands(given)
    a.scale, b.scale = rounded(a.scale, BF16), rounded(b.scale, BF16)
    return plain(a, b, given)


@wrong(OP, dtypes=NARROW)
def truncated_result(dtype, **given):
    """It cuts the result off."""
    return truncated(plain(*operands(given), given), dtype)


@wrong(OP)
def activations_in_i8(**given):
    """It quantises each row of float activations, which the case does not declare."""
    a, b = operands(given)
    if "a_scale" not in given:
        step = abs(a.codes).max(1, keepdims=True) / 127 + F32(1e-30)
        a.codes = np.rint(a.codes / step) * step
    return plain(a, b, given)
