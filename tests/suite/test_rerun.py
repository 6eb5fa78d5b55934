"""`rerun` repeats a failure that depends on the number of threads."""

import os
import shlex

import pytest

COUNTER = """
    #include <opspec/kernel.h>
    #include <stdlib.h>

    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) {
        *(float *)call->out[0]->data = (float)atoi(getenv("OMP_NUM_THREADS"));
        return OPSPEC_OK;
    }
"""

SPEC = """
    op: relu
    inputs: {x: {values: [0]}}
    cases: [{name: one}, {name: two}, {name: pinned, options: {threads: 3}}]
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core is every lane's share")
def test_rerun_carries_the_threads_that_a_failure_had(opspec):
    plugin = opspec.write("counter.c", COUNTER)
    failures = opspec.run_spec(SPEC, "--plugin", plugin, "--impl", "counter", "-j", 2).results
    assert ["threads=" in each["rerun"] for each in failures] == [True, True, False]
    for failure in failures[1:]:
        again = opspec.run(*shlex.split(failure["rerun"])[2:]).result
        assert (again["message"], again["rerun"]) == (failure["message"], failure["rerun"])
