"""--rules."""

import json
import shlex

import jsonschema
import pytest
import referencing
import yaml

from harness import SCHEMAS

SPEC = """
    op: relu
    implementations: cpu
    cases:
      - name: sized
        matrix: {n: [1, 2, 3]}
        inputs: {x: {shape: [$n]}}
        rules: [{when: {n: 3}, skip: the spec's}]
      - name: plain
        inputs: {x: {shape: [4]}}
"""


def skips(outcome):
    return [each["message"] if each["status"] == "skip" else None for each in outcome.results]


@pytest.mark.parametrize(
    "text",
    [
        "- {where: n >= 2, skip: given}\n- {when: {axis_of_another_spec: 1}, skip: never}\n",
        "\ufeffopspec: 1\r\nrules:\r\n  - when: {n: [2, 3], impl: CPU}\r\n    skip: given\r\n",
    ],
)
def test_they_follow_the_rules_of_each_case_that_they_fit(opspec, text):
    outcome = opspec.run_spec(SPEC, "--rules", opspec.write("rules.yaml", text.encode()))
    assert skips(outcome) == [None, "given", "given", None], outcome.output


def test_a_later_file_wins_and_an_empty_one_is_fine(opspec):
    files = {
        "one.yaml": "- {when: {op: relu}, skip: first}",
        "two.yaml": "- {when: {case: sized}, skip: null}",
        "none.yaml": "# nothing is known to be wrong\n",
    }
    flags = [f"--rules={opspec.write(*each)}" for each in files.items()]
    assert skips(opspec.run_spec(SPEC, *flags)) == [None, None, None, "first"]


def test_rerun_carries_them(opspec):
    rules = opspec.write("known faults.yaml", "- {when: {case: plain}, xfail: a fault}")
    failure = opspec.run_spec(SPEC, "--rules", rules).results[-1]
    assert failure["reason"] == "unexpected_pass"
    assert opspec.run(*shlex.split(failure["rerun"])[2:]).verdicts == [("fail", "unexpected_pass")]


def test_they_do_not_make_an_idle_axis_a_used_one(opspec):
    spec = "{op: relu, matrix: {n: [1]}, inputs: {x: {shape: [4]}}}"
    outcome = opspec.run_spec(spec, "--rules", opspec.write("r.yaml", "- {when: {n: 1}, skip: a}"))
    assert outcome.code == 2 and "never uses the axis" in outcome.stderr


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("- when: {impl: cpu}\n  skpi: why\n", "r.yaml:2:3: error:"),
        ("- when: {other: 1}\n  tolerance: loose\n", "r.yaml:2:14: error:"),
        ("- {when: {implementation: cpu}, skip: a}", 'r.yaml:1:11: error: "implementation" is no'),
        ("- {skip: why}", 'r.yaml:1:3: error: a rule needs "when" or "where"'),
        ("- {when: {n: 1}, dtype: f16}", 'r.yaml:1:18: error: "dtype" cannot stand here'),
        ("when: {n: 1}\nskip: why\n", 'r.yaml:1:1: error: "when" cannot stand at the top'),
        ("rules: 3", 'r.yaml:1:8: error: "rules" must be a list'),
        ("opspec: 2\nrules: []", "r.yaml:1:9: error: this opspec reads format 1"),
        ("- [\n", "r.yaml:2:1: error: invalid YAML"),
    ],
)
def test_an_error_is_told_once_with_its_place(opspec, text, error):
    outcome = opspec("check", opspec.write("s.yaml", SPEC), "--rules", opspec.write("r.yaml", text))
    assert outcome.code == 2 and outcome.stderr.startswith(error), outcome.stderr
    assert outcome.stderr.count("error:") == 1


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        ("when: {lenght: 2}", 'r.yaml:1:11: warning: no case of this run has an axis "lenght"'),
        ("where: lenght > 1", "r.yaml:1:11: warning: no case of this run has all of these axes"),
        ("when: {n: 9, dtype: f16}", None),
        ("where: length > 9", None),
        ("when: {op: conv, stride: 2}", None),
    ],
)
def test_an_axis_that_no_spec_has_gets_a_warning(opspec, rule, warning):
    other = "{op: relu, matrix: {length: [2]}, inputs: {x: {shape: [$length]}}}"
    specs = opspec.write("a.yaml", other), opspec.write("b.yaml", SPEC)
    rules = opspec.write("r.yaml", f"- {{{rule}, skip: why}}")
    outcome = opspec.run(*specs, "--rules", rules, "--impl", "cpu")
    assert outcome.code == 0 and "why" not in skips(outcome), outcome.output
    assert outcome.stderr.count("warning:") == bool(warning), outcome.stderr
    if warning:
        assert outcome.stderr.startswith(warning) and 'did you mean "length"' in outcome.stderr


def test_a_missing_file(opspec):
    outcome = opspec.run_spec(SPEC, "--rules", "absent.yaml")
    assert (outcome.code, outcome.report) == (2, None) and "absent.yaml" in outcome.stderr


@pytest.mark.parametrize("form", ["[%s]", "{opspec: 1, rules: [%s]}"])
def test_the_schema(form):
    def retrieve(name):
        return referencing.Resource.from_contents(json.loads((SCHEMAS / name).read_text()))

    schema = retrieve("rules.schema.json").contents
    registry = referencing.Registry(retrieve=retrieve)
    validator = jsonschema.Draft202012Validator(schema, registry=registry)
    validator.validate(yaml.safe_load(form % "{when: {impl: mine}, tolerance: {ulp: 2}}"))
    assert not validator.is_valid(yaml.safe_load(form % "{when: {impl: mine}, tolerance: {ul: 2}}"))
