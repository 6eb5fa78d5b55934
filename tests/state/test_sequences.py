"""Failures that need earlier calls in the same process."""

import shlex

import pytest

PASS, MISMATCH = ("pass", None), ("fail", "mismatch")

# Wrong once it has seen all the lengths in NEEDS.
SPOILT = """
    #include <opspec/kernel.h>
    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) {
        static unsigned seen;
        const float *x = call->in[0]->data;
        int64_t count = call->in[0]->count;
        if (count == 13)
            return opspec_unsupported(call, "unlucky");
        for (int64_t i = 0; i < count; i++)
            ((float *)call->out[0]->data)[i] =
                (x[i] < 0 ? 0 : x[i]) + (count == 20 && (seen & NEEDS) == NEEDS);
        seen |= 1u << count;
        return OPSPEC_OK;
    }
"""


def plugin(opspec, *lengths):
    source = SPOILT.replace("NEEDS", str(sum(1 << length for length in lengths)))
    return ("--plugin", opspec.write("mine.c", source), "--impl", "mine")


def case(name, length, more=""):
    return f"---\n{{name: {name}, op: relu, inputs: {{x: {{shape: [{length}]}}}}, {more}}}\n"


@pytest.mark.parametrize("needs", [(1,), (12,), (5,), (3, 9)], ids=str)
def test_a_rerun_replays_just_the_earlier_cases_that_it_needs(opspec, needs):
    spec = case("a", "$n", "matrix: {n: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 20]}")
    outcome = opspec.run_spec(spec, *plugin(opspec, *needs), "-j", 1)
    assert outcome.verdicts == [PASS] * 12 + [MISMATCH]
    again = opspec.run(*shlex.split(outcome.results[-1]["rerun"])[2:])
    assert [result["params"]["n"] for result in again.results] == [*needs, 20]
    assert again.verdicts[-1] == MISMATCH


def test_after_replays_the_named_cases_in_a_new_process(opspec):
    spec = case("a", 3, "options: {threads: 5}") + case("b", 9)
    spec += case("c", 20, "after: [a, b]") + case("d", 20, "after: b") + case("e", 20, "after: []")
    flags = plugin(opspec, 3, 9)
    for lanes in (1, 5):
        assert opspec.run_spec(spec, *flags, "-j", lanes).verdicts[2:] == [MISMATCH, PASS, PASS]
    assert opspec.run("spec.yaml::c", *flags).verdicts == [MISMATCH]


def test_a_case_does_not_pass_if_its_earlier_one_did_not_run(opspec):
    opspec.write("spec.yaml", case("a", 13) + case("b", 20, "after: a"))
    result = opspec.run("spec.yaml::b", *plugin(opspec, 13)).result
    assert (result["status"], result["message"]) == ("skip", "in the earlier case a: unlucky")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (case("a", 1, "after: a"), 'no earlier case of this file is called "a"'),
        (case("first", 1) + case("b", 1, "after: frist"), "did you mean"),
        (case("a", "$n", "matrix: {n: [1]}") + case("b", 1, "after: a"), "it has a matrix"),
        (case("a", 1, "after: []") + case("b", 1, "after: a"), 'it has "after" itself'),
        (case("a", -1) + case("b", 1, "after: a"), "-1"),
        (case("b", 1, "after: {a: 1}"), "after"),
    ],
)
def test_a_wrong_after_is_a_spec_error(opspec, spec, words):
    name = "b" if "name: b" in spec else "a"
    outcome = opspec("check", opspec.write("spec.yaml", spec) + f"::{name}")
    assert outcome.code == 2
    assert words in outcome.stderr


@pytest.mark.parametrize(("earlier", "later"), [("xfail: known", ""), ("", "skip: known")])
def test_known_trouble_of_either_case_skips_the_later(opspec, earlier, later):
    opspec.write("spec.yaml", case("a", 20, earlier) + case("b", 2, f"after: a, {later}"))
    assert opspec.run("spec.yaml::b", *plugin(opspec)).verdicts == [("skip", "requested")]
