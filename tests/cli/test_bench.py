"""--bench times what passed, and only the kernel's own work."""

import json
import re

import jsonschema
import pytest

from harness import ROOT

PLUGINS = ROOT / "tests" / "cli" / "plugins"
WRITES = """
    op: neg
    matrix: {write: [overwrite, add, inplace]}
    inputs: {x: {values: [1, -2, 3, 4, 5]}}
    outputs: {y: {write: $write}}
"""
PLAIN = "{op: neg, inputs: {x: {values: [1, -2, 3]}}}"
PASS = ("pass", None)


def bench(opspec, spec, plugin, *flags):
    name = plugin.partition(".")[0]
    return opspec.run_spec(spec, "--bench", "--plugin", PLUGINS / plugin, "--impl", name, *flags)


def test_a_devices_clock_counts_neither_set_up_nor_copies_nor_cold_runs(opspec):
    outcome = bench(opspec, WRITES, "metered.c")
    assert outcome.verdicts == [PASS] * 3
    for result, passes in zip(outcome.results, [2, 3, 2], strict=True):
        timing = result["timing"]
        assert timing["clock"] == "device"
        assert (timing["minimum"], timing["median"], timing["spread"]) == (0.25, 0.25, 0)
        assert timing["bytes"] == passes * 5 * 4
        assert timing["gb_per_s"] == pytest.approx(passes * 80e-9)
        assert "operations" not in timing
    assert re.search(r"\[write=add\]\n  metered +250 ms +250 ms +0.0% .* 1.00x\n", outcome.stdout)
    schema = json.loads((ROOT / "schemas" / "report.schema.json").read_text())
    jsonschema.validate(outcome.report, schema)


def test_every_run_gets_the_same_data_and_short_ones_are_batched(opspec):
    outcome = bench(opspec, WRITES, "repeated.c")
    assert outcome.verdicts == [PASS] * 3
    for result in outcome.results:
        assert result["timing"]["clock"] == "host"
        assert 0 < result["timing"]["minimum"] <= result["timing"]["median"]
        assert result["timing"]["runs"] > 101


def test_implementations_are_set_against_the_fastest(opspec):
    spec = "{op: neg, inputs: {x: {shape: [9]}}, options: {habit: sleepy}}"
    flags = ("--plugin", PLUGINS / "metered.c", "--impl", "metered,reference", "-j", 4)
    outcome = bench(opspec, spec, "repeated.c", *flags)
    sleepy, metered, reference = outcome.results
    assert sleepy["timing"]["minimum"] >= 0.00199
    assert sleepy["timing"]["ratio"] == 1
    assert metered["timing"]["ratio"] == pytest.approx(0.25 / sleepy["timing"]["median"])
    assert "timing" not in reference
    assert f"not timed: {reference['untimed']}" in outcome.stdout


@pytest.mark.parametrize(
    ("habit", "verdict", "passes_otherwise"),
    [
        ("wrong", ("fail", "mismatch"), False),
        ("lazy", ("fail", "mismatch"), True),
        ("brittle", ("error", "crash"), True),
    ],
)
def test_a_kernel_that_fails_has_no_time(opspec, habit, verdict, passes_otherwise):
    outcome = bench(opspec, PLAIN, "repeated.c", "--set", f"habit={habit}")
    assert outcome.verdicts == [verdict]
    assert "timing" not in outcome.result
    assert ("found by --bench" in outcome.result["message"]) == passes_otherwise
    assert " --bench " in outcome.result["rerun"]


def test_without_the_flag_nothing_is_timed(opspec):
    outcome = opspec.run_spec(PLAIN, "--plugin", PLUGINS / "metered.c", "--impl", "metered")
    assert outcome.result["trials"] == 2
    assert not {"timing", "untimed"} & set(outcome.result)
    assert "median" not in outcome.stdout


def test_an_emulated_kernel_and_a_refusal_are_not_timed(opspec):
    spec = """
        implementations: [cpu, cuda-emu]
        cases:
          - {op: relu, inputs: {x: {shape: [9]}}}
          - op: concat
            attrs: {axis: 5}
            inputs: {x: [{shape: [2]}, {shape: [2]}]}
            expect: {error: true}
    """
    timed, emulated, refusal, _ = opspec.run_spec(spec, "--bench").results
    assert "timing" in timed
    assert "timing" not in emulated and "timing" not in refusal
    assert "refusal" in refusal["untimed"]
    assert emulated["reason"] == "unavailable" or "emulated" in emulated["untimed"]


def test_a_python_function_is_timed_alone_or_names_what_to_time(opspec):
    source = """
        import time

        def neg(x):
            time.sleep(0.002)
            return -x

        def relu(x, report):
            report["timed"] = lambda: time.sleep(0.003)
            return x.clip(0)
    """
    spec = "{matrix: {op: [neg, relu]}, op: $op, inputs: {x: {values: [1, -2]}}}"
    plugin = opspec.write("mine.py", source)
    neg, relu = opspec.run_spec(spec, "--bench", "--plugin", plugin, "--impl", "mine").results
    assert neg["timing"]["minimum"] >= 0.00199
    assert relu["timing"]["minimum"] >= 0.00299


# Each count is worked out by hand from the shapes.
OPERATIONS = [
    ("matmul", "a: {shape: [3, 4, 5]}, b: {shape: [5, 6]}", "", 2 * 3 * 4 * 5 * 6),
    ("gemm", "a: {shape: [5, 4]}, b: {shape: [5, 6]}", "transA: true", 2 * 4 * 5 * 6),
    ("conv", "x: {shape: [2, 4, 7]}, w: {shape: [6, 2, 3]}", "group: 2", 2 * 2 * 6 * 5 * 2 * 3),
    ("conv_transpose", "x: {shape: [2, 4, 7]}, w: {shape: [4, 5, 3]}", "", 2 * 2 * 4 * 7 * 5 * 3),
    (
        "attention",
        "q: {shape: [2, 3, 5, 8]}, k: {shape: [2, 3, 7, 8]}, v: {shape: [2, 3, 7, 4]}",
        "",
        2 * 2 * 3 * 5 * 7 * (8 + 4),
    ),
]


def test_the_adapters_are_timed_in_both_directions_with_the_operators_counts(opspec):
    cases = [
        f"- {{op: {op}, name: {op}-{way}, direction: {way}, inputs: {{{x}}}, attrs: {{{attrs}}}}}"
        for op, x, attrs, _ in OPERATIONS
        for way in ("forward", "backward")
    ]
    outcome = opspec.run_spec("\n".join(["cases:", *cases]), "--bench", "--impl", "torch")
    counts = [count * passes for *_, count in OPERATIONS for passes in (1, 2)]
    assert [result["timing"]["operations"] for result in outcome.results] == counts
    assert outcome.stdout.count("GFLOP/s") == len(counts)
