"""The console, JSON and JUnit reports, as independent readers see them."""

import contextlib
import json
import os
import pty
import re
import resource
import signal
import stat
import subprocess
import time
from collections import Counter
from xml.etree import ElementTree

import jsonschema
import junitparser
import pytest

from harness import HANG_SECONDS, ROOT

SCHEMA = json.loads((ROOT / "schemas" / "report.schema.json").read_text())
REPORTS = ["--json", "out/report.json", "--junit", "out/junit.xml"]

PLUGIN = r"""
    #include <opspec/kernel.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>

    OPSPEC_MODULE(.version = "1.2<\x1b\xff");

    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .options = "act") {
        const opspec_attr *option = opspec_find(call->options, "act");
        const char *act = option ? option->text : "";
        const char *nasty = "a<b & \"c\" ]]> \x01\x1b[31m\r \xff\xc3 \xef\xbf\xbf \xed\xa0\x80 é";
        strcpy(call->kernel_name, nasty);
        if (!strcmp(act, "refuse"))
            return opspec_failed(call, "%s\nsecond line", nasty);
        if (!strcmp(act, "decline"))
            return opspec_unsupported(call, "%s", nasty);
        if (!strcmp(act, "crash")) {
            fputs(nasty, stderr);
            abort();
        }
        if (!strcmp(act, "hang")) {
            fclose(fopen("hanging", "w"));
            pause();
        }
        const float *x = call->in[0]->data;
        float *y = call->out[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++)
            y[i] = (x[i] < 0 ? 0 : x[i]) + !strcmp(act, "err");
        return OPSPEC_OK;
    }
"""

EVERY_STATUS = """
    op: relu
    inputs: {x: {values: [1, -2, 3]}}
    cases:
      - {name: right, tags: [quick], description: Plain., link: "https://example.org/?a&b"}
      - {name: wrong, options: {act: err}}
      - {name: refused, options: {act: refuse}}
      - {name: crashed, options: {act: crash}}
      - {name: declined, options: {act: decline}}
      - {name: skipped, skip: not today}
      - {name: known, options: {act: err}, xfail: off by one}
"""

PASSING = "{op: relu, implementations: [cpu], inputs: {x: {shape: [40]}}}"

HANGING = """
    op: relu
    inputs: {x: {shape: [40]}}
    cases: [{name: first}, {name: hangs, options: {act: hang}}]
"""


@pytest.fixture
def mine(opspec):
    """The flags that run the plug-in above, and nothing else."""
    return ["--plugin", opspec.write("mine.c", PLUGIN), "--impl", "mine"]


def read_json(opspec):
    report = json.loads((opspec.folder / "out/report.json").read_bytes().decode())
    jsonschema.validate(report, SCHEMA)
    assert set(report) <= set(SCHEMA["properties"])
    for result in report["results"]:
        assert set(result) <= set(SCHEMA["$defs"]["result"]["properties"])
    statuses = Counter(result["status"] for result in report["results"])
    assert Counter(report["summary"]) == statuses
    return report


def read_junit(opspec):
    """The test cases, once the totals above them have proved right."""
    root = junitparser.JUnitXml.fromfile(str(opspec.folder / "out/junit.xml"))
    for suite in root:
        kinds = Counter(type(result).__name__ for case in suite for result in case.result)
        assert suite.tests == len(list(suite))
        assert (suite.failures, suite.errors) == (kinds["Failure"], kinds["Error"])
        assert suite.skipped == kinds["Skipped"]
    for total in ["tests", "failures", "errors"]:
        assert getattr(root, total) == sum(getattr(suite, total) for suite in root)
    return [case for suite in root for case in suite]


