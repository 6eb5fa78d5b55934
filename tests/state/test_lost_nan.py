"""No fill, baseline, refusal or luck keeps a plug-in from the run with NaN."""

import pytest

PASS, MISMATCH = ("pass", None), ("fail", "mismatch")
LOSES = "def relu(x): return np.where(x > 0, x, 0)"
KEEPS = "def relu(x): return np.maximum(x, 0)"


def run_python(opspec, kernel, spec):
    plugin = opspec.write("mine.py", "import numpy as np\n" + kernel)
    return opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", "-j1")


def test_a_random_fill_gets_nan(opspec):
    spec = """
        op: relu
        cases:
          - inputs: {x: {shape: [3, 67], fill: {normal: [0, 1]}}}
          - inputs: {x: {shape: [3, 67], fill: {uniform: [-1, 1]}}}
          - {inputs: {x: {shape: [3, 67], fill: {uniform: [-1, 1]}}}, finite: true}
          - inputs: {x: {values: [1, -1]}}
    """
    assert run_python(opspec, LOSES, spec).verdicts == [MISMATCH, MISMATCH, PASS, PASS]


def test_the_reference_stands_in_for_a_baseline_that_loses_nan(opspec):
    spec = """
        baseline: onednn
        inputs: {x: {shape: [3, 67]}}
        cases: [{op: relu}, {op: relu, tolerance: exact}]
    """
    outcome = run_python(opspec, KEEPS, spec)
    if outcome.verdicts[0] == ("skip", "unavailable"):
        pytest.skip("this build has no oneDNN")
    assert outcome.verdicts == [PASS] * 2, outcome.output
    assert run_python(opspec, LOSES, spec).verdicts == [MISMATCH] * 2


def test_declining_nan_alone_fails(opspec):
    kernel = """
def relu(x):
    if np.isnan(x).any():
        raise NotImplementedError("no NaN")
    return np.maximum(x, 0)
"""
    spec = "{op: relu, inputs: {x: {shape: [67]}}, cases: [{finite: false}, {finite: true}]}"
    outcome = run_python(opspec, kernel, spec)
    assert outcome.verdicts == [("fail", "unexpected_error"), PASS], outcome.output
    assert "write finite: true" in outcome.results[0]["message"]


def test_declining_other_further_data_keeps_the_pass(opspec):
    kernel = """
def pow(a, b):
    if (a < 0).any():
        raise NotImplementedError("a negative base")
    return (a.astype("d") ** b).astype(a.dtype)
"""
    outcome = run_python(opspec, kernel, "{op: pow, inputs: {a: {shape: [67]}, b: {shape: [67]}}}")
    assert outcome.verdicts == [PASS], outcome.output
    assert "declined: a negative base" in outcome.result["message"]


@pytest.mark.parametrize("place", ["0", "1:-1", "-1"])
def test_nan_is_certain_at_each_place_of_a_row(opspec, place):
    kernel = f"""
def reduce_max(x, axes):
    x = x.copy()
    x[:, {place}] = np.where(np.isnan(x[:, {place}]), -np.inf, x[:, {place}])
    return x.max(1, keepdims=True)
"""
    spec = """
        op: reduce_max
        matrix: {rows: [1, 2, 5, 16, 40], n: [3, 4, 67]}
        attrs: {axes: [1]}
        inputs: {x: {shape: [$rows, $n]}}
    """
    outcome = run_python(opspec, kernel, spec)
    assert outcome.verdicts == [MISMATCH] * 15, outcome.output
    assert all("NaN in the data" in result["message"] for result in outcome.results)
