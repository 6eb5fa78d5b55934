"""Their bounds and default data tell right kernels from wrong ones, optional outputs included."""

from pathlib import Path

import pytest

PLUGIN = Path(__file__).parent / "plugins" / "rows.py"
PASS, MISMATCH = ("pass", None), ("fail", "mismatch")

NORM = "op: layer_norm, inputs: {x: {shape: [8, 200]}, scale: {shape: [200]}}"
HEADS = "q: {shape: [1, 2, 40, 32]}, k: &k {shape: [1, 2, 200, 32]}, v: *k"
ATTENTION = f"op: attention, inputs: {{{HEADS}}}"


def run_cases(opspec, cases):
    """Each is the keys of a case, and its fault. As xfails, they need no new process each."""
    lines = [
        f"- {{{keys}, options: {{fault: {fault}}}, xfail: {{reason: r, strict: false}}}}"
        for keys, fault in cases
    ]
    outcome = opspec.run_spec("\n".join(["cases:", *lines]), "--plugin", PLUGIN, "--impl", "rows")
    return [MISMATCH if one == ("xfail", "mismatch") else one for one in outcome.verdicts]


def test_faults_are_caught_in_every_type(opspec):
    faults = {
        NORM: ["tail", "unbiased", "epsilon"],
        f"{NORM}, outputs: {{inv_std_dev: {{}}}}": ["variance"],
        ATTENTION: ["tail", "peak-from-zero", "no-rescale"],
        f"{ATTENTION}, attrs: {{is_causal: true}}": ["diagonal"],
        f"{ATTENTION}, outputs: {{lse: {{}}}}": ["base-2"],
    }
    cases = [
        (f"{keys}, dtype: {dtype}", fault)
        for keys, names in faults.items()
        for fault in ["none", *names]
        for dtype in ["f32", "f16", "bf16"]
    ]
    assert run_cases(opspec, cases) == [PASS if fault == "none" else MISMATCH for _, fault in cases]


@pytest.mark.parametrize(
    ("keys", "fault", "precision"),
    [
        (NORM, "one-pass", "algorithm: one_pass"),
        (f"{NORM}, dtype: bf16", "rounds-early", "intermediates: bf16"),
        (f"{ATTENTION}, dtype: f16", "stores-scores", "intermediates: f16"),
    ],
)
def test_less_precision_passes_only_if_declared(opspec, keys, fault, precision):
    declared = f"{keys}, precision: {{{precision}}}"
    cases = [(keys, fault), (declared, fault), (declared, "tail")]
    assert run_cases(opspec, cases) == [MISMATCH, PASS, MISMATCH]


def test_an_optional_output_exists_when_it_is_named_or_expected(opspec):
    small = "op: layer_norm, inputs: {x: {values: [[1, 3]]}, scale: {values: [1, 1]}}"
    cases = [
        (f"{small}, outputs: {{mean: {{}}}}", "variance"),
        (f"{small}, outputs: {{inv_std_dev: null}}", "variance"),
        (f"{small}, expect: {{outputs: {{mean: [2]}}}}", "none"),
        (f"{small}, outputs: {{inv_std_dev: {{layout: strided}}}}", "none"),
        (
            f"{small}, attrs: {{epsilon: 3}}, expect: {{outputs: {{inv_std_dev: [0.5]}}}}",
            "variance",
        ),
    ]
    assert run_cases(opspec, cases) == [PASS, PASS, PASS, PASS, MISMATCH]


def test_a_wrong_expectation_of_an_optional_output_is_found(opspec):
    spec = "{op: layer_norm, inputs: {x: {values: [[1, 3]]}, scale: {values: [1, 1]}}, "
    outcome = opspec.run_spec(spec + "expect: {outputs: {mean: [3]}}}", "--impl", "reference")
    assert outcome.verdicts == [("error", "bad_expectation")]


def test_a_case_with_an_optional_output_serves_both_directions(opspec):
    keys = "matrix: {way: [forward, backward]}, direction: $way, outputs: {mean: {}}"
    outcome = opspec.run_spec(f"{{{NORM}, {keys}}}", "--impl", "reference")
    assert [status for status, _ in outcome.verdicts] == ["pass", "pass"]
