"""Casts against ml_dtypes, and quantisation against ONNX's reference implementation."""

import ml_dtypes
import numpy as np
import pytest

from reference.peers import Example, agrees, by_onnx_reference, refusals, run_examples

E8M0, E2M1 = ml_dtypes.float8_e8m0fnu, ml_dtypes.float4_e2m1fn
FLOATS = [
    np.float16,
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    E8M0,
    E2M1,
]
WHOLE = [np.int16, np.uint16, np.int8, np.uint8, ml_dtypes.int4, ml_dtypes.uint4]
WIDE_WHOLE = [np.int64, np.uint64, np.int32, np.uint32]
SMALL = [*FLOATS, *WHOLE, np.bool_]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    count = 2 if dtype is np.bool_ else 16 if dtype in [E2M1, *WHOLE[-2:]] else 256**size
    return np.arange(count, dtype=f"u{size}").view(dtype)


def is_defined(values, to):
    """Where ONNX and ml_dtypes mean the same by a cast of reals."""
    if to is E8M0:  # ml_dtypes rounds f32's subnormals up
        return (values >= 2.0**-126) & ~((values > 2.0**127) & (values < 1.5 * 2.0**127))
    if to in WHOLE + WIDE_WHOLE:
        limits = ml_dtypes.iinfo(to)
        return (values >= limits.min) & (values < limits.max + 1)
    return ~np.isnan(values) | (to is not E2M1)


def cast_example(x, to):
    if x.dtype.type in WHOLE and to in WHOLE + WIDE_WHOLE:
        y = x.astype(np.int64).astype(to)
    else:
        x = x[is_defined(x.astype(np.float64), to)]
        y = x.astype(np.float32).astype(to)
    attrs = {"to": y.dtype.name, "saturate": False, "round_mode": "nearest"}
    return Example("cast", {"x": x}, {"y": y}, attrs, {"tolerance": "exact"})


def assert_all_pass(opspec, examples):
    outcome = run_examples(opspec, examples)
    assert [status for status, _ in outcome.verdicts] == ["pass"] * len(examples), outcome.output


@pytest.mark.parametrize("dtype", SMALL)
def test_every_value_of_a_small_type_to_every_type(opspec, dtype):
    targets = [*SMALL, *WIDE_WHOLE, np.float32, np.float64]
    assert_all_pass(opspec, [cast_example(every_value(dtype), to) for to in targets])


@pytest.mark.parametrize("to", SMALL)
def test_both_sides_of_every_border_of_a_small_type(opspec, to):
    values = every_value(to).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    beyond = values[-1] + (values[-1] - values[-2]) / 2
    borders = np.concatenate([values, (values[1:] + values[:-1]) / 2, [beyond, -beyond, np.inf]])
    borders = borders.astype(np.float32)
    x = np.concatenate([borders, np.nextafter(borders, np.inf), np.nextafter(borders, -np.inf)])
    assert_all_pass(opspec, [cast_example(x, to), cast_example(x.astype(np.float64), to)])


def test_a_long_integer_rounds_once(opspec):
    x = np.array([2**60 + 2**36 + 1, -(2**60) - 2**36], np.int64)
    y = np.array([2**60 + 2**37, -(2**60)], np.float32)
    assert_all_pass(opspec, [Example("cast", {"x": x}, {"y": y}, {"to": "f32"})])


@agrees
def test_quantization(draw):
    shape = draw.shape(ranks=(2, 3), sizes=(2, 9))
    axis, block = draw.axis(shape), draw.choice([0, 0, 2, 4])
    scales = draw.choice([[], [shape[axis]]])
    if block:
        scales = list(shape)
        scales[axis] = -(-shape[axis] // block)
    real, whole = draw.choice([np.float32, np.float16]), draw.choice(WHOLE)
    limits = ml_dtypes.iinfo(whole)
    scale = np.asarray(draw.rng.uniform(0.01, 0.3, scales)).astype(real)
    zero_point = np.asarray(draw.rng.integers(limits.min, limits.max, scales)).astype(whole)
    inputs = {"x": draw.array(shape, real), "scale": scale, "zero_point": zero_point}
    attrs = {"axis": axis, "block_size": block}
    y = by_onnx_reference("QuantizeLinear", inputs, attrs)
    yield Example("quantize_linear", inputs, {"y": y}, attrs)
    inputs = inputs | {"x": y}
    y = by_onnx_reference("DequantizeLinear", inputs, attrs)
    yield Example("dequantize_linear", inputs, {"y": y}, attrs)


def test_dequantize_to_f16_is_judged_where_x_is_past_its_range(opspec):
    inputs = {"x": np.int32([1 << 20]), "scale": np.array(2**-10, np.float16)}
    examples = [Example("dequantize_linear", inputs, {"y": np.float16([y])}) for y in [1024, 64]]
    assert refusals(opspec, examples) == [False, True]
