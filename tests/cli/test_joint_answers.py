"""Answers that are right only together, lists of outputs, and indices that no reference may use."""

import json

import pytest

PASS, WRONG = ("pass", None), ("fail", "mismatch")


def verdict_on(opspec, function, answer, case):
    """Runs a plug-in that gives `answer`, a Python expression."""
    opspec.write(
        "mine.py", f"from numpy import *\n\ndef {function}(x, **rest):\n    return {answer}\n"
    )
    outcome = opspec.run_spec(json.dumps(case), "--plugin", "mine.py", "--impl", "mine")
    [(status, reason)] = outcome.verdicts
    return status, None if reason == "weak" else reason


@pytest.mark.parametrize(
    ("is_sorted", "y", "indices", "verdict"),
    [
        pytest.param(True, [9, 5, 5], [4, 3, 0], PASS, id="other-ties"),
        pytest.param(False, [5, 9, 5], [3, 4, 2], PASS, id="other-order"),
        pytest.param(True, [5, 9, 5], [3, 4, 2], WRONG, id="out-of-order"),
        pytest.param(True, [9, 5, 5], [4, 0, 0], WRONG, id="repeated-index"),
        pytest.param(True, [9, 5, 5], [4, 0, 1], WRONG, id="index-of-another-value"),
        pytest.param(True, [9, 5, 5], [4, 0, -2], WRONG, id="negative-index"),
        pytest.param(True, [9, 5, 5], [4, 0, 5], WRONG, id="index-past-the-end"),
        pytest.param(False, [9, 5, 5], [0, 4, 2], WRONG, id="only-indices-reordered"),
        pytest.param(False, [5, 9, 5], [4, 0, 2], WRONG, id="only-values-reordered"),
        pytest.param(False, [5, 5, 5], [3, 0, 2], WRONG, id="best-left-out"),
        pytest.param(False, [9, 5, 1], [4, 0, 1], WRONG, id="loser-taken"),
    ],
)
def test_top_k(opspec, is_sorted, y, indices, verdict):
    case = {
        "op": "top_k",
        "inputs": {"x": {"values": [5, 1, 5, 5, 9]}},
        "attrs": {"k": 3, "sorted": is_sorted},
    }
    assert verdict_on(opspec, "top_k", f"float32({y}), int64({indices})", case) == verdict


@pytest.mark.parametrize(
    ("dx", "verdict"),
    [
        ([0, 0, 6, 0], PASS),
        ([1, 0, 2, 3], PASS),
        ([6, 0, 6, 6], WRONG),
        ([0, 0, 0, 0], WRONG),
        ([2, 0, 2, 0], WRONG),
        ([7, 0, -1, 0], WRONG),
        ([2, 2, 2, 0], WRONG),
    ],
)
def test_equal_maxima_share_one_gradient(opspec, dx, verdict):
    case = {
        "op": "reduce_max",
        "direction": "backward",
        "inputs": {"x": {"values": [5, 1, 5, 5]}, "dy": {"values": [6]}},
    }
    assert verdict_on(opspec, "reduce_max_backward", f"float32({dx})", case) == verdict


@pytest.mark.parametrize(
    ("answer", "status"),
    [("[x[:1], x[1:3], x[3:]]", "pass"), ("[x[:1], x[1:3], x[:2]]", "fail"), ("[x[:1]]", "fail")],
)
def test_every_part_of_a_list_is_judged(opspec, answer, status):
    case = {"op": "split", "inputs": {"x": {"shape": [5]}}, "attrs": {"split": [1, 2, 2]}}
    assert verdict_on(opspec, "split", answer, case)[0] == status


def gather_case(index):
    return {"op": "gather", "inputs": {"x": {"shape": [3]}, "indices": {"values": [0, index]}}}


@pytest.mark.parametrize("index", [3, -4, 2**63 - 1, -(2**63)])
def test_an_index_out_of_range_must_be_refused(opspec, index):
    unexpected = opspec.run_spec(json.dumps(gather_case(index)), "--impl", "reference")
    assert unexpected.verdicts == [("error", "bad_expectation")]
    assert f"indices[1] is {index}, which is out of range" in unexpected.result["message"]

    expected = gather_case(index) | {"expect": {"error": {"kind": "invalid_argument"}}}
    assert opspec.run_spec(json.dumps(expected), "--impl", "reference").verdicts == [PASS]


def test_a_kernel_that_takes_a_bad_index_does_not_pass(opspec):
    case = gather_case(3)
    assert verdict_on(opspec, "gather", "x[:2]", case) == ("error", "bad_expectation")
    case["expect"] = {"error": True}
    assert verdict_on(opspec, "gather", "x[:2]", case) == ("fail", "missing_error")


def test_a_scatter_without_a_reduction_takes_no_index_twice(opspec):
    inputs = {"x": {"shape": [3]}, "indices": {"values": [2, -1]}, "updates": {"shape": [2]}}
    case = {"op": "scatter_elements", "inputs": inputs}
    result = opspec.run_spec(json.dumps(case), "--impl", "reference").result
    assert result["reason"] == "bad_expectation"
    assert "indices[0] and indices[1] name one element" in result["message"]
