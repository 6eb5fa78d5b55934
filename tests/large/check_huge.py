"""Tensors of over 2^31 elements. These take 7 GiB and minutes, so they run only when named."""

import json
from pathlib import Path

import pytest

import harness

PLUGIN = Path(__file__).parent / "bytes.c"
LENGTH = 2**31 + 4096
PLACE = 2**31 + 1234
ROWS = LENGTH // 4096
PEAKED = {"shape": [LENGTH], "fill": {"constant": 3}, "set": [{"at": [PLACE], "value": 200}]}


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    monkeypatch.setattr(harness, "HANG_SECONDS", 3600)


def run(opspec, **case):
    flags = ("--plugin", PLUGIN, "--impl", "bytes", "--max-memory", "8GiB", "--timeout", 3000)
    return opspec.run_spec(json.dumps(case), *flags).result


def test_a_map_is_wrong_at_one_far_place(opspec):
    inputs = {"x": {"shape": [LENGTH]}}
    result = run(opspec, op="relu", dtype="i8", inputs=inputs, options={"spoils": PLACE})
    assert result["message"].startswith(f"y: 1 of {LENGTH} elements wrong, worst at [{PLACE}]")


def test_a_movement_is_wrong_at_one_far_place(opspec):
    inputs = {"x": [{"shape": [1, 4096]}, {"shape": [ROWS, 4096]}]}
    options = {"spoils": PLACE + 4096}
    result = run(
        opspec, op="concat", dtype="bool", attrs={"axis": 0}, inputs=inputs, options=options
    )
    where = f"[{ROWS}, 1234]"
    assert result["message"].startswith(f"y: 1 of {LENGTH + 4096} elements wrong, worst at {where}")


@pytest.mark.parametrize(("op", "right"), [("reduce_max", 200), ("arg_max", PLACE)])
def test_a_reduction_that_stops_at_2_to_the_31_is_wrong(opspec, op, right):
    result = run(opspec, op=op, dtype="u8", inputs={"x": PEAKED}, options={"spoils": 2**31})
    assert result["reason"] == "mismatch"
    assert f"expected  {right} " in result["message"]


def test_a_far_index_passes(opspec):
    result = run(opspec, op="arg_max", dtype="u8", inputs={"x": PEAKED})
    assert result["status"] == "pass"