def controls(text):
    return re.findall(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def hanging_run(opspec, mine, **options):
    """A run that is stuck in its second case."""
    spec = opspec.write("spec.yaml", HANGING)
    with opspec.start("run", spec, *mine, *REPORTS, "-j", 1, **options) as process:
        try:
            wait_until(lambda: (opspec.folder / "hanging").exists() or process.poll() is not None)
            assert process.poll() is None
            yield process
        finally:
            process.kill()


def test_every_status_reaches_every_report(opspec, mine):
    outcome = opspec("run", opspec.write("spec.yaml", EVERY_STATUS), *mine, *REPORTS)
    assert outcome.code == 1

    results = read_json(opspec)["results"]
    assert [(result["status"], result["reason"]) for result in results] == [
        ("pass", None),
        ("fail", "mismatch"),
        ("fail", "unexpected_error"),
        ("error", "crash"),
        ("skip", "unsupported"),
        ("skip", "requested"),
        ("xfail", "mismatch"),
    ]
    assert [results[0][key] for key in ["id", "line", "tags", "description", "link"]] == [
        "spec.yaml::right@mine",
        4,
        ["quick"],
        "Plain.",
        "https://example.org/?a&b",
    ]

    cases = read_junit(opspec)
    assert [case.name for case in cases] == [result["id"].split("::")[1] for result in results]
    kinds = [type(result).__name__ for case in cases for result in case.result]
    assert kinds == ["Failure", "Failure", "Error", "Skipped", "Skipped", "Skipped"]
    assert results[1]["message"] in cases[1].result[0].text
    assert results[1]["rerun"] in cases[1].result[0].text

    assert re.search(r"^spec.yaml:5:\d+: FAIL wrong@mine \(mismatch\)$", outcome.stdout, re.M)
    assert f"\n    rerun: {results[1]['rerun']}\n" in outcome.stdout
    assert outcome.stdout.splitlines()[-1].startswith("FAILED: 1 pass, 2 fail")


def test_a_kernels_text_stays_text(opspec, mine):
    outcome = opspec("run", opspec.write("spec.yaml", EVERY_STATUS), *mine, *REPORTS, "-v")
    refused = read_json(opspec)["results"][2]
    for text in [refused["message"], read_junit(opspec)[2].result[0].text, outcome.stdout]:
        assert 'a<b & "c" ]]> \\x01\\x1b[31m' in text
        assert "\\xff\\xc3" in text
        assert "é" in text
        assert "second line" in text
        assert not controls(text)


@pytest.mark.parametrize("name", ['a<b>&"c"', "bell\a esc\x1b[2J", "two\nlines", "größe \ufffe 形"])
def test_a_specs_text_stays_text(opspec, mine, name):
    case = {"name": name, "description": name, "tags": [name], "options": {"act": "err"}}
    spec = {"op": "relu", "inputs": {"x": {"shape": [4]}}, "cases": [case]}
    path = opspec.write(os.fsdecode(b"<a&\x01\xff>.yaml"), json.dumps(spec))
    outcome = opspec("run", path, *mine, *REPORTS)
    assert outcome.code == 1, outcome.output
    assert not controls(outcome.output)
    [result] = read_json(opspec)["results"]
    [case] = read_junit(opspec)
    assert result["case"].startswith(name[:3])
    assert result["case"] == result["description"] == result["tags"][0]
    assert case.classname == "<a&\\x01\\xff>.yaml." + result["case"]


def test_junit_has_a_suite_a_file_and_only_what_every_reader_takes(opspec):
    opspec("run", opspec.write("a.yaml", PASSING), opspec.write("b.yaml", PASSING), *REPORTS)
    root = ElementTree.parse(opspec.folder / "out/junit.xml").getroot()
    assert set(root.attrib) == {"name", "tests", "failures", "errors", "time"}
    assert [suite.get("name") for suite in root] == ["a.yaml", "b.yaml"]
    for [case] in root:
        assert set(case.attrib) == {"classname", "name", "time"}
        assert re.fullmatch(r"\d+\.\d{3}", case.get("time"))


def test_reports_do_not_depend_on_the_number_of_lanes(opspec, mine):
    spec = """
        op: relu
        matrix: {n: {from: 1, to: 150}, act: [none, err, decline]}
        inputs: {x: {shape: [$n, 3]}}
        options: {act: $act}
    """
    flags = [opspec.write("spec.yaml", spec), *mine[:2], "--impl", "cpu,mine", "--set", "threads=1"]

    def without_times(lanes):
        console = opspec("run", *flags, *REPORTS, "-v", "-j", lanes).stdout
        assert len(read_junit(opspec)) == 900
        return [
            re.sub(r" in [\d.]+ s", "", console),
            re.sub(r'"seconds":[^,]+', "", (opspec.folder / "out/report.json").read_text()),
            re.sub(r' time="[\d.]+"', "", (opspec.folder / "out/junit.xml").read_text()),
        ]

    for one, four in zip(without_times(1), without_times(4), strict=True):
        assert one.splitlines() == four.splitlines()


def test_a_run_that_checked_nothing_is_green_nowhere(opspec):
    spec = opspec.write("spec.yaml", "{op: relu, inputs: {x: {shape: [4]}}, skip: later}")
    outcome = opspec("run", spec, *REPORTS)
    assert outcome.code == 3
    assert "pass" not in outcome.stdout.lower()
    assert read_junit(opspec)[-1].result[0].type == "not_checked"


def test_an_interrupted_run_leaves_valid_reports_marked_incomplete(opspec, mine):
    with hanging_run(opspec, mine) as process:
        process.send_signal(signal.SIGINT)
        stdout, _ = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 130
    assert stdout.splitlines()[-1].startswith(b"INCOMPLETE")
    assert read_json(opspec)["complete"] is False
    assert read_junit(opspec)[-1].result[0].type == "incomplete"


def test_a_killed_run_leaves_the_old_report_and_nothing_else(opspec, mine):
    old = '{"opspec_report": 1}'
    opspec.write("out/report.json", old)
    with hanging_run(opspec, mine):
        pass
    assert {path.name: path.read_text() for path in (opspec.folder / "out").iterdir()} == {
        "report.json": old
    }


@pytest.mark.parametrize("flag", ["--json", "--junit"])
@pytest.mark.parametrize("path", ["spec.yaml/report", ".", "/dev/full"])
def test_a_report_that_cannot_be_written_is_exit_2(opspec, flag, path):
    outcome = opspec("run", opspec.write("spec.yaml", PASSING), flag, path)
    assert outcome.code == 2
    assert f"cannot write {path}: " in outcome.stderr


def test_a_report_that_does_not_fit_leaves_no_part_behind(opspec):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    spec = "{op: relu, matrix: {n: {from: 1, to: 500}}, inputs: {x: {shape: [$n]}}}"
    flags = ["--impl", "cpu", "--json", "out/report.json"]
    outcome = opspec("run", opspec.write("spec.yaml", spec), *flags, preexec_fn=small_disk)
    assert outcome.code == 2
    assert "cannot write out/report.json: File too large" in outcome.stderr
    assert not list((opspec.folder / "out").iterdir())


def test_a_report_can_go_to_redirected_standard_output(opspec):
    with (opspec.folder / "log").open("w") as log:
        opspec("run", opspec.write("spec.yaml", PASSING), "--json", "/dev/stdout", stdout=log)
    text = (opspec.folder / "log").read_text()
    assert "PASSED" in text
    report, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    assert report["summary"]["pass"] == 1


def test_a_report_can_go_to_a_fifo(opspec):
    fifo = opspec.folder / "fifo"
    os.mkfifo(fifo)
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert opspec("run", opspec.write("spec.yaml", PASSING), "--json", fifo).code == 0
        assert json.load(reader)["summary"]["pass"] == 1
    assert stat.S_ISFIFO(fifo.stat().st_mode)


def on_a_terminal(opspec, mine, env):
    """What a run prints to a terminal: one case passes, and the next runs out of time."""
    reader, terminal = pty.openpty()
    flags = [opspec.write("spec.yaml", HANGING), *mine, "--timeout", 1]
    shown = b""
    with opspec.start("run", *flags, stdout=terminal, stderr=subprocess.STDOUT, env=env):
        os.close(terminal)
        # A terminal that nobody writes to any more gives an error instead of an end.
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    return shown.decode()


def test_a_terminal_shows_progress_and_colour(opspec, mine):
    shown = on_a_terminal(opspec, mine, {"TERM": "xterm", "NO_COLOR": ""})
    progress = r"\d of 2 results, \d failed, \d+ s"
    assert len(re.findall(progress, shown)) >= 3
    assert "\x1b[1;31mERROR\x1b[0m hangs@mine" in shown
    assert " results, " not in re.sub(progress + r"\r\x1b\[K", "", shown)


def test_no_color_keeps_the_progress_line(opspec, mine):
    shown = on_a_terminal(opspec, mine, {"TERM": "xterm", "NO_COLOR": "1"})
    assert " of 2 results" in shown
    assert set(re.findall(r"\x1b..", shown)) == {"\x1b[K"}


def test_a_dumb_terminal_gets_plain_lines(opspec, mine):
    shown = on_a_terminal(opspec, mine, {"TERM": "dumb"})
    assert "ERROR hangs@mine" in shown
    assert " of 2 results" not in shown
    assert "\x1b" not in shown
