"""Answers that are right only together, lists of outputs, and indices that no reference may use."""

import json

import pytest

PASS, WRONG = ("pass", None), ("fail", "mismatch")


def verdict_on(opspec, function, answer, case):
    """Runs a plug-in that gives `answer`, a Python expression."""
    opspec.write(
        "mine.py", f"from numpy import *\n\ndef {function}(x, post, **rest):\n    return {answer}\n"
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


TOP_THREE = {
    "op": "top_k",
    "inputs": {"x": {"values": [5, 1, 5, 5, 9]}},
    "attrs": {"k": 3, "sorted": False},
}
ADD = {"post": [{"op": "add", "b": {"values": [10, 20, 30]}}]}
CLOSE, EXACT = {"tolerance": {"atol": 0.01}}, {"tolerance": "exact"}


@pytest.mark.parametrize(
    ("keys", "y", "indices", "verdict"),
    [
        pytest.param(ADD, [15, 29, 35], [3, 4, 2], PASS, id="step"),
        pytest.param(ADD, [19, 25, 35], [3, 4, 2], WRONG, id="step-on-the-usual-order"),
        pytest.param(ADD, [11, 29, 35], [1, 4, 2], WRONG, id="step-on-a-loser"),
        pytest.param(CLOSE, [5, 9.005, 5], [3, 4, 2], PASS, id="close"),
        pytest.param(CLOSE, [5, 9.02, 5], [3, 4, 2], WRONG, id="not-close"),
        pytest.param(CLOSE, [9, 5, 5], [3, 4, 2], WRONG, id="close-but-apart-from-indices"),
        pytest.param(CLOSE, [5, 9, 5], [3, 4, 3], WRONG, id="close-but-repeated"),
        pytest.param(EXACT, [5, 9, 5], [2, 4, 0], PASS, id="exact-in-any-order"),
        pytest.param(EXACT, [5, 9, 5], [3, 4, 0], WRONG, id="exact-wants-the-lowest-indices"),
    ],
)
def test_unsorted_top_k_is_held_to_its_own_order(opspec, keys, y, indices, verdict):
    answer = f"float32({y}), int64({indices})"
    assert verdict_on(opspec, "top_k", answer, TOP_THREE | keys) == verdict


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [("[19., 25, 35], [4, 0, 2]", PASS), ("[19., 25, 31], [4, 0, 1]", WRONG)],
)
def test_a_baseline_may_have_another_order(opspec, theirs, verdict):
    for name, answer in {"mine": "[15., 29, 35], [3, 4, 2]", "base": theirs}.items():
        body = f"y, at = {answer}\n    return np.array(y, x.dtype), np.int64(at)"
        opspec.write(f"{name}.py", f"import numpy as np\ndef top_k(x, post, **rest):\n    {body}")
    case = TOP_THREE | ADD | {"baseline": "base", "implementations": []}
    outcome = opspec.run_spec(json.dumps(case), "--plugin", "mine.py", "--plugin", "base.py")
    assert outcome.verdicts == [verdict]


@pytest.mark.parametrize(
    ("dx", "verdict"),
    [
        ([0, 0, -2, 3, 1], PASS),
        ([3, 0, 0, 1, -2], PASS),
        ([3, 0, -2, 1, 0], WRONG),
        ([0, 0, 1, 1, 3], WRONG),
    ],
)
def test_the_gradient_of_unsorted_top_k_with_a_stated_tolerance(opspec, dx, verdict):
    inputs = TOP_THREE["inputs"] | {"dy": {"values": [1, -2, 3]}}
    case = TOP_THREE | CLOSE | {"direction": "backward", "inputs": inputs}
    assert verdict_on(opspec, "top_k_backward", f"float32({dx})", case) == verdict


@pytest.mark.parametrize("op", ["arg_max", "arg_min"])
@pytest.mark.parametrize("prefers_last", [False, True])
def test_default_data_show_which_of_equals_a_search_takes(opspec, op, prefers_last):
    attrs = {"axis": 1, "keepdims": False, "select_last_index": prefers_last}
    case = {"op": op, "inputs": {"x": {"shape": [4, 300]}}, "attrs": attrs}
    search = op.replace("_", "")
    first, last = f"x.{search}(1)", f"299 - x[:, ::-1].{search}(1)"
    assert verdict_on(opspec, op, last if prefers_last else first, case) == PASS
    assert verdict_on(opspec, op, first if prefers_last else last, case) == WRONG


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
