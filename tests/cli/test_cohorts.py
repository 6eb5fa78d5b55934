"""Cases that differ only in layout share their inputs and reference, and nothing else."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from harness import on_one_core

PLUGIN = Path(__file__).parent / "plugins" / "layouts.c"
FLAGS = ("--plugin", PLUGIN, "--impl", "layouts", "--set", "threads=1")
LAYOUTS = ["contiguous", "transposed", "unaligned"]
PASS = ("pass", None)


def spec(matrix=None, depth=64, **keys):
    """The plug-in's fault shows in the second of LAYOUTS, the axis that varies more slowly."""
    case = {
        "op": "matmul",
        "matrix": matrix or {"layout": LAYOUTS, "rows": [40, 41]},
        "inputs": {
            "a": {"shape": ["$rows", depth], "layout": "$layout"},
            "b": {"shape": [depth, 16]},
        },
    }
    return yaml.safe_dump(case | keys, sort_keys=False)


def run(opspec, text, *flags, lanes=None):
    """Without `lanes`, a single one runs it all."""
    (opspec.folder / "calls.txt").unlink(missing_ok=True)
    return opspec.run_spec(
        text,
        *FLAGS,
        *(("-j", lanes) if lanes else ()),
        *flags,
        preexec_fn=None if lanes else on_one_core,
    )


def calls(opspec):
    return (opspec.folder / "calls.txt").read_text().splitlines()


def untimed(outcome):
    return [result | {"seconds": 0, "timing": None} for result in outcome.results]


def run_both_ways(opspec, text, *flags):
    """With a lane for each, no two cases share anything."""
    apart = run(opspec, text, *flags, lanes=6)
    together = run(opspec, text, *flags)
    assert untimed(together) == untimed(apart)
    return together


def test_layouts_take_each_trial_together_and_are_reported_in_order(opspec):
    outcome = run(opspec, spec(), "--seeds", 2)
    assert calls(opspec) == [
        f"{rows} {strides}"
        for rows in (40, 41)
        for _seed in range(2)
        for strides in ("64,1", f"1,{rows}", "64,1")
    ]
    listed = opspec("list", "spec.yaml", *FLAGS[:4]).stdout.splitlines()
    assert [result["id"] for result in outcome.results] == listed
    assert outcome.verdicts == [PASS] * 6


def test_inputs_are_made_once(opspec):
    np.save(opspec.folder / "b.npy", np.arange(1024, dtype=np.float32).reshape(64, 16))
    inputs = {"a": {"shape": [40, 64], "layout": "$layout"}, "b": {"file": "b.npy"}}
    outcome = run(opspec, spec({"layout": LAYOUTS}, inputs=inputs), "--set", "fault=remove_file")
    assert not (opspec.folder / "b.npy").exists()
    assert outcome.verdicts == [PASS] * 3


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ("wrong", ("fail", "mismatch"), "[1, 1]"),
        ("wrong_on_probes", ("fail", "mismatch"), "found by an exact probe"),
        ("change_input", ("fail", "memory"), "b"),
        ("crash", ("error", "crash"), "SIGABRT"),
    ],
)
def test_a_fault_in_one_layout_fails_there_only(opspec, fault, verdict, words):
    outcome = run_both_ways(opspec, spec(depth=256), "--set", f"fault={fault}", "--seeds", 2)
    assert outcome.verdicts == [PASS] * 2 + [verdict] * 2 + [PASS] * 2
    assert words in outcome.results[2]["message"]


def test_one_layout_does_not_leave_the_right_values_in_anothers_scratch(opspec):
    outcome = run(opspec, spec(), "--set", "fault=stale")
    assert outcome.verdicts == [PASS] * 2 + [("fail", "mismatch")] * 2 + [PASS] * 2


def test_a_plug_in_shares_nothing_where_one_lane_is_asked_for(opspec):
    assert run(opspec, spec(), lanes=1).verdicts == [PASS] * 6
    assert [call.split()[0] for call in calls(opspec)] == ["40", "41"] * 3


def test_python_kernels_share_nothing(opspec):
    source = "def matmul(a, b):\n    print(len(a), file=open('calls.txt', 'a'))\n    return a @ b\n"
    plugin = opspec.write("mine.py", source)
    outcome = opspec.run_spec(spec(), "--plugin", plugin, "--impl", "mine", preexec_fn=on_one_core)
    assert outcome.verdicts == [PASS] * 6
    assert calls(opspec) == ["40", "41"] * 3


