"""The command lines of a workload: opspec's, and each peer's for each number of threads."""

import json
import os
import re
from functools import partial
from pathlib import Path

from measure import Command
from workloads import HERE, Batch, Workload

OPSPEC = Path(os.environ.get("OPSPEC", HERE.parent.parent / "build" / "opspec")).resolve()
PYTHON = os.environ.get("OPSPEC_PYTHON") or "python3"
CORES = len(os.sched_getaffinity(0))

# For each number of threads, the commands whose times add up.
Setups = dict[int, list[Command]]


def opspec_setups(workload: Workload, scratch: Path) -> Setups:
    report = scratch / "report.json"
    arguments = [str(OPSPEC), *workload.arguments.split()]
    is_run = arguments[1] == "run"

    def did_the_work(output: str) -> bool:
        if not is_run:
            return output == f"{workload.cases}\n"
        if workload.trials:
            (result,) = json.loads(report.read_text())["results"]
            return bool(result["status"] == "pass" and result["trials"] == workload.trials)
        with report.open() as lines:  # the first has the totals
            heading = json.loads(next(lines) + "]}")
        return bool(heading["summary"]["pass"] == workload.cases)

    arguments += ["--json", str(report)] if is_run else []
    arguments += ["--junit", str(scratch / "junit.xml")] if workload.junit else []
    return {CORES: [Command(arguments, HERE, scratch / "log", did_the_work)]}


def thread_counts(workload: Workload) -> list[int]:
    powers = [] if workload.is_long else [2**power for power in range(CORES.bit_length())]
    return sorted({CORES, *powers})


def benchdnn_passed(batch: Batch, output: str) -> bool:
    # `mistrusted` is a pass on data that were mostly zeros.
    counts = re.findall(r" (?:passed|mistrusted):(\d+)", output)
    return bool(counts) and sum(map(int, counts)) == len(batch.problems)


def benchdnn_setups(workload: Workload, benchdnn: str, scratch: Path) -> Setups:
    def command(batch: Batch, threads: int) -> Command:
        problems = scratch / batch.driver
        problems.write_text("\n".join([batch.flags, *batch.problems, ""]))
        arguments = [benchdnn, f"--{batch.driver}", "--mode=C", f"--batch={problems}"]
        env = {"OMP_NUM_THREADS": str(threads)}
        return Command(arguments, scratch, scratch / "log", partial(benchdnn_passed, batch), env)

    counts = thread_counts(workload)
    return {count: [command(batch, count) for batch in workload.batches] for count in counts}


def pytest_setups(workload: Workload, scratch: Path) -> Setups:
    """Many small tests gain from more processes, and one large test from more threads."""

    def all_passed(output: str) -> bool:
        return f"\n{workload.cases} passed" in output

    def command(processes: int, threads: int) -> Command:
        tests = "torch_small.py" if workload.cases > 1 else "torch_single.py"
        arguments = [PYTHON, "-m", "pytest", "-q", "-c", os.devnull, "--noconftest", tests]
        arguments += ["-p", "no:cacheprovider", "-n", str(processes if processes > 1 else 0)]
        arguments += ["-k", workload.pytest]
        env = {"OMP_NUM_THREADS": str(threads)}
        return Command(arguments, HERE, scratch / "log", all_passed, env)

    if workload.cases == 1:
        return {CORES: [command(1, CORES)]}
    return {count: [command(count, 1)] for count in thread_counts(workload)}
