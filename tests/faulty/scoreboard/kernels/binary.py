"""Element-wise operators of several inputs, conversions, sum and allclose."""

import numpy as np
from kit import BF16, F16, F32, NARROW, case, right, rounded, truncated, wrong

case("add sub mul div max greater", a=[5, 6, 37], b=[5, 6, 37])
case("add sub mul div max greater", a=[5, 6, 37], b=[6, 1])
case("mod", a=[9, 67], b=[9, 67], attrs={"fmod": True})
case("pow", a=[9, 67], b=[9, 67], plain={"a": {"uniform": [0.01, 4]}})
case("prelu", x=[3, 6, 37], slope=[6, 1])
case("where", condition={"shape": [9, 67], "dtype": "bool"}, a=[9, 67], b=[9, 67])
case("sum", x=([9, 67],) * 9)
case("allclose", a=[9, 67], b=[9, 67], attrs={"rtol": 0.02, "atol": 0.001})
case("cast", x=[9, 67], attrs={"to": "bf16"})
case("cast", x=[9, 67], attrs={"to": "f16"})

STEPS = {"scale": {"uniform": [0.01, 0.05]}}
ZEROS = {"shape": [6], "dtype": "i8"}
case("quantize_linear", x=[5, 6, 37], scale=[6], zero_point=ZEROS, plain=STEPS)
CODES = {"shape": [5, 6, 37], "dtype": "i8"}
case("dequantize_linear", x=CODES, scale=[6], zero_point=ZEROS, plain=STEPS)


def summed_to(gradient, like):
    """Undoes broadcasting."""
    shape = (1,) * (gradient.ndim - like.ndim) + like.shape
    axes = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return gradient.sum(axes).reshape(like.shape)


@wrong("add", pattern="biased", dtypes=NARROW)
def store_truncates(a, b, dtype):
    """The store drops the low bits."""
    return truncated(a + b, dtype)


@wrong("add")
def broadcast_by_modulo(a, b):
    """b is indexed by i % size, which is right only for trailing axes."""
    return a + np.resize(b, a.shape)


@wrong("sub", pattern="scaled")
def operands_swapped(a, b):
    """The broadcasting path swaps its operands, as if the operator commuted."""
    return a - b if a.shape == b.shape else b - a


