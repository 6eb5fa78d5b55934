"""Faults in kernels for serving and training that only particular default data show."""

import json
from pathlib import Path

KERNELS = Path(__file__).with_name("serving_kernels.py")

HEADS = {name: [1, 100, 2, 8] for name in "qkv"} | {"g": [1, 100, 2], "beta": [1, 100, 2]}
SCAN = {name: [1, 4, 70] for name in ("u", "delta", "z", "B", "C")} | {"A": [4, 4]}
SOFTPLUS = {"attrs": {"delta_softplus": True}}
LOSS = {"logits": [16, 1031], "target": [16]}
SIDES = {"y_a": [9, 4, 8], "lse_a": [9, 4], "y_b": [9, 4, 8], "lse_b": [9, 4]}
CODES = {"attrs": {"to": "i8"}}
OWN = {"precision": {"intermediates": "own"}}

# The operator, the type, the shapes, further keys, the ways that pass, and those that fail.
TABLE = [
    ("gated_delta_rule", "bf16", HEADS, {}, "plain", "narrow_state narrow_decay"),
    ("gated_delta_rule", "f16", HEADS, {}, "plain", "narrow_state narrow_decay"),
    (
        "gated_delta_rule",
        "bf16",
        HEADS | {"initial_state": [1, 2, 8, 8]},
        {},
        "plain",
        "narrow_carry",
    ),
    ("selective_scan", "f32", SCAN, SOFTPLUS, "plain", "early_threshold"),
    ("selective_scan", "bf16", SCAN, SOFTPLUS, "plain narrow_gate", ""),
    ("cross_entropy", "bf16", LOSS, {}, "plain", "narrow_lse empty_tile always_smooths"),
    ("cross_entropy", "f32", LOSS, {"finite": True}, "empty_tile always_smooths", ""),
    ("moe_route", "f32", {"logits": [1, 8]}, {"attrs": {"k": 2}}, "plain", "strikes_with_0"),
    (
        "grouped_matmul",
        "f32",
        {"a": [70, 8], "b": [5, 8, 4], "offsets": [6]},
        {},
        "plain",
        "skips_one_empty",
    ),
    ("merge_attention", "f32", SIDES, {}, "plain", "drops_weak_side"),
    (
        "cache_write",
        "bf16",
        {"cache": [3, 4, 2, 8], "x": [7, 2, 8], "slots": [7]},
        {},
        "plain",
        "by_way_of_f16",
    ),
    (
        "attention",
        "f32",
        {name: [1, 2, 9, 8] for name in "qkv"},
        {"attrs": {"softcap": 30}},
        "plain",
        "tanh_overflows_above tanh_overflows_below",
    ),
    ("dynamic_quantize", "bf16", {"x": [19, 100]}, CODES, "", "plain"),
    ("dynamic_quantize", "bf16", {"x": [19, 100]}, CODES | OWN, "plain", "truncates"),
]


def test_right_ways_pass_and_faults_fail(opspec):
    cases, expected = [], {}
    for number, (op, dtype, shapes, keys, right, wrong) in enumerate(TABLE):
        inputs = {name: {"shape": shape} for name, shape in shapes.items()}
        for way in f"{right} {wrong}".split():
            name = f"{number}-{op}-{way}"
            cases.append(
                {"name": name, "op": op, "dtype": dtype, "inputs": inputs, "options": {"way": way}}
                | keys
            )
            expected[name] = "pass" if way in right.split() else "mismatch"
    plugin = ("--plugin", KERNELS, "--impl", "serving_kernels", "-j", 1)
    verdicts = opspec.run_spec(json.dumps({"cases": cases}), *plugin).verdicts
    found = [reason or status for status, reason in verdicts]
    assert dict(zip(expected, found, strict=True)) == expected
