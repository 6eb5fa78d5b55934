"""A large tensor is guarded alike whether it reaches its worker as a mapped file or as bytes."""

import os
import re
import resource
from pathlib import Path

import pytest

STRAY = Path(__file__).with_name("stray.c")
SIZE = 6 << 20


def without_memory_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))


def has_huge_memory_files():
    version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    setting = Path("/sys/kernel/mm/transparent_hugepage/shmem_enabled")
    return version >= (6, 1) and setting.exists() and "[deny]" not in setting.read_text()


@pytest.fixture(params=[None, without_memory_files], ids=["mapped", "copied"])
def run(request, opspec):
    return lambda spec, *flags: opspec.run_spec(spec, "-j1", *flags, preexec_fn=request.param)


def test_the_two_ways_are_taken(opspec):
    def way(**options):
        spec = f"{{op: neg, inputs: {{x: {{shape: [{SIZE}], dtype: i8}}}}}}"
        return opspec.run_spec(spec, "--plugin", STRAY, "--impl", "stray", **options).result[
            "kernel"
        ]

    assert way(preexec_fn=without_memory_files) == "copied"
    if not has_huge_memory_files():
        pytest.skip("this system gives memory files no huge pages")
    assert way() == "mapped"


HARMS = [
    ("", None, None),
    ("forks: 1", None, None),
    ("child: 9", None, None),
    ("child: -3, omits: 1", "mismatch", "never written"),
    ("omits: 1", "mismatch", "never written"),
    ("x: 0", "memory", "x: this input was changed"),
    (f"x: {SIZE // 2}", "memory", "x: this input was changed"),
    (f"x: {SIZE - 1}", "memory", "x: this input was changed"),
    (f"x: {SIZE}", "memory", f"x: written past its end, first at offset {SIZE}"),
    ("x: -1024", "memory", "x: written before its start, first at offset -1024"),
    (f"y: {SIZE + 1023}", "memory", f"y: written past its end, first at offset {SIZE + 1023}"),
    ("y: -1", "memory", "y: written before its start, first at offset -1"),
    ("x: -70000", "memory", "x: written before its start, first at offset -70000"),
    ("y: -70000", "memory", "y: written before its start, first at offset -70000"),
]


def test_every_harm_is_seen(run):
    x = f"{{shape: [{SIZE}], dtype: i8, fill: {{constant: 3}}}}"
    cases = "".join(
        f"\n- {{name: c{i}, op: neg, inputs: {{x: {x}}}, options: {{{harm[0]}}}}}"
        for i, harm in enumerate(HARMS)
    )
    outcome = run("cases:" + cases, "--plugin", STRAY, "--impl", "stray")
    for result, (harm, reason, words) in zip(outcome.results, HARMS, strict=True):
        assert result["reason"] == reason, harm
        assert not words or words in result["message"], harm


def test_a_python_kernels_change_to_the_end_of_a_large_input_is_seen(opspec):
    plugin = opspec.write("mine.py", "def neg(x):\n    y = -x\n    x[-1] += 1\n    return y\n")
    spec = "{op: neg, inputs: {x: {shape: [2500000]}}}"
    outcome = opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine")
    assert outcome.verdicts == [("fail", "memory")]


def test_a_changed_input_does_not_reach_the_reference(run):
    spec = f"""
        op: neg
        inputs: {{x: {{shape: [{SIZE}], dtype: i8, fill: {{integers: [2, 9]}}}}}}
        implementations: [stray, reference]
        cases:
          - {{name: inplace, outputs: {{y: {{write: inplace}}}}}}
          - {{name: harmed, options: {{x: 5}}}}
    """
    outcome = run(spec, "--plugin", STRAY)
    assert [reason for _, reason in outcome.verdicts] == [None, "weak", "memory", "weak"]
    assert len({result["output_hash"] for result in outcome.results}) == 1


def test_data_that_a_kernel_refuses_are_passed_over(run):
    spec = f"""
        op: neg
        matrix: {{dtype: [u8, i8]}}
        inputs: {{x: {{shape: [{SIZE}], dtype: $dtype}}}}
    """
    outcome = run(spec, "--plugin", STRAY, "--impl", "stray")
    assert outcome.verdicts == [("skip", "unsupported"), ("pass", None)], outcome.output


def test_a_case_may_have_more_large_tensors_than_there_are_files_for(opspec):
    x = ", ".join(["{shape: [524288], dtype: f64}"] * 17)
    spec = f"{{op: concat, inputs: {{x: [{x}]}}, attrs: {{axis: 0}}, implementations: [cpu]}}"
    assert opspec.run_spec(spec).verdicts == [("pass", None)]


def test_outputs_arrive_whole_though_their_memory_is_given_back_on_the_way(run):
    spec = "{op: relu, inputs: {x: {shape: [9000001]}}, implementations: [cpu]}"
    assert run(spec).verdicts == [("pass", None)]
