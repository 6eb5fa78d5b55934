"""What is allowed but most likely a slip gets a warning, and still runs."""

import re

import pytest

from harness import ROOT

SPEC = """
op: relu
implementations: cpu
matrix:
  dtype: [f32, f16]
  n: {from: 2, to: 6, step: 2}
  shape: [[2, 3], [4]]
  mode: [{name: fast, level: 1}, {name: exact, level: 2}]
dtype: $dtype
seed: $n
link: $mode.name
inputs: {x: {shape: $shape}}
"""


def warnings(opspec, spec, *arguments):
    outcome = opspec("check", opspec.write("s.yaml", spec), *arguments)
    assert outcome.code == 0, outcome.output
    return re.findall(r": warning: (.*)\n.*\n.*\^ ?(.*)", outcome.stderr)


@pytest.mark.parametrize("form", ["rules: [{when: %s, skip: x}]", "exclude: [%s]"])
@pytest.mark.parametrize(
    ("asked", "words", "hint"),
    [
        ("{mode: fsat}", '"mode" is never "fsat"', 'did you mean "fast"?'),
        ("{mode: [fast, slow]}", '"mode" is never "slow"', ""),
        ("{mode: {level: 3}}", '"mode" is never a map', ""),
        ("{n: 3}", '"n" is never "3"', ""),
        ("{shape: [3, 2]}", '"shape" is never a list', ""),
        ("{dtype: f64}", '"dtype" is never "f64"', ""),
    ],
)
def test_a_value_that_no_axis_holds(opspec, form, asked, words, hint):
    assert warnings(opspec, SPEC + form % asked) == [(f"{words}, so this matches nothing", hint)]


@pytest.mark.parametrize(
    ("key", "value"), [("case", "rleu"), ("op", "add"), ("impl", "ondenn"), ("impl", "cpu\xa0")]
)
def test_a_name_that_nothing_has(opspec, key, value):
    [(message, _)] = warnings(opspec, SPEC + f"rules: [{{when: {{{key}: {value}}}, skip: x}}]")
    assert message.startswith(f'"{key}" is never "{value}"')


@pytest.mark.parametrize(
    "asked",
    [
        "{dtype: [FP16, float32], n: [2, '6'], mode: {level: 2}}",
        "{shape: [2, 3]}",
        "{shape: [[2, 3], [4]]}",
        "{shape: 2x3, direction: forward}",
        "{impl: [mine, cpu2, CPU], op: ReLU, case: relu, isa: anything}",
    ],
)
def test_what_can_match_gets_no_warning(opspec, asked):
    assert warnings(opspec, SPEC + f"rules: [{{when: {asked}, skip: x}}]") == []


def test_a_default_rule_needs_only_one_case_with_the_value(opspec):
    cases = "cases: [{name: a}, {name: b, matrix: {n: [3]}}]\n"
    rules = "rules: [{when: {n: 3, case: b}, skip: x}]"
    assert warnings(opspec, SPEC + cases + rules) == []


def test_a_file_of_rules_may_serve_other_specs(opspec):
    opspec.write("rules.yaml", "[{when: {n: 3, op: add}, skip: x}]")
    outcome = opspec.run_spec(SPEC, "--rules", "rules.yaml", "-k", "n=2")
    assert (outcome.code, outcome.stderr) == (0, "")


def test_an_operator_that_only_runs_on_request_points_to_the_flag(opspec):
    spec = "{op: top_k, inputs: {x: {shape: [4]}}, attrs: {k: 2}}"
    outcome = opspec.run_spec(spec)
    assert outcome.code == 3
    assert re.search(r"add --impl with any of: torch, .*onnxruntime", outcome.stderr)
    assert warnings(opspec, spec, "--impl", "torch") == []


def test_the_shipped_specs_have_no_warnings(opspec):
    outcome = opspec("list", "--count", ROOT / "specs")
    assert (outcome.code, outcome.stderr) == (0, "")
