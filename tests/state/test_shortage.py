"""A want of files or memory is opspec's own error: no crash of a kernel's, and no skip."""

import resource

import pytest

from harness import SANITIZED

SPEC = "{op: relu, inputs: {x: {shape: [3]}}}"


def limit(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


def test_too_few_file_descriptors(opspec):
    reasons = set()
    for count in range(6, 20):
        cap = limit(resource.RLIMIT_NOFILE, count)
        outcome = opspec.run_spec(SPEC, "--impl", "cpu", preexec_fn=cap)
        if outcome.code == 2:
            assert "Too many open files" in outcome.stderr
            continue
        reasons.add(outcome.result["reason"])
        if outcome.result["reason"]:
            assert outcome.code == 1
            assert f"file descriptors; raise `ulimit -n` from {count}" in outcome.result["message"]
    assert reasons == {"internal", None}


@pytest.mark.skipif(SANITIZED, reason="ASan needs a vast address space")
def test_too_little_memory_to_load_a_library_is_no_skip(opspec):
    cap = limit(resource.RLIMIT_AS, 150 << 20)
    outcome = opspec.run_spec(SPEC, "--impl", "cpu", "--impl", "torch", preexec_fn=cap)
    assert outcome.verdicts == [("pass", None), ("error", "internal")], outcome.output
    assert "cannot start a process for torch: too " in outcome.results[1]["message"]


def test_an_import_that_runs_out_is_not_blamed_on_the_plug_in(opspec):
    plugin = opspec.write("mine.py", "import os\nraise OSError(11, os.strerror(11))\n")
    outcome = opspec.run_spec(SPEC, "--plugin", plugin)
    assert outcome.code == 2
    assert "opspec cannot start a process for mine: too few processes" in outcome.stderr
