"""--junit-level."""

import junitparser

from suite.stored import result, store, write_specs


def cases_in(opspec, name):
    report = junitparser.JUnitXml.fromfile(str(opspec.folder / name))
    return report, [case for suite in report for case in suite]


def test_a_case_is_one_test_with_its_worst_outcome(opspec):
    reasons = {
        "passes": [None, "unsupported", "weak"],
        "skipped": ["unsupported", "unavailable"],
        "fails": [None, "memory", *["mismatch"] * 7, None],
        "a<b.c": ["mismatch", "crash", "memory"],
    }
    results = [
        result(f"{case}[n={n}]", reason, seconds=0.5, message="]]> & \x01", rerun=f"again {n}")
        for case, each in reasons.items()
        for n, reason in enumerate(each)
    ]
    results.append(result("a<b.c", spec="b.yaml"))
    opspec("merge", store(opspec, "r.json", results), "--junit=j.xml", "--junit-level=Case")
    report, cases = cases_in(opspec, "j.xml")
    assert (report.tests, report.failures, report.errors) == (5, 1, 1)
    assert [(case.classname, case.name, case.time) for case in cases] == [
        ("a.yaml.passes", "passes", 1.5),
        ("a.yaml.skipped", "skipped", 1.0),
        ("a.yaml.fails", "fails", 5.0),
        ("a.yaml.a<b_c", "a<b.c", 1.5),
        ("b.yaml.a<b_c", "a<b.c", 0.0),
    ]
    assert [[(type(each), each.type) for each in case.result] for case in cases] == [
        [],
        [(junitparser.Skipped, None)],
        [(junitparser.Failure, "memory")],
        [(junitparser.Error, "crash")],
        [],
    ]
    failure = cases[2].result[0]
    assert failure.message == "2 pass, 8 fail (7 mismatch, 1 memory)"
    assert "fails[n=1]@cpu\na.yaml:1:0: memory\n]]> & \\x01\nrerun: again 1" in failure.text
    assert failure.text.endswith("rerun: again 5\n\nand 3 more")


def test_the_levels_of_a_run(opspec):
    specs = write_specs(opspec)
    for level, count in ("result", 72), ("case", 3):
        opspec("run", *specs, "--junit", "j.xml", "--junit-level", level)
        assert len(cases_in(opspec, "j.xml")[1]) == count
    opspec("run", *specs, "--junit", "j.xml", "--junit-level", "case", "--fail-fast")
    assert [case.name for case in cases_in(opspec, "j.xml")[1]] == ["grid", "wrong", "run"]
    assert "takes result or case" in opspec("run", *specs, "--junit-level", "spec").stderr