def test_each_layout_of_a_large_case_has_outputs_of_its_own(opspec):
    text = spec({"layout": LAYOUTS, "rows": [70000]}, depth=4)
    outcome = run(opspec, text, "--set", "fault=wrong")
    assert outcome.verdicts == [PASS, ("fail", "mismatch"), PASS]


def test_a_hang_in_one_layout_costs_that_result(opspec):
    text = spec({"layout": LAYOUTS, "rows": [40]}, timeout=1)
    assert run(opspec, text, "--set", "fault=hang").verdicts == [PASS, ("error", "timeout"), PASS]


def test_a_lane_that_dies_costs_its_cohort(opspec):
    rules = [{"when": {"rows": 40}, "options": {"fault": "kill_lane"}}]
    assert run(opspec, spec(rules=rules)).verdicts == [("error", "internal"), PASS] * 3


def test_each_layout_keeps_its_own_rules(opspec):
    rules = [
        {"when": {"layout": "contiguous", "rows": 40}, "skip": "not today"},
        {"when": {"layout": "transposed", "rows": 40}, "xfail": "it is wrong"},
        {"when": {"layout": "transposed", "rows": 41}, "tolerance": {"atol": 2}},
        {"when": {"layout": "unaligned", "rows": 41}, "expect": {"repeatable": 3}},
    ]
    outcome = run_both_ways(opspec, spec(rules=rules), "--set", "fault=wrong")
    statuses = [result["status"] for result in outcome.results]
    assert statuses == ["skip", "pass", "xfail", "pass", "pass", "pass"]
    assert outcome.results[5]["trials"] == 3


def test_a_layout_that_overlaps_keeps_its_own_data(opspec):
    text = spec({"layout": ["contiguous", {"strides": [0, 1]}, "transposed"], "rows": [40]})
    outcome = run_both_ways(opspec, text)
    first, repeated, last = (result["input_hash"] for result in outcome.results)
    assert first == last != repeated
    assert outcome.verdicts == [PASS] * 3


def test_layouts_that_fit_the_budget_only_alone_run_in_turn(opspec):
    text = spec({"layout": ["contiguous", "transposed"], "rows": [4000]}, depth=2)
    refused = run(opspec, text, "--max-memory", "1K")
    assert refused.verdicts == [("skip", "too_large")] * 2
    mebibytes = max(float(re.search(r"about (\S+) MiB", r["message"])[1]) for r in refused.results)
    outcome = run(opspec, text, "--max-memory", int(1.1 * mebibytes * 2**20), "--seeds", 2)
    assert outcome.verdicts == [PASS] * 2
    assert calls(opspec) == ["4000 2,1"] * 2 + ["4000 1,4000"] * 2


def test_fail_fast_ends_at_the_first_failure_in_order(opspec):
    outcome = run(opspec, spec(), "--set", "fault=wrong", "--fail-fast")
    assert outcome.verdicts == [PASS, PASS, ("fail", "mismatch")]
    assert calls(opspec)[:3] == ["40 64,1", "41 64,1", "40 1,40"]


def test_a_selection_shares_among_what_is_left(opspec):
    outcome = run(opspec, spec(), "--exclude", "contiguous,rows=40", "--set", "fault=wrong")
    assert [call.split()[0] for call in calls(opspec)][:3] == ["41"] * 3
    assert outcome.verdicts == [PASS] + [("fail", "mismatch")] * 2 + [PASS] * 2


def test_timings_are_ranked_within_a_layout(opspec):
    text = spec({"layout": LAYOUTS[:2], "rows": [40]})
    outcome = opspec.run_spec(text, "--impl", "onednn", "--bench")
    if set(outcome.verdicts) == {("skip", "unavailable")}:
        pytest.skip("oneDNN is not in this build")
    assert [result["timing"]["ratio"] for result in outcome.results] == [1, 1]


@pytest.mark.parametrize("lanes", [1, 3])
def test_many_cohorts_come_out_in_order(opspec, lanes):
    text = """
        op: relu
        matrix: {layout: [contiguous, unaligned], size: {from: 2048, to: 2347}}
        where: size % 7 != 0 or layout == "unaligned"
        inputs: {x: {shape: [$size], layout: $layout}}
    """
    outcome = opspec.run_spec(text, "--impl", "reference", "-j", lanes)
    listed = opspec("list", "spec.yaml", "--impl", "reference").stdout.splitlines()
    assert [result["id"] for result in outcome.results] == listed
    assert len(listed) == 557
