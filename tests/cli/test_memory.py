"""One budget of memory for all lanes."""

import re
from pathlib import Path

import yaml

FLAGS = ("--plugin", Path(__file__).parent / "plugins" / "crowd.c", "--impl", "crowd")
PASS = ("pass", None)
ELEMENTS = 1 << 20


def case(elements=ELEMENTS, **options):
    return {"op": "identity", "inputs": {"x": {"shape": [elements]}}, "options": options}


def run(opspec, cases, budget, lanes):
    (opspec.folder / "crowd.log").unlink(missing_ok=True)
    spec = yaml.safe_dump({"cases": cases})
    return opspec.run_spec(
        spec, *FLAGS, "--max-memory", f"{budget}MiB", "-j", lanes, "--set", "threads=1"
    )


def needed_mib(opspec):
    outcome = run(opspec, [case()], 1, 1)
    assert outcome.verdicts == [("skip", "too_large")]
    assert outcome.result["trials"] == 0
    pattern = r"it needs about ([\d.]+) MiB, and all cases together may have 1(\.0)? MiB"
    assert re.search(pattern, outcome.stdout)
    return float(re.match(pattern, outcome.result["message"])[1])


def marks(opspec):
    return (opspec.folder / "crowd.log").read_text()


def test_cases_that_each_need_the_whole_budget_take_turns(opspec):
    outcome = run(opspec, [case()] * 4, 1.1 * needed_mib(opspec), 4)
    assert outcome.verdicts == [PASS] * 4
    assert marks(opspec) == "()" * 8  # each is called twice


def test_cases_that_fit_together_run_together(opspec):
    # They have in common the 25 bytes an element that explaining a failure takes.
    outcome = run(opspec, [case(waits_for=3)] * 3, 3.1 * needed_mib(opspec) + 26, 3)
    assert outcome.verdicts == [PASS] * 3
    assert marks(opspec).startswith("(((")


def test_a_lane_that_dies_gives_its_part_back(opspec):
    cases = [case(kills_lane=True), case(), case(kills_lane=True), case()]
    outcome = run(opspec, cases, 1.1 * needed_mib(opspec), 2)
    assert outcome.verdicts == [("error", "internal"), PASS] * 2


def test_results_do_not_depend_on_the_lanes(opspec):
    sizes = [ELEMENTS // 4, ELEMENTS, 4 * ELEMENTS, 9, ELEMENTS // 4, ELEMENTS // 2]
    cases = [case(size, errs=True) for size in sizes]
    budget = 1.1 * needed_mib(opspec)
    alone, together = (
        [result | {"seconds": 0} for result in run(opspec, cases, budget, lanes).results]
        for lanes in (1, 6)
    )
    assert alone == together
    assert [result["reason"] for result in alone].count("mismatch") == 5


def test_a_failure_says_when_there_was_no_room_to_diagnose_it(opspec):
    needed = needed_mib(opspec)
    tight, ample = (
        run(opspec, [case(errs=True)], budget, 1).result["message"]
        for budget in (needed + 1, needed + 30)
    )
    assert "no room to diagnose" in tight
    assert "no room to diagnose" not in ample
