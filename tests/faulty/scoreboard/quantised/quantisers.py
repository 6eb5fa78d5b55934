"""dynamic_quantize."""

import ml_dtypes
import numpy as np
from kit import F32, NARROW, case, right, rounded, truncated, wrong

OP = "dynamic_quantize"
FP8 = ml_dtypes.float8_e4m3fn
HIGHEST = {"i8": F32(127), "f8e4m3fn": F32(448)}

case(OP, x=[9, 200], attrs={"to": "i8"})
case(OP, x=[1, 67], attrs={"to": "i8"})
case(OP, x=[5, 300], attrs={"to": "f8e4m3fn", "block": [1, 128]})
case(OP, x=[70, 40], attrs={"to": "f8e4m3fn", "block": [32, 32]})


def tiles(x, block):
    """Padded with zeros, as [blocks down, rows, blocks across, columns]."""
    rows, columns = block or (1, x.shape[1])
    padded = np.pad(x, ((0, -len(x) % rows), (0, -x.shape[1] % columns)))
    return padded.reshape(len(padded) // rows, rows, -1, columns)


def largest(values):
    return values.max((1, 3), keepdims=True)


def nearest(steps, to):
    return np.rint(steps) if to == "i8" else rounded(steps, FP8)


def results(x, steps, scale, to, to_code=nearest):
    codes = to_code(steps.clip(-HIGHEST[to], HIGHEST[to]), to)
    return codes.reshape(len(codes) * codes.shape[1], -1)[: len(x), : x.shape[1]], scale[:, 0, :, 0]


def divided(x, to, block, find_peak=lambda t: largest(abs(t)), to_code=nearest):
    scale = find_peak(tiles(x, block)) / HIGHEST[to]
    return results(x, tiles(x, block) / np.where(scale > 0, scale, 1), scale, to, to_code)


@right(OP)
def divides(x, to, block):
    """Divides by the scale."""
    return divided(x, to, block)


@right(OP)
def multiplies_by_reciprocals(x, to, block):
    """Has no division but one reciprocal. A block of zeros gets the scale 1."""
    peak = largest(abs(tiles(x, block)))
    scale = np.where(peak > 0, peak * (1 / HIGHEST[to]), 1)
    return results(x, tiles(x, block) * (1 / scale), scale, to)


@right(OP)
def finds_the_factor_first(x, to, block):
    """Multiplies by highest / peak, and gives its reciprocal. The peak is at least 1e-10."""
    factor = HIGHEST[to] / np.maximum(largest(abs(tiles(x, block))), F32(1e-10))
    return results(x, tiles(x, block) * factor, 1 / factor, to)


@wrong(OP)
def truncates(x, to, block):
    """Converts to i8 with a C cast."""
    return divided(
        x, to, block, to_code=lambda s, to: np.trunc(s) if to == "i8" else nearest(s, to)
    )


@wrong(OP)
def truncates_fp8(x, to, block):
    """Drops the low bits of the fraction."""
    return divided(
        x, to, block, to_code=lambda s, to: np.rint(s) if to == "i8" else truncated(s, FP8)
    )


@wrong(OP)
def ties_away_from_zero(x, to, block):
    """Rounds to i8 with roundf."""

    def to_code(steps, to):
        return (
            np.trunc(steps + np.copysign(0.5, steps.astype(float)))
            if to == "i8"
            else nearest(steps, to)
        )

    return divided(x, to, block, to_code=to_code)


@wrong(OP)
def fp8_ties_away_from_zero(x, to, block):
    """Adds half a step to the bits, and drops the rest."""

    def to_code(steps, to):
        return nearest(steps if to == "i8" else np.nextafter(steps, 2 * steps), to)

    return divided(x, to, block, to_code=to_code)


@wrong(OP)
def fp8_subnormals_flushed(x, to, block):
    """Its conversion has no subnormals."""
    return divided(x, to, block, to_code=lambda s, to: nearest(s, to) * (abs(s) >= 2**-6))


@wrong(OP)
def fp8_through_f16(x, to, block):
    """Rounds twice."""

    def to_code(steps, to):
        return nearest(steps if to == "i8" else rounded(steps, np.float16), to)

    return divided(x, to, block, to_code=to_code)


@wrong(OP)
def peak_without_abs(x, to, block):
    """Takes the largest value, not the largest magnitude."""
    return divided(x, to, block, largest)


@wrong(OP)
def peak_misses_the_tail(x, to, block):
    """The search leaves out what follows the last whole vector of 8."""
    seen = x.copy()
    seen[:, x.shape[1] // 8 * 8 :] = 0
    return divided(x, to, block, lambda _: largest(abs(tiles(seen, block))))


@wrong(OP)
def peak_misses_the_first(x, to, block):
    """The search starts from 0, and at index 1."""
    return divided(x, to, block, lambda t: largest(abs(t[..., 1:])))


@wrong(OP)
def peak_runs_into_the_next_row(x, to, block):
    """A ragged block is searched at full length."""
    width = tiles(x, block).shape[2] * tiles(x, block).shape[3]
    seen = np.hstack([x, np.pad(x[1:], ((0, 1), (0, 0)))])[:, :width]
    return divided(x, to, block, lambda _: largest(abs(tiles(seen, block))))


@wrong(OP)
def peak_not_reset(x, to, block):
    """The maximum carries over from one block of a row to the next."""
    return divided(x, to, block, lambda t: np.maximum.accumulate(largest(abs(t)), 2))


@wrong(OP)
def epsilon_added(x, to, block):
    """Adds 1e-8 to the peak."""
    return divided(x, to, block, lambda t: largest(abs(t)) + F32(1e-8))


@wrong(OP)
def peak_of_at_least_a_thousandth(x, to, block):
    """Guards against zeros with a floor that real data reach."""
    return divided(x, to, block, lambda t: np.maximum(largest(abs(t)), F32(1e-3)))


@wrong(OP)
def divides_by_zero(x, to, block):
    """Has no guard for a block of zeros."""
    scale = largest(abs(tiles(x, block))) / HIGHEST[to]
    return results(x, tiles(x, block) / scale, scale, to)


@wrong(OP)
def range_of_128(x, to, block):
    """Divides the peak by 128, or for fp8 by 240."""
    gain = F32(127 / 128 if to == "i8" else 448 / 240)
    return divided(x, to, block, lambda t: largest(abs(t)) * gain)


@wrong(OP)
def gives_the_reciprocal(x, to, block):
    """Stores what it multiplied by."""
    codes, scale = divided(x, to, block)
    return codes, 1 / np.where(scale > 0, scale, 1)


@wrong(OP, dtypes=NARROW)
def divides_in_the_narrow_type(x, to, block, dtype):
    """The quotient is rounded to the type of x before it becomes a code."""
    return divided(x, to, block, to_code=lambda s, to: nearest(rounded(s, dtype), to))


@wrong(OP, dtypes=NARROW)
def scale_in_the_narrow_type(x, to, block, dtype):
    """The scale is computed in the type of x."""
    scale = rounded(largest(abs(tiles(x, block))) / HIGHEST[to], dtype)
    return results(x, tiles(x, block) / np.where(scale > 0, scale, 1), scale, to)
