"""Comparisons of integers that f64 cannot tell apart, against Python's own integers."""

import itertools
import json
import operator

import pytest

COMPARISONS = {"equal": operator.eq, "less": operator.lt, "greater": operator.gt}
SHARED = [0, 1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]
VALUES = {"i64": [-(2**63), 1 - 2**63, -1, *SHARED], "u64": [*SHARED, 2**63, 2**64 - 1]}


def case(op, left, right, answer):
    a, b = zip(*itertools.product(VALUES[left], VALUES[right]), strict=True)
    y = [int(holds) for holds in map(COMPARISONS[op], a, b)]
    return f"""
  - name: {left}-{right}-{answer}
    inputs: {{a: {{dtype: {left}, values: {list(a)}}}, b: {{dtype: {right}, values: {list(b)}}}}}
    outputs: {{y: {{dtype: {answer}}}}}
    expect: {{outputs: {{y: {y}}}}}"""


@pytest.mark.parametrize("op", COMPARISONS)
def test_wide_integers_compare_exactly_in_any_mix_of_types(opspec, op):
    types = itertools.product(VALUES, VALUES, ["bool", "i8", "f32"])
    cases = [case(op, *each) for each in types]
    outcome = opspec.run_spec(f"op: {op}\ncases:{''.join(cases)}\n", "--impl", "reference")
    assert outcome.verdicts == [("pass", None)] * len(cases)


def test_min_and_max_of_mixed_signs_are_exact_and_saturate(opspec):
    source = """
        import builtins
        OPTIONS = ("error",)
        import numpy as np
        def fill(out, picks, error):
            limits = np.iinfo(out.dtype)
            for i, y in enumerate(picks):
                out[i] = sorted([limits.min, y - error * (y == 2**53 + 1), limits.max])[1]
        def min(a, b, out, options):
            fill(out, map(builtins.min, a.tolist(), b.tolist()), options["error"])
        def max(a, b, out, options):
            fill(out, map(builtins.max, a.tolist(), b.tolist()), options["error"])
    """
    cases = []
    for (left, right), answer in itertools.product(itertools.permutations(VALUES), VALUES):
        a, b = zip(*itertools.product(VALUES[left], VALUES[right]), strict=True)
        inputs = {"a": {"dtype": left, "values": a}, "b": {"dtype": right, "values": b}}
        cases.append({"inputs": inputs, "outputs": {"y": {"dtype": answer}}})
    matrix = {"op": ["min", "max"], "error": [0, 1]}
    spec = json.dumps(
        {"matrix": matrix, "op": "$op", "options": {"error": "$error"}, "cases": cases}
    )
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.py", source), "--impl", "mine")
    assert outcome.verdicts == [("pass", None), ("fail", "mismatch")] * 8, outcome.output


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("np.allclose(a, b, rtol, atol, equal_nan)", "pass"),
        ("np.allclose(a, b, rtol, atol)", "fail"),
        ("(np.isclose(a, b, rtol, atol, equal_nan) | np.isinf(b)).all()", "fail"),
    ],
)
def test_default_data_of_allclose_hold_nan_in_both_inputs_and_infinity(opspec, answer, status):
    source = f"""
        import numpy as np
        def allclose(a, b, rtol, atol, equal_nan):
            return np.bool_({answer})
    """
    spec = "{op: allclose, inputs: {a: &x {shape: [40]}, b: *x}, attrs: {equal_nan: true}}"
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.py", source), "--impl", "mine")
    assert outcome.result["status"] == status, outcome.output
