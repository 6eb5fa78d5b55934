"""Like failures read as one on the console, and unlike ones never do."""

import re

import pytest

from flawed import FLAWED


def run(opspec, matrix, *flags, shape="[40, $n]"):
    spec = f"""
        op: relu
        matrix: {matrix}
        inputs: {{x: {{shape: {shape}}}}}
        options: {{flaw: $flaw}}
    """
    return opspec.run_spec(spec, *FLAWED, *flags)


def shown(outcome):
    return re.findall(r"^spec.yaml:\S+ (?:FAIL|ERROR) relu\[(.*)\]@", outcome.stdout, re.M)


def test_failures_with_one_cause_read_as_one(opspec):
    outcome = run(opspec, "{flaw: [tail], n: {from: 64, to: 160}}")
    assert outcome.code == 1
    assert shown(outcome) == ["flaw=tail,n=65"]
    assert outcome.stdout.count("rerun: ") == 1
    assert (
        "spec.yaml:1:1: 84 failures like relu[flaw=tail,n=65]@flawed (mismatch)\n" in outcome.stdout
    )
    contrast = "    only with n=65 to 159, never a multiple of 8; passes have n=64 to 160\n"
    assert contrast + "    with flaw=tail\n" in outcome.stdout
    assert outcome.stdout.splitlines()[-1].startswith("FAILED: 13 pass, 84 fail (84 mismatch) in ")


def test_verbose_shows_every_failure(opspec):
    outcome = run(opspec, "{flaw: [tail], n: [65, 66, 67]}", "-v")
    assert len(shown(outcome)) == outcome.stdout.count("rerun: ") == 3
    assert "3 failures like" in outcome.stdout


def test_the_axis_that_tells_failures_from_passes_is_named(opspec):
    outcome = run(opspec, "{flaw: [none, size, other], n: [3, 5]}")
    assert (
        "    only with flaw=size; passes have flaw=none, other\n    with n=3, 5\n" in outcome.stdout
    )


def test_different_causes_are_different_groups(opspec):
    flaws = ["tail", "border", "double", "size", "crash"]
    outcome = run(opspec, f"{{flaw: {flaws}, n: [65, 66]}}")
    assert shown(outcome) == [f"flaw={flaw},n=65" for flaw in flaws]
    assert outcome.stdout.count(" 2 failures like ") == len(flaws)


@pytest.mark.parametrize(("flaw", "groups"), [("size", 1), ("status", 2)])
def test_a_size_in_a_message_is_passed_over_and_a_status_is_not(opspec, flaw, groups):
    outcome = run(opspec, f"{{flaw: [{flaw}], n: [1, 2, 3, 4]}}", shape="[$n]")
    assert len(shown(outcome)) == groups


def test_a_group_shows_the_numbers_that_differ_within_it(opspec):
    outcome = run(opspec, "{flaw: [double, triple], n: [9, 10, 11]}")
    assert "    scaled: every element is 2 times the right value\n    or " in outcome.stdout
    assert "    or scaled: every element is 3 times the right value\n" in outcome.stdout


def test_cases_join_only_on_words_that_say_something(opspec):
    spec = """
        op: relu
        inputs: {x: {shape: [600]}}
        cases:
          - {name: a, options: {flaw: double}}
          - {name: b, options: {flaw: double}}
          - {name: c, options: {flaw: crash}}
          - {name: d, options: {flaw: crash}}
    """
    outcome = opspec.run_spec(spec, *FLAWED, "--dump", "dump")
    assert re.findall(r"(?:FAIL|ERROR) (\w)@", outcome.stdout) == ["a", "c", "d"]
    assert "    in the cases a, b\n" in outcome.stdout
