"""Scores opspec and two fixed tolerances on wrong and right kernels: see docs/scoreboard.md."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from subprocess import PIPE
from subprocess import run as run_process

import fused_cases
import kit

HERE = Path(__file__).resolve().parent
BATCHES = (HERE / "kernels", HERE / "blind", fused_cases.FOLDER)
BINARY = Path(os.environ.get("OPSPEC", HERE.parents[2] / "build" / "opspec")).resolve()

# Each rule's tolerance by dtype. opspec's has none written. For the fused batch, it derives the
# allowances from a formula, or under "baseline" from a function in PyTorch.
RULES = {
    "opspec": None,
    "baseline": None,
    "assert_close": {
        "f32": {"rtol": 1.3e-6, "atol": 1e-5},
        "f16": {"rtol": 1e-3, "atol": 1e-5},
        "bf16": {"rtol": 1.6e-2, "atol": 1e-5},
    },
    "1e-2": {dtype: {"rtol": 1e-2, "atol": 1e-2} for dtype in kit.DTYPES},
}
NORMAL = {"normal": [0, 1]}
NOT_REAL = ("indices", "condition", "positions")

# A narrower or plainer way to say the same thing is true as well.
IMPLIED = {
    "tail": {"end", "index"},
    "border": {"end", "index"},
    "end": {"index"},
    "scaled": {"scaled_by_row"},
    "offset": {"offset_by_row"},
}


def tensor(given, fill):
    if isinstance(given, tuple):
        return [tensor(item, fill) for item in given]
    spec = given if isinstance(given, dict) else {"shape": given}
    is_real = spec.get("dtype", "f32") in kit.DTYPES and not spec.keys() & {"values", "fill"}
    return spec | {"fill": fill} if fill and is_real else spec


def problem_of(kernel, case, tolerances):
    op = kernel.op.removesuffix("_backward")
    inputs = case["inputs"] | ({"dy": {}} if op != kernel.op and tolerances else {})
    if op == "split":
        inputs = case["inputs"]  # its dy is a list, whose length only the shape rule knows

    def fill(name):
        return tolerances and case["plain"].get(name, None if name in NOT_REAL else NORMAL)

    return {
        "op": op,
        "direction": "forward" if op == kernel.op else "backward",
        "options": {"kernel": kernel.name, "dtype": "$dtype"},
        "inputs": {name: tensor(given, fill(name)) for name, given in inputs.items()},
        "attrs": case["attrs"],
        "outputs": case["outputs"],
    }


def single_problems(folder, rule, choose):
    """Gives the plug-ins, the one under test first, and each kernel with its cases' keys."""
    board = kit.load(folder)
    return [HERE / "board.py"], [
        (k, [problem_of(k, c, RULES[rule]) for c in board.cases[k.op.removesuffix("_backward")]])
        for k in choose(board.kernels.values())
    ]


def fused_problems(rule, choose):
    operators = fused_cases.operators()
    by_baseline, fill = rule == "baseline", RULES[rule] and NORMAL

    def problems(kernel):
        operator, options = operators[kernel.op], {"options": {"kernel": kernel.name}}
        keys = {"backward": kernel.backward, "by_baseline": by_baseline, "fill": fill}
        return [fused_cases.describe(operator, case, **keys) | options for case in operator.cases]

    kernels = choose([kernel for each in operators.values() for kernel in each.kernels])
    plugins = [HERE / "fused_board.py", *[fused_cases.BASELINE] * by_baseline]
    return plugins, [(kernel, problems(kernel)) for kernel in kernels]


def spec_case(kernel, number, problem, seeds, tolerances):
    return problem | {
        "name": f"{kernel.name}-{number}",
        "matrix": {"dtype": list(kernel.dtypes), "seed": list(seeds)},
        "dtype": "$dtype",
        "seed": "$seed",
        "rules": [
            {"when": {"dtype": dtype}, "tolerance": tolerances[dtype]}
            for dtype in (kernel.dtypes if tolerances else ())
        ],
    }


def run(folder, seeds, rule="opspec", choose=list, keep=None):
    """Gives each of the kernels that `choose` keeps, with its results."""
    is_fused = folder == fused_cases.FOLDER
    plugins, posed = (
        fused_problems(rule, choose) if is_fused else single_problems(folder, rule, choose)
    )
    if not posed:
        return []
    cases = [
        spec_case(kernel, number, problem, seeds, RULES[rule])
        for kernel, problems in posed
        for number, problem in enumerate(problems)
    ]
    environment = {"OPSPEC_PYTHON": sys.executable, **os.environ, "SCOREBOARD_KERNELS": str(folder)}
    with tempfile.TemporaryDirectory() as scratch:
        spec, report = (Path(keep or scratch) / f"{rule}.{end}" for end in ("yaml", "json"))
        spec.parent.mkdir(parents=True, exist_ok=True)
        spec.write_text("\n---\n".join(map(json.dumps, cases)))
        command = [BINARY, "run", spec, "--impl", plugins[0].stem]
        command += [word for plugin in plugins for word in ("--plugin", plugin)]
        done = run_process([*command, "-q", "--json", report], env=environment, stdout=PIPE)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"opspec could not run the board: {done.stdout.decode()}")
        results = defaultdict(list)
        for result in json.loads(report.read_text())["results"]:
            # An exception or a skip is the kernel's author's slip, and must not count as a catch.
            if result["status"] != "pass" and result["reason"] not in ("mismatch", "memory"):
                raise RuntimeError(f"{result['id']}: {result['reason']}: {result['message']}")
            results[result["case"].rpartition("-")[0]].append(result)
    return [(kernel, results[kernel.name]) for kernel, _ in posed]


