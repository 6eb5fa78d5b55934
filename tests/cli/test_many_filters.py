"""Thousands of rules or exclusions are looked up, and pick what trying each in turn would."""

import itertools
import json
import random
import resource

import pytest

from harness import SANITIZED

# For each axis: its values as written, and the ways in which a filter may ask for each.
AXES = {
    "n": ({"from": 0, "to": 3}, [[0, "0.0", "-0"], [1, "1e0"], [2, "0x2"], [3]]),
    "type": (["f32", "half"], [["F32", "float32"], ["f16", "FP16"]]),
    "flag": ([True, False], [[True, 1], ["FALSE", 0]]),
    "shape": ([[2, 3], [3, 2]], [["2x3", [2, 3]], ["3x2", [3.0, 2]]]),
    "size": ([{"name": "a", "m": 1}, {"name": "b", "m": 2}], [["a", {"m": 1}], [{"name": "b"}]]),
}
CASE = {
    "op": "softmax",
    "implementations": "reference",
    "matrix": {name: written for name, (written, _) in AXES.items()},
    "dtype": "$type",
    "seed": "$n",
    "timeout": "$size.m",
    "xfail": {"reason": "any", "strict": "$flag"},
    "inputs": {"x": {"shape": "$shape"}},
}
COMBINATIONS = [
    dict(zip(AXES, choices, strict=True))
    for choices in itertools.product(*(range(len(ways)) for _, ways in AXES.values()))
]


def draw_filter(draw, fewest):
    """As written, and as the choices that it takes on each axis."""
    written, choices = {}, {}
    for name in draw.sample(list(AXES), draw.randint(fewest, len(AXES))):
        ways = AXES[name][1]
        choices[name] = draw.sample(range(len(ways)), draw.choice([1, 1, 1, 2]))
        items = [draw.choice(ways[choice]) for choice in choices[name]]
        if name == "shape" and len(items) > 1:
            items = [ways[choice][0] for choice in choices[name]]
        written[name] = items if len(items) > 1 else items[0]
    return written, choices


def holds(choices, combination):
    return all(combination[name] in taken for name, taken in choices.items())


@pytest.mark.parametrize("seed", range(5))
def test_drawn_filters(opspec, seed):
    draw = random.Random(seed)
    excluded = [draw_filter(draw, 5) for _ in range(20)]
    ruled = [draw_filter(draw, 3) for _ in range(60)]
    rules = [{"when": {"op": "softmax"}, "skip": "unruled"}]
    rules += [{"when": written, "skip": f"rule {i}"} for i, (written, _) in enumerate(ruled)]
    spec = CASE | {"exclude": [written for written, _ in excluded], "rules": rules}
    expected = [
        ["unruled", *(f"rule {i}" for i, (_, c) in enumerate(ruled) if holds(c, combination))][-1]
        for combination in COMBINATIONS
        if not any(holds(choices, combination) for _, choices in excluded)
    ]
    assert [r["message"] for r in opspec.run_spec(json.dumps(spec)).results] == expected


@pytest.mark.parametrize("is_given", [False, True], ids=["in the spec", "--rules"])
def test_rules_by_case_and_by_operator_keep_their_order(opspec, is_given):
    conditions = [
        {"impl": "cpu"},
        {"case": ["b", "relu-2", "b"]},
        {"op": "NEG"},
        {"case": "c", "op": "neg"},
        {"case": "a", "op": "neg"},
    ]
    rules = [{"when": when, "skip": f"rule {i}"} for i, when in enumerate(conditions)]
    cases = [{"name": "a"}, {"name": "b", "op": "neg"}, {"name": "c", "op": "neg"}, {}, {}]
    spec = {"op": "relu", "inputs": {"x": {"shape": [1]}}, "cases": cases}
    flags = ["--rules", opspec.write("rules.yaml", json.dumps(rules))] if is_given else []
    spec |= {} if is_given else {"rules": rules}
    outcome = opspec.run_spec(json.dumps(spec), "--impl", "cpu", *flags)
    assert [r["message"] for r in outcome.results] == [f"rule {i}" for i in (0, 2, 3, 0, 1)]


@pytest.mark.skipif(SANITIZED, reason="ASan needs a vast address space")
@pytest.mark.parametrize("is_given", [False, True], ids=["in the spec", "--rules"])
def test_a_rule_for_each_of_many_cases_takes_little_memory(opspec, is_given):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    rules = [{"when": {"case": f"relu-{i}"}, "skip": "slow"} for i in range(2, 10_000)]
    spec = {"op": "relu", "inputs": {"x": {"shape": [1]}}, "cases": [{}] * 10_000}
    flags = ["--rules", opspec.write("rules.yaml", json.dumps(rules))] if is_given else []
    spec |= {} if is_given else {"rules": rules}
    outcome = opspec("check", opspec.write("s.yaml", json.dumps(spec)), *flags, preexec_fn=cap)
    assert (outcome.code, outcome.stderr) == (0, "")


@pytest.mark.parametrize("axis", [{"from": 0, "to": 59}, list(range(60))], ids=["range", "list"])
def test_one_long_list(opspec, axis):
    spec = {"op": "relu", "matrix": {"n": axis}, "inputs": {"x": {"shape": ["$n"]}}}
    spec["exclude"] = [{"n": [f"{n}.0" for n in range(100) if n % 20]}]
    outcome = opspec("list", opspec.write("s.yaml", json.dumps(spec)), "--impl", "cpu")
    assert outcome.stdout.split() == [f"s.yaml::relu[n={n}]@cpu" for n in (0, 20, 40)]