@wrong("mul", pattern="tail")
def tail_of_row(a, b):
    """The masked load of b after the last 8 of a row gives zeros."""
    y = a * b
    y[..., y.shape[-1] // 8 * 8 :] = 0
    return y


@wrong("div", pattern="precision")
def rough_reciprocal(a, b):
    """a times a 12-bit reciprocal estimate, with no Newton step."""
    return a * ((1 / b).view(np.uint32) & np.uint32(0xFFFFF800)).view(F32)


@wrong("div")
def guarded_divisor(a, b):
    """1e-6 is added to the divisor, against division by zero."""
    return a / (b + 1e-6)


@right("max")
def unordered_checked(a, b):
    """Takes a if it is greater or NaN."""
    return np.where((a > b) | np.isnan(a), a, b)


@wrong("max")
def nan_one_sided(a, b):
    """a > b ? a : b, which loses a NaN in a."""
    return np.where(a > b, a, b)


@wrong("greater")
def or_equal(a, b):
    """>= for >."""
    return a >= b


@wrong("mod")
def sign_of_divisor(a, b):
    """Python's remainder, where C's is asked for."""
    return np.mod(a, b)


@wrong("pow")
def through_log(a, b):
    """exp(b * log(a)), which is NaN for a negative base and a whole exponent, and for 0^0."""
    return np.exp(b.astype(float) * np.log(a.astype(float)))


@wrong("prelu")
def by_maximum(x, slope):
    """max(x, slope * x), which holds only for slopes up to 1."""
    return np.maximum(x, slope * x)


@wrong("where")
def blended(condition, a, b):
    """c * a + (1 - c) * b, which lets through a NaN or an infinity that was not chosen."""
    return condition * a + ~condition * b


@wrong("add_backward")
def update_lost(a, b, dy):
    """Blocks add into a broadcast db without atomics, and only the last batch's share stays."""
    return dy, dy if a.shape == b.shape else summed_to(dy[-1], b)


@wrong("div_backward", pattern="scaled")
def sign_lost(a, b, dy):
    """db lacks its minus."""
    return dy / b, summed_to(dy * (a / b) / b, b)


@wrong("max_backward")
def tie_counted_twice(a, b, dy):
    """At a tie both inputs get the whole gradient."""
    return dy * ~(a < b), summed_to(dy * ~(b < a), b)


@wrong("sum", pattern="precision", dtypes=NARROW)
def narrow_running_sum(x, dtype):
    """Each input is added into the output tensor, which rounds every time."""
    y = x[0]
    for term in x[1:]:
        y = rounded(y + term, dtype)
    return y


@wrong("sum")
def ninth_dropped(x):
    """Inputs go in batches of 8, and the remainder is forgotten."""
    return sum(x[: len(x) // 8 * 8])


@wrong("allclose")
def scaled_by_a(a, b, rtol, atol):
    """rtol multiplies the wrong operand."""
    return np.isclose(b.astype(float), a.astype(float), rtol, atol).all()


@wrong("allclose")
def tail_unchecked(a, b, rtol, atol):
    """Elements after the last block of 32 are never compared."""
    return np.isclose(a.astype(float), b.astype(float), rtol, atol).flat[: a.size // 32 * 32].all()


@wrong("allclose")
def nan_is_close(a, b, rtol, atol):
    """It looks for a difference above the tolerance, which a NaN never is."""
    return not (abs(a.astype(float) - b) > atol + rtol * abs(b.astype(float))).any()


@wrong("cast", pattern="biased")
def bits_dropped(x, outputs):
    """It shifts the low bits out."""
    return truncated(x, outputs[0].dtype)


@wrong("cast", dtypes=("f32", "f16"))
def ties_away(x, outputs):
    """To bf16, it adds 0x8000 and shifts, without the step to even."""
    if outputs[0].dtype != BF16:
        return x
    return np.where(np.isnan(x), x, ((x.view(np.uint32) + 0x8000) >> 16 << 16).view(F32))


@wrong("cast")
def subnormals_flushed(x, outputs):
    """To f16, whatever is below the smallest normal number becomes 0."""
    return np.where(abs(x) < 2**-14, 0, x) if outputs[0].dtype == F16 else x


def quantized(steps, zero_point, low=-128):
    return np.clip(steps + zero_point[:, None], low, 127)


@wrong("quantize_linear")
def halves_away(x, scale, zero_point):
    """roundf, which takes halves away from zero."""
    steps = (x / scale[:, None]).astype(float)
    return quantized(np.trunc(steps + np.copysign(0.5, steps)), zero_point)


@wrong("quantize_linear")
def wraps(x, scale, zero_point):
    """Nothing is clamped before the narrowing store."""
    return (np.rint(x / scale[:, None]) + zero_point[:, None]).astype(np.int32)


@wrong("quantize_linear")
def symmetric_range(x, scale, zero_point):
    """It clamps at -127."""
    return quantized(np.rint(x / scale[:, None]), zero_point, low=-127)


@wrong("quantize_linear")
def zero_point_before_rounding(x, scale, zero_point):
    """An odd zero point, added first, sends ties the other way."""
    return np.clip(np.rint(x / scale[:, None] + zero_point[:, None]), -128, 127)


@wrong("dequantize_linear")
def difference_wraps(x, scale, zero_point):
    """x - zero_point is taken in 8 bits."""
    return (x - zero_point[:, None]) * scale[:, None]


@right("div")
def by_reciprocal(a, b):
    """a * (1 / b)."""
    return a * (1 / b)


@right("mul_backward")
def product_rule(a, b, dy):
    """Products in f32, then summed over the broadcast axes."""
    return dy * b, summed_to(dy * a, b)


@right("max_backward")
def tie_shared(a, b, dy):
    """At a tie each input gets half."""
    share = np.where(a == b, F32(0.5), F32(1))
    return dy * share * ~(a < b), summed_to(dy * share * ~(b < a), b)


@right("sum")
def backwards(x):
    """From the last input to the first."""
    return sum(reversed(x))


@right("quantize_linear")
def f32_division(x, scale, zero_point):
    """The definition, with the quotient in f32."""
    return quantized(np.rint(x / scale[:, None]), zero_point)


@right("dequantize_linear")
def widened(x, scale, zero_point):
    """The difference in f32, then one product."""
    return (x.astype(F32) - zero_point[:, None]) * scale[:, None]


@right("allclose")
def in_f64(a, b, rtol, atol):
    """NumPy's, on widened values."""
    return np.allclose(a.astype(float), b.astype(float), rtol, atol)