def failures(results, dtype=None):
    return [r for r in results if r["status"] == "fail" and dtype in (None, r["params"]["dtype"])]


def failed_seeds(results, dtype=None):
    return {result["params"]["seed"] for result in failures(results, dtype)}


def is_caught(results, dtype=None):
    """On every seed; with no dtype given, in the same one each time."""
    seeds = {result["params"]["seed"] for result in results}
    return any(failed_seeds(results, one) == seeds for one in ([dtype] if dtype else kit.DTYPES))


def judge_diagnosis(kernel, result):
    line = result.get("diagnosis")
    if not line:
        return "absent"
    true = set(kernel.patterns).union(*(IMPLIED.get(one, ()) for one in kernel.patterns))
    return "right" if any(re.match(kit.PATTERNS[one], line) for one in true) else "wrong"


def share(part, whole):
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def cells_of(scored):
    """The share caught in each dtype and in any, and the false alarms."""
    for dtype in (*kit.DTYPES, None):
        wrong = [rs for k, rs in scored if k.is_wrong and dtype in (*k.dtypes, None)]
        yield share(sum(is_caught(results, dtype) for results in wrong), len(wrong))
    right = [results for kernel, results in scored if not kernel.is_wrong]
    yield f"{sum(bool(failures(results)) for results in right)} of {len(right)}"


def print_row(title, scored):
    print(f"| {title} | {' | '.join(cells_of(scored))} |", flush=True)


def print_diagnoses(scored):
    """Each kernel has the same weight, shared among its failures."""
    print("\n| Diagnosis of | Kernels | Right | Absent | Wrong |\n|---|---|---|---|---|")
    failing = [(k, failures(rs)) for k, rs in scored if k.is_wrong and failures(rs)]
    patterned = [pair for pair in failing if pair[0].patterns]
    for title, group in (("Faults with a pattern", patterned), ("All faults", failing)):
        weights = Counter()
        for kernel, results in group:
            for result in results:
                weights[judge_diagnosis(kernel, result)] += 1 / len(results) / len(group)
        cells = " | ".join(f"{weights[one]:.1%}" for one in ("right", "absent", "wrong"))
        print(f"| {title} | {len(group)} | {cells} |")


def print_subtle(scored):
    wrong = [(kernel, results) for kernel, results in scored if kernel.is_wrong]
    subtle = sum(not all(is_caught(rs, dtype) for dtype in k.dtypes) for k, rs in wrong)
    print(f"\nassert_close misses {share(subtle, len(wrong))} in at least one of their dtypes")


def print_details(scored, with_diagnoses):
    print()
    for kernel, results in scored:
        failed = failures(results)
        if not kernel.is_wrong:
            if failed:
                print(f"FALSE ALARM, {len(failed)} times: {failed[0]['id']}", failed[0]["message"])
            continue
        missed = [dtype for dtype in kernel.dtypes if not is_caught(results, dtype)]
        if missed:
            where = ", ".join(f"{one} ({len(failed_seeds(results, one))} seeds)" for one in missed)
            word = "missed" if is_caught(results) else "MISSED"
            print(f"{word} {kernel.name} in {where}")
        for verdict in ("wrong", "absent")[: with_diagnoses and 1 + bool(kernel.patterns)]:
            found = [result for result in failed if judge_diagnosis(kernel, result) == verdict]
            if found:
                print(
                    f"diagnosis {verdict} in {len(found)} of {len(failed)}, not {kernel.patterns}:",
                    found[0]["id"].partition("::")[2],
                    found[0].get("diagnosis") or "",
                )


def main():
    parser = argparse.ArgumentParser(prog="./dev score", description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="how many (default 20)")
    parser.add_argument("--seed", type=int, default=0, help="the first (default 0)")
    parser.add_argument("--kernels", type=Path, default=BATCHES[0], help="another batch")
    parser.add_argument("-k", default="", metavar="REGEX", help="only these kernels")
    parser.add_argument("--rule", choices=RULES, action="append", help="only this rule")
    parser.add_argument("--keep", metavar="DIR", help="leave the specs and reports here")
    parser.add_argument("-v", action="store_true", help="list wrong and absent diagnoses too")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.seeds)
    print("| Rule | f32 | f16 | bf16 | Any dtype | False alarms |\n|---|---|---|---|---|---|")
    folder, scores = options.kernels.resolve(), {}

    def named(kernels):
        return [kernel for kernel in kernels if re.search(options.k, kernel.name)]

    is_fused = folder == fused_cases.FOLDER
    for rule in options.rule or [rule for rule in RULES if is_fused or rule != "baseline"]:
        scores[rule] = run(folder, seeds, rule, named, keep=options.keep)
        print_row(rule, scores[rule])
    if "opspec" in scores and not is_fused:
        print_diagnoses(scores["opspec"])
    for rule in scores:
        if not RULES[rule]:
            print_details(scores[rule], options.v and not is_fused)
    if is_fused and "assert_close" in scores:
        print_subtle(scores["assert_close"])


if __name__ == "__main__":
    main()
