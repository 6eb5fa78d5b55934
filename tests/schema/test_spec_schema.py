"""The spec schema takes the shipped specs, and refuses wrong ones."""

import json

import jsonschema
import pytest
import yaml

from harness import ROOT, SCHEMAS

SCHEMA = SCHEMAS / "spec.schema.json"


class Loader(yaml.SafeLoader):
    """Reads `no` and `on` as text, as YAML 1.2 does."""


Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


def test_the_schema_is_a_schema(validator):
    validator.check_schema(validator.schema)


def test_the_shipped_specs_are_valid(validator):
    paths = sorted((ROOT / "specs").rglob("*.yaml"))
    assert paths
    for path in paths:
        for document in yaml.load_all(path.read_text(), Loader):
            error = jsonschema.exceptions.best_match(validator.iter_errors(document))
            assert not error, f"{path}: {error.message}"


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("{op: %s}", "relu", "rleu"),
        ("{op: relu, %s: {x: {shape: [1]}}}", "inputs", "input"),
        ("{op: relu, inputs: {%s: {shape: [1]}}}", "x", "a"),
        ("{op: relu, inputs: {x: %s}}", "{shape: [$n]}", "[{shape: [1]}]"),
        ("{op: concat, inputs: {x: [{shape: %s}]}}", "$size.in", "large"),
        ("{op: relu, inputs: {x: {fill: {uniform: %s}}}}", "[0, 1e-3]", "[0]"),
        ("{op: softmax, cases: [{attrs: {%s: 1}}]}", "axis", "axes"),
        ("{op: softmax, cases: [{op: resize, attrs: {%s}}]}", "mode: linear", "axis: 1"),
        ("{cases: [{op: resize, attrs: {mode: %s}}]}", "nearest", "closest"),
        ("{op: relu, rules: [{when: {impl: mine}, %s: f16}]}", "skip", "dtype"),
        ("{op: relu, post: [%s]}", "{op: accumulate, scale: 2}", "{scale: 2}"),
        ("{op: relu, matrix: {n: %s}}", "{from: 1, to: 3}", "{from: 1, till: 3}"),
    ],
)
def test_one_slip_makes_a_spec_invalid(validator, template, right, wrong):
    validator.validate(yaml.load(template % right, Loader))
    assert not validator.is_valid(yaml.load(template % wrong, Loader))
