"""Memory that a kernel allocates and does not set is NaN."""

from pathlib import Path

import pytest

SCRATCH = Path(__file__).with_name("scratch.c")


def assert_all_read_nan(outcome, count):
    assert outcome.verdicts == [("fail", "mismatch")] * count, outcome.output
    assert all("nan" in result["message"].lower() for result in outcome.results)


@pytest.mark.parametrize("env", [{}, {"MALLOC_CHECK_": "0"}], ids=["checked", "unchecked"])
def test_each_way_to_allocate_in_c(opspec, env):
    def run(ways):
        spec = f"""
            op: identity
            matrix: {{way: {ways}, n: [16, 4096, 262144]}}
            inputs: {{x: {{shape: [$n]}}}}
            options: {{from: $way}}
        """
        return opspec.run_spec(spec, "--plugin", SCRATCH, "--impl", "scratch", env=env)

    assert_all_read_nan(run("[malloc, free, realloc, aligned_alloc]"), 12)
    assert run("[calloc]").verdicts == [("pass", None)] * 3


@pytest.mark.parametrize(
    ("heading", "library", "dtypes"),
    [
        ("import numpy", "numpy", ["f64", "f32", "f16", "bf16", "f8e4m3fn", "f8e5m2"]),
        ('import torch; ARRAYS = "torch"', "torch", ["f64", "f32", "f16", "bf16"]),
    ],
    ids=["numpy", "torch"],
)
def test_empty_arrays(opspec, heading, library, dtypes):
    """The zeros that are dropped first would be handed out again."""
    kernel = f"""
        {heading}

        def identity(x):
            {library}.zeros_like(x)
            return {library}.empty_like(x)

        def neg(x):
            return {library}.zeros_like(x)
    """
    spec = f"""
        matrix: {{kind: [identity, neg], dtype: {dtypes}, n: [3, 300000]}}
        op: $kind
        dtype: $dtype
        inputs: {{x: {{shape: [$n], fill: {{constant: 0}}}}}}
        rules: [{{when: {{op: identity}}, xfail: it is never set}}]
    """
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.py", kernel), "--impl", "mine")
    empty = [result for result in outcome.results if result["op"] == "identity"]
    assert [result["status"] for result in empty] == ["xfail"] * 2 * len(dtypes)
    assert all("nan" in result["message"].lower() for result in empty)
    assert {result["status"] for result in outcome.results if result["op"] == "neg"} == {"pass"}
