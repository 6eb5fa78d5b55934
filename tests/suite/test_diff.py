"""opspec diff."""

import pytest

from suite.stored import last_line, result, store

XFAIL = {"reason": "mismatch", "status": "xfail"}
FAIL = {"reason": "mismatch"}
SKIP = {"reason": "unsupported"}


def diff(opspec, old, new, *flags, **heading):
    names = store(opspec, "old.json", old), store(opspec, "new.json", new, **heading)
    return opspec("diff", *names, *flags)


@pytest.mark.parametrize(
    ("before", "after", "words", "code"),
    [
        ({}, FAIL, "broke", 1),
        ({}, {"reason": "crash"}, "broke", 1),
        (SKIP, FAIL, "broke", 1),
        (XFAIL, FAIL, "broke", 1),
        (None, FAIL, "broke", 1),
        (FAIL, {"reason": "crash"}, "still failing", 0),
        (FAIL, {}, "mended", 0),
        (XFAIL, {}, "mended", 0),
        ({}, SKIP, "newly skipped", 0),
        (FAIL, SKIP, "newly skipped", 0),
        (FAIL, XFAIL, "newly xfail", 0),
        ({}, {"reason": "weak"}, "newly weak", 0),
        (SKIP, {}, "newly checked", 0),
        (FAIL, None, "gone", 0),
        (None, {}, "new", 0),
        ({"worst": 0.1}, {"worst": 0.6}, "drifting", 0),
        ({"worst": 0.7}, {"worst": 0.9}, "drifting", 0),
        ({"worst": 0.01}, {"worst": 0.3}, None, 0),
        ({"worst": 0.95}, {"worst": 0.99}, None, 0),
        ({"worst": 0.9}, {"worst": 0.1}, None, 0),
        ({}, {"worst": 0.9}, None, 0),
        (XFAIL, XFAIL, None, 0),
    ],
)
def test_each_kind_of_change(opspec, before, after, words, code):
    old, new = (
        [result("same")] + ([] if side is None else [result("c", **side)])
        for side in (before, after)
    )
    outcome = diff(opspec, old, new, "--allow-missing")
    counts = f"1 {words}, 1 unchanged" if words else "2 unchanged"
    assert last_line(outcome) == f"{'FAILED' if code else 'NO NEW FAILURES'}: {counts}"
    assert outcome.code == code and ("a.yaml::c@cpu" in outcome.stdout) == bool(words)


@pytest.mark.parametrize(
    "after", [None, SKIP, {"reason": "unavailable"}, XFAIL, {"reason": "weak"}]
)
@pytest.mark.parametrize(("before", "code"), [({}, 1), (FAIL, 0), (XFAIL, 0), (SKIP, 0)])
def test_a_pass_must_not_go_missing(opspec, before, after, code):
    old = [result("same"), result("c", **before)]
    outcome = diff(opspec, old, old[:1] + ([] if after is None else [result("c", **after)]))
    assert outcome.code == code
    assert last_line(outcome).startswith("FAILED: 1 that passed is gone, skipped") == bool(code)


def test_what_is_shown(opspec):
    old = [result(f"c[n={n}]", worst=0.1) for n in range(5)]
    failure = {"message": "y: \x1b[2Jwrong\nmore", "rerun": "opspec run it"}
    new = [result(f"c[n={n}]", "mismatch", **failure) for n in range(3)]
    new += [result("c[n=3]", worst=0.6), result("c[n=4]", worst=0.8)]
    assert diff(opspec, old, new, seed="4").stdout.splitlines() == [
        "Broke: 3",
        "  a.yaml::c[n=0]@cpu and 2 more of this case",
        "      pass -> fail (mismatch): y: \\x1b[2Jwrong",
        "      rerun: opspec run it",
        "",
        "Drifting toward the bound: 2",
        "  a.yaml::c[n=4]@cpu and 1 more of this case",
        "      0.10 -> 0.80 of the tolerance",
        "",
        "note: the seeds differ (0 and 4), and so do the data",
        "FAILED: 3 broke, 2 drifting, 0 unchanged",
    ]


def test_many_changes_fit_a_screen(opspec):
    variants = [f"c{case}[n={n}]" for case in range(100) for n in range(50)]
    reports = [[result(variant, reason) for variant in variants] for reason in (None, "crash")]
    lines = diff(opspec, *reports).stdout.splitlines()
    assert len(lines) < 30 and "  and 4500 more, which -v lists" in lines
    assert opspec("diff", "old.json", "new.json", "-v").stdout.count("a.yaml::") == 5000
    assert opspec("diff", "old.json", "new.json", "-q").stdout == f"{lines[-1]}\n"


@pytest.mark.parametrize(
    ("reason", "heading", "code", "start"),
    [
        (None, {"complete": False}, 1, "INCOMPLETE: the run of new.json stopped early"),
        (None, {"summary": {"pass": 2}}, 1, "INCOMPLETE: new.json holds 1 results"),
        (None, {"shard": {"index": 1, "count": 2, "plan": "0"}}, 1, "INCOMPLETE: new.json is only"),
        ("unavailable", {}, 3, "NOT CHECKED: nothing was checked"),
        (None, {"required": ["gpu"]}, 3, "NOT CHECKED: nothing was checked on gpu"),
        (None, {"required_plugins": ["mine"]}, 3, "NOT CHECKED: nothing was checked on mine"),
    ],
)
def test_a_new_report_that_proves_too_little_is_not_clean(opspec, reason, heading, code, start):
    outcome = diff(opspec, [result("a"), result("b")], [result("a", reason)], **heading)
    assert outcome.code == code and last_line(outcome).startswith(start)


def test_an_implementation_that_fell_silent_is_named(opspec):
    old = [result("c"), result("c", impl="lost"), result("c", "unavailable", "never")]
    new = [result("c"), *(result("c", "unavailable", impl) for impl in ("lost", "never", "mine"))]
    outcome = diff(opspec, old, new, "--allow-missing", plugins=["mine"])
    assert outcome.code == 0
    assert last_line(outcome).startswith("NO NEW FAILURES: nothing was checked on mine, lost; ")
