"""Reports to feed to opspec: made up of given verdicts, or written by real runs."""

import json
from collections import Counter

STATUS_OF = {
    None: "pass",
    "weak": "pass",
    "mismatch": "fail",
    "memory": "fail",
    "crash": "error",
    "unavailable": "skip",
    "unsupported": "skip",
}

# 36 jobs on two implementations, among them failures and skips, in two files.
SPECS = {
    "a.yaml": """
        op: relu
        implementations: [cpu, reference]
        cases:
          - name: grid
            matrix: {n: {from: 1, to: 7}, dtype: [f32, f16, bf16, f64]}
            exclude: [{n: 2}]
            dtype: $dtype
            inputs: {x: {shape: [$n]}}
            rules: [{when: {n: 3, impl: cpu}, skip: later}]
          - name: wrong
            inputs: {x: {values: [1]}}
            expect: {outputs: {y: [2]}}
    """,
    "b.yaml": """
        op: relu
        implementations: [cpu, reference]
        matrix: {n: {from: 1, to: 11}}
        inputs: {x: {shape: [2, $n]}}
    """,
}


def write_specs(opspec):
    return [opspec.write(name, text) for name, text in SPECS.items()]


def result(variant, reason=None, impl="cpu", spec="a.yaml", **fields):
    return {
        "id": f"{spec}::{variant}@{impl}",
        "spec": spec,
        "line": 1,
        "case": variant.partition("[")[0],
        "op": "relu",
        "impl": impl,
        "status": STATUS_OF[reason],
        "reason": reason,
    } | fields


def store(opspec, name, results, **heading):
    counts = dict.fromkeys(["pass", "fail", "error", "skip", "xfail"], 0)
    counts |= Counter(each["status"] for each in results)
    report = {"opspec_report": 1, "complete": True, "seed": "0", "summary": counts}
    return opspec.write(name, json.dumps(report | heading | {"results": results}))


def load(opspec, name):
    return json.loads((opspec.folder / name).read_bytes())


def merge(opspec, *arguments, **options):
    path = opspec.folder / "merged.json"
    path.unlink(missing_ok=True)
    outcome = opspec("merge", *arguments, "--json", path, **options)
    if path.exists():
        outcome.report = load(opspec, path)
    return outcome


def run_shards(opspec, stem, count, *arguments):
    names = [f"{stem}{index}.json" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        opspec("run", *arguments, "--shard", f"{index}/{count}", "--json", name)
    return names


def without_times(value):
    if isinstance(value, list):
        return [without_times(item) for item in value]
    if isinstance(value, dict):
        dropped = "seconds", "merged_from"
        return {key: without_times(item) for key, item in value.items() if key not in dropped}
    return value


def last_line(outcome):
    return outcome.stdout.splitlines()[-1]
