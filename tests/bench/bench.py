"""Times opspec beside its peers, on the same problems and in the same run."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from measure import BenchError, Command
from workloads import HERE, WORKLOADS, Batch, Workload

OPSPEC = Path(os.environ.get("OPSPEC", HERE.parent.parent / "build" / "opspec")).resolve()
CORES = len(os.sched_getaffinity(0))
HEADINGS = ["workload", "cases", "opspec s", "MiB", "peer", "peer s", "MiB", "threads", "ratio"]
PYTHON = os.environ.get("OPSPEC_PYTHON") or "python3"


def opspec_command(workload: Workload, scratch: Path) -> Command:
    report = scratch / "report.json"

    def all_passed(_: str) -> bool:
        return bool(json.loads(report.read_text())["summary"]["pass"] == workload.cases)

    arguments = [str(OPSPEC), "run", workload.target, "--json", str(report)]
    arguments += ["--impl", workload.implementation]
    return Command(arguments, HERE, scratch / "log", all_passed)


def benchdnn_passed(batch: Batch, output: str) -> bool:
    # `mistrusted` is a pass on data that were mostly zeros.
    counts = re.findall(r" (?:passed|mistrusted):(\d+)", output)
    return sum(map(int, counts)) == len(batch.problems)


def benchdnn_command(benchdnn: str, batch: Batch, threads: int, scratch: Path) -> Command:
    problems = scratch / batch.driver
    problems.write_text("\n".join([batch.flags, *batch.problems, ""]))
    arguments = [benchdnn, f"--{batch.driver}", "--mode=C", f"--batch={problems}"]
    env = {"OMP_NUM_THREADS": str(threads)}
    return Command(arguments, scratch, scratch / "log", partial(benchdnn_passed, batch), env)


def pytest_command(workload: Workload, processes: int, scratch: Path) -> Command:
    """Cases this small gain from more processes, not from more threads."""

    def all_passed(output: str) -> bool:
        return f"\n{workload.cases} passed" in output

    arguments = [PYTHON, "-m", "pytest", "-q", "-c", os.devnull, "--noconftest", "torch_peer.py"]
    arguments += ["-p", "no:cacheprovider", "-n", str(processes if processes > 1 else 0)]
    return Command(arguments, HERE, scratch / "log", all_passed, {"OMP_NUM_THREADS": "1"})


def peer_commands(
    workload: Workload, benchdnn: str | None, scratch: Path
) -> tuple[str, dict[int, list[Command]]]:
    """The peer's name, and its commands for each number of threads."""
    counts = sorted({CORES, *(2**power for power in range(CORES.bit_length()))})
    if workload.implementation == "torch":
        return "pytest", {count: [pytest_command(workload, count, scratch)] for count in counts}
    return "benchdnn", {
        count: [benchdnn_command(benchdnn, batch, count, scratch) for batch in workload.batches]
        for count in counts
        if benchdnn
    }


def total_seconds(commands: list[Command]) -> float:
    return sum(command.seconds() for command in commands)


def measure(
    workload: Workload, benchdnn: str | None, runs: int, scratch: Path
) -> tuple[list[str], float | None]:
    """A row of the table, and how many times as long the peer took."""
    ours = opspec_command(workload, scratch)
    peer, peers = peer_commands(workload, benchdnn, scratch)
    our_mib = ours.peak_mib()  # warms the file cache, too

    # Taking turns spreads the machine's moods evenly.
    our_times: list[float] = []
    peer_times: dict[int, list[float]] = {threads: [] for threads in peers}
    for _ in range(runs):
        our_times.append(ours.seconds())
        for threads, commands in peers.items():
            peer_times[threads].append(total_seconds(commands))

    row = [workload.name, str(workload.cases), f"{median(our_times):.3f}", f"{our_mib:.0f}"]
    if not peers:
        return row, None
    seconds, best = min((median(times), threads) for threads, times in peer_times.items())
    peer_mib = max(command.peak_mib() for command in peers[best])
    ratio = seconds / median(our_times)
    return [*row, peer, f"{seconds:.3f}", f"{peer_mib:.0f}", str(best), f"{ratio:.2f}x"], ratio


def print_row(cells: list[str]) -> None:
    print(cells[0].ljust(8) + "".join(cell.rjust(10) for cell in cells[1:]), flush=True)


def find_benchdnn() -> str | None:
    name = os.environ.get("BENCHDNN")
    if not name:
        print("BENCHDNN is not set, so the workloads on oneDNN have no peer.")
        return None
    if not (path := shutil.which(name)):
        raise BenchError(f"BENCHDNN is {name}, which is not a program")
    return os.path.abspath(path)


def bench(workloads: list[Workload], runs: int) -> None:
    benchdnn = find_benchdnn()
    print(f"Median wall time of {runs} runs on {CORES} cores; peak memory of all processes.")
    print_row(HEADINGS)
    large_ratios = []
    for workload in workloads:
        with tempfile.TemporaryDirectory() as scratch:
            row, ratio = measure(workload, benchdnn, runs, Path(scratch))
        print_row(row)
        if ratio and workload.cases == 1:
            large_ratios.append(ratio)
    if len(large_ratios) > 1:
        print(f"Geometric mean of the large cases: {geometric_mean(large_ratios):.2f}x")


def main() -> None:
    known = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(known)}; default: all")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each; default: 5")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(known):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    try:
        bench([known[name] for name in options.workloads or known], options.runs)
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
