"""The pytest plug-in, in test runs of its own."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import BINARY, ROOT

SPEC = """
op: relu
implementations: [cpu]
matrix: {n: {from: 1, to: 4}}
inputs: {x: {shape: [$n, 50]}}
"""
RIGHT = "import numpy as np\ndef relu(x): return np.maximum(x, 0)\n"
WRONG = "import numpy as np\ndef relu(x): return np.maximum(x, 0) + (len(x) % 2 == 0)\n"
CHECKS = """
import numpy as np, opspec
x = np.linspace(-1, 1, 40, dtype="f4")
def test_right():
    opspec.check(lambda x: x + x, lambda x: 2 * x, x)
    opspec.check(lambda x: x * x, lambda x: x**2, x)
def test_wrong():
    opspec.check(lambda x: x * 3, lambda x: 2 * x, x)
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "runner" / "python"))
    monkeypatch.setenv("OPSPEC", str(BINARY))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "opspec._pytest")
    pytester.mkdir("specs")
    pytester.makefile(".yaml", **{"specs/relu": SPEC})
    pytester.makepyfile(right=RIGHT, wrong=WRONG, test_other="def test_other(): pass")
    return lambda *arguments: pytester.runpytest_subprocess("-Werror", *arguments)


def test_importing_it_is_light():
    code = "import sys, opspec._pytest; assert not {'numpy', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "runner" / "python", check=True)


def test_each_result_is_a_test_and_all_share_a_process(run, pytester):
    pytester.makepyfile(wrong=WRONG + "open('starts', 'a').write('.')")
    pytester.makefile(".yaml", **{"specs/relu": SPEC.replace("to: 4", "to: 99")})
    outcome = run("specs/relu.yaml", "--opspec-plugin=wrong.py", "-k", "cpu or 3]", "-q")
    outcome.assert_outcomes(passed=99 + 10, deselected=89)
    assert len((pytester.path / "starts").read_text()) < 10


def test_a_failure_is_told_and_can_be_run_again(run, pytester):
    arguments = ("specs/relu.yaml", "--opspec-plugin=wrong.py")
    outcome = run(*arguments, "--junitxml=junit.xml")
    outcome.assert_outcomes(passed=6, failed=2)
    outcome.stdout.fnmatch_lines(["mismatch: y: *", "*expected*", "rerun: opspec run *n=2*@wrong*"])
    failed = ElementTree.parse(pytester.path / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["relu[n=2]@wrong", "relu[n=4]@wrong"]
    run(*arguments, "--lf").assert_outcomes(failed=2, deselected=6)
    run(*arguments, "-x").assert_outcomes(passed=3, failed=1)
    run("specs/relu.yaml::relu[n=3]@cpu", arguments[1]).assert_outcomes(passed=1)


def test_the_configuration_names_specs_and_plugins(run, pytester):
    pytester.makeini(
        "[pytest]\ntestpaths=test_other.py\nopspec_specs=specs\nopspec_plugin=right.py"
    )
    pytester.makefile(".yaml", **{"compose": "services: {}", "specs/sizes": "[1, 2]"})
    run().assert_outcomes(passed=9)
    run(".", "--opspec-impl=right").assert_outcomes(passed=5)
    run("test_other.py").assert_outcomes(passed=1)
    run("-k", "other").assert_outcomes(passed=1, deselected=8)


def test_skips_and_expected_failures_keep_their_status(run, pytester):
    cases = "cases: [{name: a, skip: not yet}, {name: b, xfail: known}]"
    pytester.makefile(".yaml", spec="op: relu\ninputs: {x: {shape: [2, 9]}}\n" + cases)
    outcome = run("spec.yaml", "--opspec-plugin=wrong.py", "--opspec-impl=wrong", "-rsx")
    outcome.assert_outcomes(skipped=1, xfailed=1)
    outcome.stdout.fnmatch_lines(["SKIPPED*spec.yaml*not yet", "XFAIL*known*"])
    assert outcome.ret == 0


def test_a_bad_spec_is_an_error(run, pytester):
    pytester.makefile(".yaml", **{"specs/bad": "op: rleu"})
    outcome = run("--opspec-specs=specs")
    assert outcome.ret == pytest.ExitCode.INTERRUPTED
    outcome.stdout.fnmatch_lines(["*specs/bad.yaml:1:5*rleu*"])


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("def relu(x): raise NotImplementedError", ["specs/relu.yaml"]),
        ("def relu(x): raise NotImplementedError", ["specs/relu.yaml", "-p", "xdist", "-n2"]),
        ("import not_installed", ["specs/relu.yaml"]),
        ("def exp(x): return x", ["specs/relu.yaml"]),
        (RIGHT, ["specs/relu.yaml", "-k", "cpu"]),
        (RIGHT, ["test_other.py"]),
        (RIGHT, ["specs/relu.yaml", "--opspec-require=torch"]),
    ],
    ids=["declines", "xdist", "unavailable", "other-op", "deselected", "no-spec", "required"],
)
def test_a_run_that_did_not_check_is_never_green(run, pytester, source, arguments):
    pytester.makepyfile(mine=source)
    outcome = run(*arguments, "--opspec-plugin=mine.py", "--junitxml=junit.xml")
    assert outcome.ret == pytest.ExitCode.TESTS_FAILED
    outcome.stdout.re_match_lines(["NOT CHECKED: |unavailable: "])
    assert ElementTree.parse(pytester.path / "junit.xml").findall(".//failure")


