"""However a run ends: a true message and exit code, no half of a file, and no process left."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cli import antics
from cli.antics import PASS, case
from cli.test_processes import processes_in, wait_until
from harness import HANG_SECONDS

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
MANY = "{op: relu, matrix: {n: {from: 1, to: 1000}}, inputs: {x: {shape: [$n]}}}"
ONE = "{op: relu, implementations: [cpu], inputs: {x: {shape: [3]}}}"


def names_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def children_of(process):
    return [int(n) for n in Path(f"/proc/{process}/task/{process}/children").read_text().split()]


def file_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def start_hanging(opspec, *command, **options):
    """Its second case hangs, and so does a child of the kernel."""
    spec = opspec.write("spec.yaml", antics.spec(case(), case("hang_with_child"), case()))
    process = opspec.start(*command, spec, *antics.FLAGS, start_new_session=True, **options)
    wait_until((opspec.folder / "hanging").exists)
    return process


def start_run(opspec, **options):
    return start_hanging(opspec, "run", "-j", 1, "--json", "r.json", "--junit", "r.xml", **options)


def read_report(opspec):
    report = json.loads((opspec.folder / "r.json").read_text())
    return report["complete"], [(one["status"], one["reason"]) for one in report["results"]]


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signalled_run_takes_a_kernels_children_with_it(opspec, number):
    with start_run(opspec) as process:
        process.send_signal(number)
        stdout, _ = process.communicate(timeout=HANG_SECONDS)
    wait_until(lambda: not processes_in(opspec.folder))
    if number == signal.SIGKILL:
        assert names_in(opspec.folder) == ["hanging", "spec.yaml"]
        return
    assert process.returncode == 128 + number
    assert stdout.splitlines()[-1].startswith(b"INCOMPLETE")
    assert read_report(opspec) == (False, [PASS])
    assert names_in(opspec.folder) == ["hanging", "r.json", "r.xml", "spec.yaml"]


def test_nohup_holds(opspec):
    with start_run(opspec, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as run:
        run.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.5)
        run.terminate()
        run.communicate(timeout=HANG_SECONDS)
    assert run.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_lane_costs_its_case(opspec, number):
    with start_run(opspec) as process:
        os.kill(children_of(process.pid)[0], number)
        stdout, _ = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 1
    assert f"the process that judges this case died of {number.name}" in stdout.decode()
    assert read_report(opspec) == (True, [PASS, ("error", "internal"), PASS])
    assert not processes_in(opspec.folder)


def test_a_killed_worker_costs_its_case(opspec):
    with start_hanging(opspec, "run", "--json", "r.json", "-j", 1) as process:
        (lane,) = children_of(process.pid)
        (first,) = children_of(lane)
        os.kill(first, signal.SIGTERM)
        # The case is tried again in a new worker, and hangs there too.
        wait_until(lambda: any(w != first and children_of(w) for w in children_of(lane)))
        os.kill(children_of(lane)[0], signal.SIGTERM)
        stdout, _ = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 1
    assert b"antics died of SIGTERM" in stdout
    assert read_report(opspec) == (True, [PASS, ("error", "crash"), PASS])
    assert not processes_in(opspec.folder)


def test_a_signal_to_every_process_fails_no_case(opspec):
    with start_run(opspec) as process:
        (lane,) = children_of(process.pid)
        process.send_signal(signal.SIGSTOP)  # so that it finds both signals at once
        os.kill(lane, signal.SIGTERM)
        wait_until(lambda: lane not in processes_in(opspec.folder))
        process.terminate()
        process.send_signal(signal.SIGCONT)
        process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 128 + signal.SIGTERM
    assert read_report(opspec) == (False, [PASS])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signalled_shrink_leaves_no_process(opspec, number):
    spec = opspec.write("spec.yaml", antics.spec(case("hang_with_child")))
    with opspec.start("shrink", spec, *antics.FLAGS, "--timeout", 2, "-o", "small.yaml") as process:
        wait_until((opspec.folder / "hanging").exists)
        process.send_signal(number)
        process.communicate(timeout=HANG_SECONDS)
    assert process.returncode in (128 + number, -number)
    wait_until(lambda: not processes_in(opspec.folder))
    assert names_in(opspec.folder) == ["hanging", "spec.yaml"]


@pytest.mark.parametrize("number", SIGNALS)
def test_a_compiler_ends_with_the_run_and_leaves_nothing(opspec, number):
    compiler = """
        case "$*" in *-E*) exit 0 ;; esac
        for output; do :; done
        trap 'rm scratch; exit 1' TERM
        touch "$output" scratch
        sleep 1000 &
        touch hanging
        wait
    """
    env = {"CC": f"sh {opspec.write('cc.sh', compiler)}", "XDG_CACHE_HOME": "cache"}
    command = ("run", opspec.write("spec.yaml", ONE), *antics.FLAGS, "--json", "r.json")
    with opspec.start(*command, env=env, start_new_session=True) as process:
        wait_until((opspec.folder / "hanging").exists)
        os.killpg(process.pid, number)
        _, stderr = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == -number
    assert b"does not compile" not in stderr
    wait_until(lambda: not processes_in(opspec.folder))
    assert names_in(opspec.folder) == ["cc.sh", "hanging", "spec.yaml"]


def run_into_closed_pipe(opspec, spec, *flags):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = opspec("run", opspec.write("spec.yaml", spec), *flags, stdout=writer)
    os.close(writer)
    assert outcome.code == 2
    assert outcome.stderr.count("cannot write to the console: Broken pipe") == 1
    assert not processes_in(opspec.folder)


def test_a_closed_pipe_ends_a_run_that_has_no_other_report(opspec):
    spec = antics.spec(case("off"), case("hang", timeout=10 * HANG_SECONDS))
    run_into_closed_pipe(opspec, spec, *antics.FLAGS)


def test_a_closed_pipe_leaves_the_other_reports_whole(opspec):
    run_into_closed_pipe(opspec, MANY, "--impl", "cpu", "-v", "--json", "r.json")
    assert read_report(opspec) == (True, [PASS] * 1000)


def test_a_closed_standard_output_does_not_spill_into_a_report(opspec):
    spec = opspec.write("spec.yaml", MANY)
    outcome = opspec.run(spec, "--impl", "cpu", "-v", preexec_fn=lambda: os.close(1))
    assert outcome.code == 2
    assert "cannot write to the console" in outcome.stderr
    assert outcome.verdicts == [PASS] * 1000


@pytest.mark.parametrize("command", ["run spec.yaml", "list spec.yaml", "ops", "--version"])
def test_output_to_a_full_disk_is_exit_2(opspec, command):
    opspec.write("spec.yaml", ONE)
    with open("/dev/full", "w") as full:
        outcome = opspec(*command.split(), stdout=full)
    assert outcome.code == 2
    assert outcome.stderr.count("No space left on device") == 1


@pytest.mark.parametrize("flag", ["--json", "--junit"])
def test_a_report_past_the_limit_on_files_leaves_the_old_one(opspec, flag):
    opspec("run", opspec.write("one.yaml", ONE), flag, "out/report")
    old = (opspec.folder / "out/report").read_text()
    command = ("run", opspec.write("spec.yaml", MANY), "--impl", "cpu", flag, "out/report")
    outcome = opspec(*command, preexec_fn=file_limit(20_000))
    assert outcome.code == 2
    assert "cannot write out/report: File too large" in outcome.stderr
    assert [path.read_text() for path in (opspec.folder / "out").iterdir()] == [old]


def test_a_dump_that_does_not_fit_says_so_and_holds_only_whole_files(opspec):
    failing = case("off", inputs={"x": {"shape": [50, 80]}})
    antics.run(opspec, case())  # the compiler needs more room than that
    flags = (*antics.FLAGS, "--dump", "dump")
    outcome = opspec.run_spec(antics.spec(failing), *flags, preexec_fn=file_limit(20_000))
    assert (outcome.code, outcome.verdicts) == (1, [("fail", "mismatch")])
    assert "cannot write its tensors to dump/" in outcome.result["message"]
    assert outcome.result["message"].endswith("File too large")
    assert names_in(opspec.folder / "dump") == ["x.npy", "y.actual.npy"]
    assert all(np.load(path).shape == (50, 80) for path in opspec.folder.glob("dump/*/*"))


def test_a_folder_for_dumps_that_cannot_be_made_is_exit_2(opspec):
    outcome = opspec("run", opspec.write("spec.yaml", ONE), "--dump", "spec.yaml/dump")
    assert outcome.code == 2
    assert "cannot make spec.yaml/dump: Not a directory" in outcome.stderr


def test_a_shrunk_spec_that_does_not_fit_leaves_the_old_one(opspec):
    antics.run(opspec, case("off"))
    flags = (*antics.FLAGS, "-o", "out/small.yaml")
    opspec("shrink", "spec.yaml", *flags)
    old = (opspec.folder / "out/small.yaml").read_text()
    outcome = opspec("shrink", "spec.yaml", *flags, preexec_fn=file_limit(50))
    assert outcome.code == 2
    assert "cannot write out/small.yaml: File too large" in outcome.stderr
    assert [path.read_text() for path in (opspec.folder / "out").iterdir()] == [old]
