"""Cases that no reference can judge must stop at the spec."""

import pytest


@pytest.mark.parametrize(
    "case",
    [
        "inputs: {x: {shape: [3], dtype: c64}}\noutputs: {y: {dtype: f32}}",
        "inputs: {x: {shape: [3]}, dy: {dtype: c64}}\ndirection: backward",
        "inputs: {x: {shape: [3]}}\noutputs: {dx: {dtype: c128}}\ndirection: backward",
    ],
)
def test_complex_and_real_tensors_do_not_mix(opspec, case):
    outcome = opspec.run_spec(f"op: identity\n{case}", "--impl", "reference")
    assert outcome.code == 2
    assert "complex and real types do not mix" in outcome.stderr