def test_passes_on_empty_tensors_check_nothing_unless_they_are_picked(run, pytester):
    pytester.makepyfile(mine=RIGHT + "def neg(x): return -x")
    pytester.makefile(".yaml", **{"specs/neg": "{op: neg, inputs: {x: {shape: [0]}}}"})
    arguments = ("specs/relu.yaml", "specs/neg.yaml", "--opspec-plugin=mine.py")
    outcome = run(*arguments)
    assert outcome.ret == pytest.ExitCode.TESTS_FAILED
    outcome.stdout.fnmatch_lines(["NOT CHECKED: *neg*"])
    assert run(*arguments, "-k", "mine").ret == 0


def test_an_optional_plugin_may_go_unchecked(run, pytester):
    pytester.makepyfile(mine="import not_installed")
    outcome = run("specs/relu.yaml", "--opspec-plugin=mine.py", "--opspec-optional=mine")
    outcome.assert_outcomes(passed=4, skipped=4)


@pytest.mark.parametrize("processes", [0, 2])
def test_the_reports_hold_all_specs_and_checks(run, pytester, processes):
    pytester.makepyfile(test_checks=CHECKS)
    options = ["--opspec-json=r.json", "--opspec-html=r.html", "--opspec-save=bugs"]
    options += ["--opspec-specs=specs", "--opspec-plugin=wrong.py", "-p", "xdist", f"-n{processes}"]
    run(*options).assert_outcomes(passed=8, failed=3)
    report = json.loads((pytester.path / "r.json").read_text())
    assert [(result["id"], result["status"]) for result in report["results"]] == [
        *(
            (f"specs/relu.yaml::relu[n={n}]@{impl}", status)
            for n in range(1, 5)
            for impl, status in (("cpu", "pass"), ("wrong", "pass" if n % 2 else "fail"))
        ),
        ("test_checks.py::test_right/forward@kernel", "pass"),
        ("test_checks.py::test_right~2/forward@kernel", "pass"),
        ("test_checks.py::test_wrong/forward@kernel", "fail"),
    ]
    assert report["complete"]
    assert "test_wrong" in (pytester.path / "r.html").read_text()
    [saved] = (pytester.path / "bugs").iterdir()
    command = [BINARY, "run", "spec.yaml", "--plugin", "kernel.py", "--plugin", "ref.py"]
    env = {"OPSPEC_PYTHON": sys.executable}
    replay = subprocess.run(command, cwd=saved, env=env, capture_output=True, text=True)
    assert "(mismatch)" in replay.stdout


def test_a_report_takes_the_place_of_no_other_file(run, pytester):
    outcome = run("test_other.py", "--opspec-json=right.py", "--opspec-html=r.html")
    assert outcome.ret == pytest.ExitCode.USAGE_ERROR
    assert (pytester.path / "right.py").read_text() == RIGHT.strip()
    assert run("specs/relu.yaml", "--opspec-json=r.json").ret == 0
    assert run("test_other.py", "--opspec-json=r.json").ret == 0
    assert json.loads((pytester.path / "r.json").read_text())["results"] == []
