"""Looks for false alarms: the shipped suites on the libraries and the scoreboard's right kernels,
or else the fused operators on the frameworks, seed after seed. See docs/scoreboard.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count, product
from pathlib import Path

import fused_cases
import score

ROOT = score.HERE.parents[2]
LIBRARIES = "onednn,torch,onnxruntime"
RIGHT_KERNELS = "right kernels"
CASES = {"all": [], "small": ["--exclude", "::networks"], "quick": ["--tag", "quick"]}

SERVING = [score.HERE / name for name in ("paged", "quantised", "experts")]

FRAMEWORKS = ("torch_eager", "torch_compiled", "onnx_graph")

SAME_AS_EAGER = {"when": {"impl": fused_cases.BASELINE.stem}, "skip": "It is torch_eager"}
ONE_PASS_NORM = {
    "when": {"impl": ["onnxruntime", "onnx_graph"]},
    "xfail": {"reason": "Its layer_norm takes the variance in one pass", "strict": False},
}

# Starting the frameworks takes as long as many seeds do.
OWN_SEEDS = 60


def run(*arguments):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        command = [score.BINARY, "run", *arguments, "-q", "--json", report]
        environment = {"OPSPEC_PYTHON": sys.executable, **os.environ}
        done = subprocess.run(command, cwd=ROOT, env=environment, text=True, stdout=subprocess.PIPE)
        if done.returncode not in (0, 1):
            sys.exit(f"opspec could not run the cases: {done.stdout}")
        return json.loads(report.read_text())["results"]


def run_suites(libraries, seed, cases):
    flags = ["--impl", libraries, "--require", libraries, "--seed", str(seed)]
    return run("specs", *flags, *CASES[cases])


def own_cases(seeds):
    """Each fused operator's first case, by formula and by baseline. Slow ways get fewer seeds."""
    for operator, backward, by_baseline in product(
        fused_cases.operators().values(), (False, True), (False, True)
    ):
        if backward and not operator.gradients:
            continue
        keys = {"backward": backward, "by_baseline": by_baseline}
        yield fused_cases.describe(operator, operator.cases[0], **keys) | {
            "name": operator.name + "-backward" * backward + "-baseline" * by_baseline,
            "implementations": [*FRAMEWORKS, *["torch", "onnxruntime"] * (not by_baseline)],
            "matrix": {
                "dtype": ["f32", "f16", "bf16"],
                "seed": seeds[:: 10 if by_baseline else 3 if backward else 1],
            },
            "dtype": "$dtype",
            "seed": "$seed",
            "timeout": 600,  # for torch.compile
            "rules": [SAME_AS_EAGER] * (not by_baseline)
            + [ONE_PASS_NORM] * (operator.name == "norm_linear"),
        }


def run_own_operators(first_seed):
    spec = ROOT / "build" / f"campaign-{first_seed}.yaml"
    seeds = list(range(first_seed, first_seed + OWN_SEEDS))
    spec.write_text("\n---\n".join(map(json.dumps, own_cases(seeds))))
    plugins = [*(score.HERE / f"{name}.py" for name in FRAMEWORKS), fused_cases.BASELINE]
    flags = [word for plugin in plugins for word in ("--plugin", plugin)]
    # PyTorch cannot export every operator, so only some of that plug-in's need be checked.
    results = run(spec, *flags, "--optional", "onnx_graph")
    if not any(result["impl"] == "onnx_graph" and result["status"] == "pass" for result in results):
        sys.exit("no exported graph was checked")
    return [
        result
        | {"impl": f"{result['impl']}, by {'baseline' if 'baseline' in result else 'formula'}"}
        for result in results
    ]


def run_right_kernels(seed):
    for batch in (*score.BATCHES[:2], *SERVING):  # the fused one has a campaign of its own
        scored = score.run(batch, [seed], choose=lambda all: [k for k in all if not k.is_wrong])
        for _, results in scored:
            yield from (result | {"impl": RIGHT_KERNELS} for result in results)


def results_of(seed, options):
    if options.cases == "own":
        return run_own_operators(seed)
    results = run_suites(options.impl, seed, options.cases)
    return results if options.cases == "quick" else [*results, *run_right_kernels(seed)]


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
    parser.add_argument("--cases", choices=[*CASES, "own"], default="small", help="default small")
    options = parser.parse_args()
    tally = Tally()
    with suppress(KeyboardInterrupt):
        for seed in count(options.seed, OWN_SEEDS if options.cases == "own" else 1):
            for result in results_of(seed, options):
                tally.add(result)
            passes = tally.total("pass")
            print(f"seed {seed}: {passes:,} pass, {tally.total('fail')} fail", flush=True)
            if passes >= options.passes:
                break
    tally.print_table()
    sys.exit(tally.total("fail") > 0 or tally.total("pass") < options.passes)


if __name__ == "__main__":
    main()
