"""Element-wise operators of one input."""

import math

import numpy as np
from kit import F16, F32, NARROW, case, right, rounded, truncated, wrong

case("relu exp tanh sigmoid gelu softplus elu erf swish hard_swish mish sin round", x=[7, 149])
case("sqrt log", x=[7, 149], plain={"x": {"uniform": [0.01, 4]}})
case("leaky_relu", x=[7, 149], attrs={"alpha": 0.2})
case("clip", x=[7, 149], attrs={"min": 0, "max": 6})


def erf(x):
    return np.frompyfunc(math.erf, 1, 1)(x).astype(F32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@wrong("relu", pattern="tail")
def tail_copied(x):
    """The scalar loop after the last vector of 16 copies without clamping."""
    y = np.maximum(x, 0).ravel()
    y[x.size // 16 * 16 :] = x.ravel()[x.size // 16 * 16 :]
    return y.reshape(x.shape)


@right("relu")
def negatives_cleared(x):
    """Selects 0 where x is below it, which NaN is not."""
    return np.where(x < 0, 0, x)


@wrong("relu")
def nan_dropped(x):
    """fmaxf, which turns NaN into 0."""
    return np.fmax(x, 0)


@wrong("sigmoid", pattern="unwritten")
def grid_rounded_down(x, out):
    """The launch has n / 256 blocks, not the ceiling of it."""
    whole = x.size // 256 * 256
    out.flat[:whole] = sigmoid(x).astype(out.dtype).flat[:whole]


@wrong("sigmoid")
def ratio_overflows(x):
    """exp(x) / (1 + exp(x)), which is NaN above 88."""
    return np.exp(x) / (1 + np.exp(x))


@wrong("tanh")
def from_exp(x):
    """(exp(2x) - 1) / (exp(2x) + 1), which is NaN above 44."""
    return (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1)


@wrong("tanh", dtypes=("f32", "f16"))  # no bf16 input gives another result
def pade(x):
    """A 7/6 Pade approximant, clamped: off by 1e-4 near 5."""
    x = np.clip(x, -4.97, 4.97)
    s = x * x
    return x * (135135 + s * (17325 + s * (378 + s))) / (135135 + s * (62370 + s * (3150 + 28 * s)))


@wrong("exp")
def cubic(x):
    """A cubic after range reduction, as fast-math libraries have: off by 1e-4."""
    t = np.clip(x.astype(float), -200, 200) * math.log2(math.e)
    f = t - np.floor(t)
    return np.exp2(np.floor(t)) * (1 + f * (0.695976 + f * (0.224940 + f * 0.079083)))


@wrong("exp", dtypes=("f32", "bf16"))
def clamped_early(x):
    """The argument is clamped to 80, which loses the last of the range."""
    return np.exp(np.minimum(x, 80))


@wrong("gelu")
def tanh_form(x):
    """The tanh form, where the exact one is asked for."""
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))


@wrong("gelu")
def quick(x):
    """x * sigmoid(1.702 x)."""
    return x * sigmoid(1.702 * x)


@wrong("softplus")
def no_threshold(x):
    """log(1 + exp(x)) as written, which is infinite above 88."""
    return np.log1p(np.exp(x))


@wrong("softplus", dtypes=("f32", "f16"))  # no bf16 input gives another result
def low_threshold(x):
    """It gives x itself from 5 on, not from 20."""
    return np.where(x > 5, x, np.log1p(np.exp(x)))


@wrong("swish", pattern="biased", dtypes=NARROW)
def store_truncates(x, dtype):
    """The store drops the low bits."""
    return truncated(x * sigmoid(x), dtype)


@wrong("swish", pattern="precision", dtypes=("f32",))
def half_sigmoid(x):
    """The sigmoid comes from an f16 routine."""
    return x * rounded(sigmoid(x), F16)


@wrong("hard_swish")
def sixth_mistyped(x):
    """0.1666 for one sixth."""
    return x * np.clip(x * 0.1666 + 0.5, 0, 1)


@wrong("erf")
def three_terms(x):
    """The three-term formula of the handbooks: off by 2.5e-5."""
    t = 1 / (1 + 0.47047 * abs(x))
    return np.sign(x) * (1 - t * (0.3480242 + t * (-0.0958798 + t * 0.7478556)) * np.exp(-x * x))


@wrong("sin")
def short_reduction(x):
    """The argument is reduced with one f32 constant for 2 pi."""
    return np.sin(x - np.rint(x / F32(2 * math.pi)) * F32(2 * math.pi))


@wrong("round")
def half_away(x):
    """roundf, which takes halves away from zero."""
    return np.trunc(x.astype(float) + np.copysign(0.5, x))


@wrong("sqrt")
def from_rsqrt(x):
    """x * rsqrt(x), which is NaN at 0."""
    return x * (1 / np.sqrt(x))


@wrong("leaky_relu")
def default_slope(x):
    """alpha is never read."""
    return np.where(x < 0, 0.01 * x, x)


@wrong("clip")
def no_upper_limit(x):
    """ReLU6 is dispatched to ReLU."""
    return np.maximum(x, 0)


@wrong("clip_backward")
def passes_above(x, dy):
    """The gradient is masked below the range, but not above it."""
    return np.where(x > 0, dy, 0)


@wrong("gelu_backward")
def density_dropped(x, dy):
    """The product rule's second term is missing."""
    return dy * 0.5 * (1 + erf(x * 0.70710678))


@wrong("tanh_backward")
def input_for_output(x, dy):
    """1 - x^2, from the saved input in place of the output."""
    return dy * (1 - x * x)


@wrong("elu_backward")
def masked_by_product(x, dy):
    """Both branches are computed and blended by multiplying, so exp overflows into NaN."""
    return dy * ((x > 0) + (x <= 0) * np.exp(x))


@right("relu_backward")
def select(x, dy):
    """A compare and a blend."""
    return np.where(x <= 0, 0, dy)


@right("sigmoid")
def through_tanh(x):
    """(1 + tanh(x / 2)) / 2."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)


@right("exp")
def base_two(x):
    """exp2(x * log2(e)), as GPUs do it."""
    return np.exp2(x * F32(math.log2(math.e)))


@right("gelu")
def with_erf(x):
    """The definition, in f32."""
    return 0.5 * x * (1 + erf(x * 0.70710678))


@right("softplus")
def threshold(x):
    """x itself above 20."""
    return np.where(x > 20, x, np.log1p(np.exp(x)))


@right("mish")
def one_exp(x):
    """The rational form in exp(x), with x itself above 20."""
    n = np.exp(x) * (np.exp(x) + 2)
    return np.where(x > 20, x, x * (n / (n + 2)))


@right("log")
def from_log2(x):
    """log2(x) * ln(2)."""
    return np.log2(x) * F32(math.log(2))


@right("sigmoid_backward")
def saved_output(x, dy, dtype):
    """From the output that the forward pass stored."""
    y = rounded(sigmoid(x), dtype)
    return dy * y * (1 - y)
