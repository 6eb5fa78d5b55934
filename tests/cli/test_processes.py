"""Whatever a kernel does costs one result, and no process outlives a run."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from cli import antics
from cli.antics import PASS, case
from harness import BINARY, HANG_SECONDS

IS_SANITIZED = BINARY.exists() and b"__asan_init" in BINARY.read_bytes()


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink() == folder:
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("antic", "verdict", "words"),
    [
        ("exit", ("error", "crash"), "exited with status 0"),
        ("abort", ("error", "crash"), "SIGABRT (Aborted)\nit printed:\n  | last words"),
        ("hang", ("error", "timeout"), "within 1 s"),
        ("flood", ("error", "timeout"), "within 1 s"),
        ("scribble", ("error", "crash"), "own socket"),
        ("kill_lane", ("error", "internal"), "SIGKILL"),
        ("bare_code", ("fail", "unexpected_error"), "returned 1"),
        ("misspell", ("fail", "unexpected_error"), '"alpha"'),
    ],
)
def test_a_misbehaving_kernel_costs_one_result(opspec, antic, verdict, words):
    limit = {"timeout": 1} if verdict[1] == "timeout" else {}
    outcome = antics.run(opspec, case(), case(antic, **limit), case())
    assert outcome.verdicts == [PASS, verdict, PASS]
    assert words in outcome.results[1]["message"]
    assert len(outcome.results[1]["message"]) < 6000
    assert outcome.code == 1
    assert not processes_in(opspec.folder)


@pytest.mark.parametrize("antic", ["chatter", "fork", "leave_child"])
def test_printing_and_forking_do_no_harm(opspec, antic):
    outcome = antics.run(opspec, case(antic), case())
    assert outcome.verdicts == [PASS, PASS]
    assert len(outcome.output) < 1000
    assert not processes_in(opspec.folder)


def test_a_failure_that_passes_alone_stays_a_failure_and_says_so(opspec):
    outcome = antics.run(opspec, case("spoil"), case(), case())
    assert outcome.verdicts == [PASS, ("error", "crash"), PASS]
    assert "as the first call of a new process it passed" in outcome.results[1]["message"]
    assert "it fails after spec.yaml::relu," in outcome.results[1]["message"]


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer's allocator takes the place of glibc's")
@pytest.mark.parametrize("antic", ["overrun_scratch", "overrun_kept"])
def test_damage_to_the_heap_is_pinned_on_the_guilty_case(opspec, antic):
    outcome = antics.run(opspec, case(), case(antic), case(), case())
    assert outcome.verdicts == [PASS, ("error", "crash"), PASS, PASS]


@pytest.mark.parametrize(
    ("antic", "layout", "words"),
    [
        ("underrun", "contiguous", "y: written before its start, first at offset -1"),
        ("copy_past_end", "contiguous", "y: written past its end, first at offset 20"),
        ("add_past_end", "contiguous", "y: written past its end, first at offset 20"),
        ("next_element", "strided", "y: a gap in its layout was written, first at offset 9"),
        ("next_element", "aB8b", "y: its padding is no longer zero"),
    ],
)
def test_stray_writes_are_found(opspec, antic, layout, words):
    outcome = antics.run(opspec, case(antic, outputs={"y": {"layout": layout}}))
    assert outcome.verdicts == [("fail", "memory")]
    assert outcome.result["message"] == words


def test_padding_may_become_negative_zero(opspec):
    outcome = antics.run(opspec, case("negative_zero", outputs={"y": {"layout": "aB8b"}}))
    assert outcome.verdicts == [PASS]


def start_hanging(opspec):
    spec = opspec.write("spec.yaml", antics.spec(case(), case("hang"), case()))
    reports = ("--json", "r.json", "--junit", "r.xml")
    process = opspec.start("run", spec, *antics.FLAGS, "-j", 1, *reports, start_new_session=True)
    wait_until((opspec.folder / "hanging").exists)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_reports_what_had_finished(opspec, number):
    with start_hanging(opspec) as process:
        os.killpg(process.pid, number)  # as a terminal does
        stdout, _ = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 128 + number
    report = json.loads((opspec.folder / "r.json").read_text())
    assert report["complete"] is False
    assert [result["status"] for result in report["results"]] == ["pass"]
    assert (opspec.folder / "r.xml").read_text().rstrip().endswith("</testsuites>")
    assert b"incomplete" in stdout.lower()
    assert not processes_in(opspec.folder)


def test_workers_die_with_a_killed_run(opspec):
    with start_hanging(opspec) as process:
        assert len(processes_in(opspec.folder)) == 3
        process.kill()
    wait_until(lambda: not processes_in(opspec.folder))
    assert sorted(path.name for path in opspec.folder.iterdir()) == ["hanging", "spec.yaml"]


def test_results_stand_in_list_order_whatever_the_lanes(opspec):
    spec = opspec.write(
        "spec.yaml",
        """
        op: relu
        implementations: [cpu, reference]
        matrix: {n: {from: 1, to: 3000}}
        where: n % 7 != 0
        inputs: {x: {shape: [$n]}}
        """,
    )
    listed = opspec("list", spec).stdout.split()
    assert len(listed) == 2 * (3000 - 3000 // 7)
    assert [result["id"] for result in opspec.run(spec, "-j", 5).results] == listed
