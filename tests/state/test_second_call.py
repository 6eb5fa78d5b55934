"""A plug-in is called again on each case, with other data and with finite poison."""

from pathlib import Path

import pytest

from harness import SANITIZED

FORGETFUL = Path(__file__).with_name("forgetful.c")
PASS, MISMATCH = ("pass", None), ("fail", "mismatch")


def run_python(opspec, kernel, spec):
    plugin = opspec.write("mine.py", "import numpy as np\n" + kernel)
    return opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", "-j1")


@pytest.mark.parametrize(("op", "sign"), [("reduce_max", "positive"), ("reduce_min", "negative")])
def test_poison_that_an_extreme_passes_over(opspec, op, sign):
    """ASan's allocator has one poison, and its frames may lie anywhere."""
    places = ["after", "before", "gap", "output"] + ([] if SANITIZED else ["heap", "stack"])
    spec = f"""
        op: {op}
        matrix: {{place: {["nowhere", *places]}}}
        inputs: {{x: {{shape: [5], layout: strided}}}}
        options: {{from: $place}}
        finite: true
    """
    outcome = opspec.run_spec(spec, "--plugin", FORGETFUL, "--impl", "forgetful")
    assert outcome.verdicts == [PASS] + [MISMATCH] * len(places), outcome.output
    assert all(f"huge {sign} numbers" in result["message"] for result in outcome.results[1:])


def test_an_empty_array_in_a_maximum(opspec):
    kernel = "def reduce_max(x): return np.fmax(np.empty(1, x.dtype), x.max())"
    spec = """
        op: reduce_max
        matrix: {dtype: [f16, f32, f64]}
        dtype: $dtype
        inputs: {x: {shape: [5]}}
        finite: true
    """
    assert run_python(opspec, kernel, spec).verdicts == [MISMATCH] * 3


PRODUCTS = """
op: matmul
cases:
  - inputs: {a: {shape: [5, 19]}, b: {shape: [19, 7]}}
  - inputs: {a: {shape: [5, 18]}, b: {shape: [18, 7], fill: {normal: [0, 1]}}}
  - inputs: {a: {shape: [5, 300]}, b: {shape: [300, 7], fill: {integers: [-3, 3]}}}
  - inputs: {a: {shape: [5, 301]}, b: {shape: [301, 7]}}
"""


def test_weights_that_are_cached_by_shape(opspec):
    kernel = "kept = {}\ndef matmul(a, b): return a @ kept.setdefault(b.shape, b.copy())"
    outcome = run_python(opspec, kernel, PRODUCTS)
    assert outcome.verdicts == [MISMATCH] * 4, outcome.output
    assert "calling it again" in outcome.results[0]["message"]


def test_a_probe_serves_as_the_second_call_if_all_its_data_are_new(opspec):
    outcome = run_python(opspec, "def matmul(a, b): return a @ b", PRODUCTS)
    assert outcome.verdicts == [PASS] * 4, outcome.output
    assert [result["trials"] for result in outcome.results] == [2, 2, 4, 3]


def test_a_built_in_back_end_is_called_once(opspec):
    spec = "{op: identity, inputs: {x: {shape: [5]}}}"
    assert opspec.run_spec(spec, "--impl", "cpu").result["trials"] == 1


def test_scratch_that_is_never_cleared_shows_on_written_data(opspec):
    kernel = "total = np.zeros(2, 'f')\ndef neg(x): total[:] -= x; return total.copy()"
    spec = "{op: neg, inputs: {x: {values: [1, 2]}}, expect: {outputs: {y: [-1, -2]}}}"
    outcome = run_python(opspec, kernel, spec)
    assert outcome.verdicts == [MISMATCH], outcome.output
    assert "again on the same data" in outcome.result["message"]


def test_the_same_data_serve_if_others_are_declined(opspec):
    kernel = """
seen = []
def neg(x):
    seen.append(x.copy())
    if (x != seen[0]).any():
        raise NotImplementedError("not these")
    return -x
"""
    outcome = run_python(opspec, kernel, "{op: neg, inputs: {x: {shape: [9]}}}")
    assert (outcome.verdicts, outcome.result["trials"]) == ([PASS], 4), outcome.output
