"""The types of 8 and 4 bits in specs, in kernels' buffers and before the judge."""

from pathlib import Path

import numpy as np
import pytest

HALVES = ("--plugin", str(Path(__file__).parent / "plugins" / "halves.c"), "--impl", "halves")


def statuses(outcome):
    return [status for status, _ in outcome.verdicts]


def test_a_kernel_gets_two_elements_a_byte_in_every_layout(opspec):
    spec = """
    cases:
      - op: identity
        matrix:
          dtype: [i4, u4, f4e2m1]
          x: &layouts [contiguous, channels_last, strided, view, unaligned, nChw8c]
          y: *layouts
        dtype: $dtype
        inputs: {x: {shape: [1, 3, 3, 5], layout: $x}}
        outputs: {y: {layout: $y}}
      - {op: cast, dtype: u4, inputs: {x: {values: [1, 2, 15]}}, attrs: {to: uint8}}
    """
    outcome = opspec.run_spec(spec, *HALVES)
    assert statuses(outcome) == ["pass"] * 109, outcome.output


@pytest.mark.parametrize(
    ("layout", "slip", "message"),
    [
        ("contiguous", 3, None),  # the spare half of the last byte
        ("contiguous", 4, "written past its end, first at offset 4"),
        ("{strides: [2]}", 1, "a gap in its layout was written, first at offset 1"),
    ],
)
def test_a_stray_half_of_a_byte(opspec, layout, slip, message):
    spec = f"""
    op: identity
    dtype: u4
    inputs: {{x: {{values: [1, 2, 3]}}}}
    outputs: {{y: {{layout: {layout}}}}}
    options: {{slip: {slip}}}
    """
    outcome = opspec.run_spec(spec, *HALVES)
    assert outcome.verdicts == [("fail", "memory") if message else ("pass", None)]
    assert (message or "") in outcome.output


@pytest.mark.parametrize(
    ("op", "to", "x", "answer", "status"),
    [
        ("identity", "f8e4m3fn", 1000, 448, "pass"),
        ("identity", "f8e4m3fn", 1000, "nan", "pass"),
        ("identity", "f8e4m3fn", 1000, 416, "fail"),
        ("identity", "f8e4m3fn", 460, "nan", "fail"),
        ("identity", "f8e4m3fn", "nan", "-nan", "pass"),
        ("identity", "f8e4m3fn", "nan", 448, "fail"),
        ("identity", "f8e5m2", 1e6, 57344, "fail"),
        ("identity", "f4e2m1", "nan", 6, "pass"),
        ("identity", "f4e2m1", "inf", 4, "fail"),
        ("identity", "f8e8m0", 3, 2, "fail"),
        ("identity", "f8e8m0", -3, 4, "pass"),
        ("cast, attrs: {to: f8e4m3fn}", "f8e4m3fn", 1000, "nan", "fail"),
        ("cast, attrs: {to: f8e4m3fn, saturate: false}", "f8e4m3fn", 1000, 448, "fail"),
        ("cast, attrs: {to: i8}", "i8", 2.7, 3, "fail"),
        ("cast, attrs: {to: i8}", "i8", 300, 127, "pass"),
    ],
)
def test_answers_at_the_ends_of_a_type(opspec, op, to, x, answer, status):
    source = f"def identity(x, out, **_): out[:] = float('{answer}')\ncast = identity\n"
    spec = f"{{op: {op}, inputs: {{x: {{values: [{x}]}}}}, outputs: {{y: {{dtype: {to}}}}}}}"
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("one.py", source), "--impl", "one")
    assert statuses(outcome) == [status], outcome.output


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("f8e4m3fn", "inf"), ("f4e2m1", "nan"), ("f8e8m0", "0"), ("i4", "8"), ("u4", "16")],
)
def test_a_value_that_the_type_lacks_is_refused(opspec, dtype, value):
    outcome = opspec.run_spec(f"{{op: relu, dtype: {dtype}, inputs: {{x: {{values: [{value}]}}}}}}")
    assert outcome.code == 2
    assert f"{dtype} cannot hold" in outcome.stderr


def test_a_file_of_packed_halves_is_refused(opspec):
    np.save(opspec.folder / "x.npy", np.array([0x21], np.uint8).view("V1"))
    outcome = opspec.run_spec("{op: relu, dtype: u4, inputs: {x: {file: x.npy}}}")
    assert outcome.code != 0
    assert "not one to a byte" in outcome.output
