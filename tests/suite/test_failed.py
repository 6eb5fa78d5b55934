"""--failed, on kernels that fail only with some seeds."""

import pytest

from suite.stored import result, store

PICKY = """
    #include <opspec/kernel.h>

    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) {
        const float *x = call->in[0]->data;
        float *y = call->out[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++)
            y[i] = i == 0 && %s ? 7 : x[i];
        return OPSPEC_OK;
    }
"""

SPEC = """
    op: relu
    implementations: cpu
    cases:
      - {name: lucky, inputs: {x: {shape: [4], fill: {uniform: [0, 1]}}}}
      - {name: fine, inputs: {x: {values: [0.5]}}}
"""

PLUGINS = ["--plugin", "high.c", "--plugin", "low.c"]


@pytest.fixture
def failures(opspec):
    opspec.write("high.c", PICKY % "x[0] > 0.95f")
    opspec.write("low.c", PICKY % "x[0] < 0.05f")
    outcome = opspec.run_spec(SPEC, *PLUGINS, "--seed", 100, "--seeds", 200)
    (opspec.folder / "report.json").rename(opspec.folder / "old.json")
    failed = [each for each in outcome.results if each["status"] == "fail"]
    assert len({"100", *(each["seed"] for each in failed)}) == 3
    return failed


def facts(results):
    return [(each["id"], each["status"], each["seed"], each["input_hash"]) for each in results]


def test_each_failure_runs_again_on_its_own_seed(opspec, failures):
    for paths in [], ["spec.yaml"], ["."]:
        outcome = opspec.run(*paths, "--failed", "old.json", *PLUGINS)
        assert facts(outcome.results) == facts(failures) and outcome.report["seed"] == "100"
    chosen = opspec.run("--failed", "old.json", *PLUGINS, "--seed", 100)
    assert chosen.verdicts == [("pass", None)] * 2


def test_shrinking_starts_from_the_seed_that_failed(opspec, failures):
    outcome = opspec("shrink", "--failed", "old.json", *PLUGINS, "--impl", "low", "-o", "s.yaml")
    assert outcome.code == 0, outcome.output
    assert opspec.run("s.yaml", *PLUGINS, "--impl", "low").verdicts == [("fail", "mismatch")]


def test_other_selecting_flags_narrow_it(opspec):
    opspec.write("a.yaml", SPEC)
    opspec.write("b.yaml", SPEC)
    results = [
        result("lucky", "crash"),
        result("lucky", "mismatch", "reference"),
        result("fine", "mismatch", status="xfail"),
        result("fine", "memory", spec="b.yaml"),
    ]
    report = store(opspec, "r.json", results)

    def listed(*arguments):
        ids = opspec("list", "--failed", report, *arguments).stdout.split()
        assert int(opspec("list", "--failed", report, "--count", *arguments).stdout) == len(ids)
        return [[each["id"] for each in results].index(each) for each in ids]

    assert listed() == [0, 1, 3]
    assert listed("b.yaml") == listed("-k", "fine") == listed("--shard", "2/2") == [3]
    assert listed("--impl", "reference") == [1]


def test_nothing_to_run_again_is_no_pass(opspec):
    outcome = opspec.run("--failed", store(opspec, "r.json", [result("c")]))
    assert (outcome.code, outcome.results) == (3, [])
    assert "nothing failed in r.json" in outcome.stderr
    stopped = store(opspec, "r.json", [], complete=False)
    assert "stopped early, so more may fail" in opspec("list", "--failed", stopped).stderr


def test_a_failure_that_cannot_be_run_again_is_an_error(opspec):
    opspec.write("a.yaml", SPEC)
    for failure, words in (
        (result("old", "crash"), '"old"'),
        (result("fine", "crash", "my"), '"my"'),
    ):
        outcome = opspec("run", "--failed", store(opspec, "r.json", [failure]))
        assert outcome.code == 2 and words in outcome.stderr


def test_a_path_drops_no_failure_in_silence(opspec):
    opspec.write("a.yaml", SPEC)

    def again(other, *flags):
        report = store(opspec, "r.json", [result("fine", "crash"), other])
        return opspec.run("a.yaml", "--failed", report, *flags)

    forgotten = result("fine", "crash", "mine")
    outcome = again(forgotten)
    assert outcome.code == 2 and "repeat that run's --plugin" in outcome.stderr
    assert again(forgotten, "--impl", "cpu").code == 0

    outcome = again(result("fine", "crash", "reference"))  # which the spec does not list
    assert [each["impl"] for each in outcome.results] == ["cpu", "reference"]
    assert outcome.stderr == ""
    assert "leave out 1 of the failures in r.json" in again(result("renamed", "crash")).stderr
