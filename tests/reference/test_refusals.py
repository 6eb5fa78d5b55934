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


@pytest.mark.parametrize("position", [-1, 5])
def test_a_position_outside_the_tables_is_no_pass(opspec, position):
    spec = f"""
        op: rotary_embedding
        inputs:
          x: {{shape: [1, 1, 2, 4]}}
          cos: {{shape: [5, 2]}}
          sin: {{shape: [5, 2]}}
          positions: {{values: [[4, {position}]]}}
        """
    outcome = opspec.run_spec(spec, "--impl", "reference")
    assert outcome.code != 0
    assert f"positions[0, 1] is {position}, which is out of range for the 5 rows" in outcome.output
