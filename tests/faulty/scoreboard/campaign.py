"""Looks for false alarms: the shipped suites on the libraries, and the scoreboard's right kernels,
seed after seed. See docs/scoreboard.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path

import score

ROOT = score.HERE.parents[2]
LIBRARIES = "onednn,torch,onnxruntime"
RIGHT_KERNELS = "right kernels"
CASES = {"all": [], "small": ["--exclude", "::networks"], "quick": ["--tag", "quick"]}


def run_suites(libraries, seed, cases):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        command = [score.BINARY, "run", "specs", "--impl", libraries, "--require", libraries]
        command += ["--seed", str(seed), "-q", "--json", report, *CASES[cases]]
        environment = {"OPSPEC_PYTHON": sys.executable, **os.environ}
        done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE)
        if done.returncode not in (0, 1):
            sys.exit(f"opspec could not run the suites: {done.stdout.decode()}")
        return json.loads(report.read_text())["results"]


def run_right_kernels(seed):
    for batch in score.BATCHES:
        scored = score.run(batch, [seed], choose=lambda all: [k for k in all if not k.is_wrong])
        for _, results in scored:
            yield from (result | {"impl": RIGHT_KERNELS} for result in results)


class Tally:
    def __init__(self):
        self.counts = defaultdict(Counter)
        self.seen = set()

    def add(self, result):
        """A case with written data is the same on every seed, and counts once."""
        status, key = result["status"], hash((result["id"], result.get("input_hash")))
        if status == "skip" or (status in ("pass", "xfail") and key in self.seen):
            return
        self.seen.add(key)
        if status in ("fail", "error"):
            print(f"{result['id']} ({result['reason']})\n{result['message']}\n{result['rerun']}\n")
            status = "fail"
        self.counts[result["impl"]]["weak" if result["reason"] == "weak" else status] += 1

    def total(self, status):
        return sum(counts[status] for counts in self.counts.values())

    def print_table(self):
        columns = ("pass", "weak", "xfail", "fail")
        print("\n| | Pass | `weak` | `xfail` | Fail |\n|---|---|---|---|---|")
        for name, counts in sorted(self.counts.items()):
            print(f"| {name} | {' | '.join(f'{counts[one]:,}' for one in columns)} |")
        print(f"| All | {' | '.join(f'{self.total(one):,}' for one in columns)} |")


def main():
    parser = argparse.ArgumentParser(prog="./dev campaign", description=__doc__)
    parser.add_argument("--seed", type=int, default=2000, help="the first (default 2000)")
    parser.add_argument("--passes", type=int, default=10**6, help="how many (default a million)")
    parser.add_argument("--impl", default=LIBRARIES, help=f"which libraries (default {LIBRARIES})")
    parser.add_argument("--cases", choices=CASES, default="small", help="which (default small)")
    options = parser.parse_args()
    tally = Tally()
    with suppress(KeyboardInterrupt):
        for seed in count(options.seed):
            results = run_suites(options.impl, seed, options.cases)
            results += [] if options.cases == "quick" else run_right_kernels(seed)
            for result in results:
                tally.add(result)
            passes = tally.total("pass")
            print(f"seed {seed}: {passes:,} pass, {tally.total('fail')} fail", flush=True)
            if passes >= options.passes:
                break
    tally.print_table()
    sys.exit(tally.total("fail") > 0 or tally.total("pass") < options.passes)


if __name__ == "__main__":
    main()
