"""Which result stands for an id, and what a merge comes to."""

import itertools

import pytest

from suite.stored import last_line, merge, result, store

FROM_BEST = [
    {"reason": "unavailable"},
    {"reason": "unsupported"},
    {"emulated": True},
    {"worst": 0.1},
    {"worst": 0.7},
    {"reason": "weak"},
    {"reason": "mismatch", "status": "xfail"},
    {"reason": "mismatch", "emulated": True},
    {"reason": "crash"},
]


def test_the_worst_wins_and_a_skip_loses(opspec):
    pairs = list(itertools.permutations(range(len(FROM_BEST)), 2))
    names = [
        store(
            opspec,
            f"{side}.json",
            [
                result(f"c[a={pair[0]},b={pair[1]}]", line=pair[side], **FROM_BEST[pair[side]])
                for pair in pairs
            ],
        )
        for side in (0, 1)
    ]
    winners = {
        (each["params"]["a"], each["params"]["b"]): each["line"]
        for each in merge(opspec, *names).results
    }
    assert winners == {pair: max(pair) for pair in pairs}


def test_a_spec_and_a_case_stay_together(opspec):
    cpu = [result("one"), result("three", line=3), result("one", spec="b.yaml")]
    gpu = [result("one", impl="gpu"), result("two", impl="gpu", line=2)]
    outcome = merge(opspec, store(opspec, "c.json", cpu), store(opspec, "g.json", gpu))
    assert [each["id"] for each in outcome.results] == [
        "a.yaml::one@cpu",
        "a.yaml::one@gpu",
        "a.yaml::two@gpu",
        "a.yaml::three@cpu",
        "b.yaml::one@cpu",
    ]


@pytest.mark.parametrize(
    ("reason", "heading", "flags", "code", "verdict"),
    [
        (None, {}, ["--require", "cpu,gpu"], 0, "PASSED"),
        ("unavailable", {"plugins": ["gpu"]}, [], 0, "PASSED: nothing was checked on gpu"),
        ("mismatch", {}, [], 1, "FAILED"),
        (None, {"complete": False}, [], 1, "INCOMPLETE"),
        ("unavailable", {}, ["--require", "gpu"], 3, "NOT CHECKED"),
        ("unavailable", {"required": ["gpu"]}, [], 3, "NOT CHECKED"),
    ],
)
def test_exit_codes_are_those_of_a_run(opspec, reason, heading, flags, code, verdict):
    first = store(opspec, "c.json", [result("c"), result("c", "unavailable", "gpu")])
    second = store(opspec, "g.json", [result("c", reason, "gpu")], **heading)
    outcome = merge(opspec, first, second, "-q", *flags)
    assert outcome.code == code and outcome.stdout.startswith(verdict)
    assert len(outcome.stdout.splitlines()) == 1


def test_a_card_does_not_vouch_for_what_only_an_emulator_ran(opspec):
    card = store(opspec, "g.json", [result("one", impl="mine")])
    for variants, line in (["one"], "mine: 1 pass"), (["one", "two"], "mine (emulated): 2 pass"):
        emulated = [result(variant, impl="mine", emulated=True) for variant in variants]
        assert line in merge(opspec, card, store(opspec, "e.json", emulated)).stdout


def test_no_results_at_all(opspec):
    empty = store(opspec, "e.json", [])
    for outcome in merge(opspec, empty), merge(opspec, empty, empty):
        assert outcome.code == 3 and last_line(outcome).startswith("NOT CHECKED")


def test_bad_usage_writes_nothing(opspec):
    name = store(opspec, "r.json", [result("c")])
    for arguments, words in [
        (["absent.json", "--json", "out"], "cannot read absent.json"),
        ([".", "--json", "out"], "cannot read it: Is a directory"),
        (["--json", "./r.json"], "--json names ./r.json, which is also to be read"),
        (["--json", "out", "--markdown", "./out"], "--json and --markdown name the same file"),
        (["--dump", "out"], "merge has no flag --dump"),
    ]:
        outcome = opspec("merge", name, *arguments)
        assert outcome.code == 2 and words in outcome.stderr
        assert [path.name for path in opspec.folder.iterdir()] == [name]


def test_results_cannot_name_implementations_without_end(opspec):
    results = [result("c", impl=f"i{n}") for n in range(1001)]
    assert merge(opspec, store(opspec, "r.json", results[:-1])).code == 0
    outcome = merge(opspec, store(opspec, "r.json", results))
    assert outcome.code == 2 and "limit of 1000 implementations" in outcome.stderr
