"""--shard, and merging the shards again."""

import json
import resource
import shutil
from collections import Counter

import jsonschema
import pytest

from harness import ROOT, SANITIZED
from suite.stored import (
    SPECS,
    last_line,
    load,
    merge,
    result,
    run_shards,
    store,
    without_times,
    write_specs,
)

SCHEMA = json.loads((ROOT / "schemas" / "report.schema.json").read_text())


def listed_shards(opspec, count, *arguments):
    return [
        opspec("list", *arguments, "--shard", f"{index}/{count}").stdout.split()
        for index in range(1, count + 1)
    ]


def job_of(result_id):
    return result_id.rpartition("@")[0]


@pytest.mark.parametrize("count", [1, 3, 4, 40])
def test_shards_divide_the_list_evenly_and_keep_a_job_whole(opspec, count):
    specs = write_specs(opspec)
    whole = opspec("list", *specs).stdout.split()
    shards = listed_shards(opspec, count, *specs)
    assert sorted(each for shard in shards for each in shard) == sorted(whole)
    assert all(shard == [each for each in whole if each in shard] for shard in shards)
    jobs = [len(set(map(job_of, shard))) for shard in shards]
    assert sum(jobs) == 36 and max(jobs) - min(jobs) <= 1
    counted = opspec("list", *specs, "--shard", f"1/{count}", "--count")
    assert int(counted.stdout) == len(shards[0])
    assert f" {len(shards[0])} results" in opspec("check", *specs, "--shard", f"1/{count}").stdout


def periodic(period, more=""):
    return f"""
        op: relu
        implementations: cpu
        matrix: {{n: {{from: 1, to: 240}}, cost: {{from: 1, to: {period}}}}}
        inputs: {{x: {{shape: [$n, $cost]}}}}
        {more}
    """


@pytest.mark.parametrize(("period", "count"), [(2, 2), (4, 4), (8, 4), (3, 4), (5, 4), (4, 8)])
def test_costly_values_of_an_axis_are_spread(opspec, period, count):
    shards = listed_shards(opspec, count, opspec.write("p.yaml", periodic(period)))
    for shard in shards:
        costs = Counter(each.partition("cost=")[2] for each in shard)
        assert len(costs) == period
        assert all(abs(share - 240 / count) <= 6 for share in costs.values()), costs


@pytest.mark.parametrize(("more", "flags"), [("where: cost == 1", []), ("", ["-k", "cost=1"])])
def test_what_is_left_out_does_not_upset_the_balance(opspec, more, flags):
    shards = listed_shards(opspec, 4, opspec.write("p.yaml", periodic(4, more)), *flags)
    assert list(map(len, shards)) == [60] * 4


def test_the_deal_is_for_good(opspec):
    """Round r starts at floor(3 * frac(r / golden ratio)): 0, 1, 0, 2."""
    shards = listed_shards(opspec, 3, opspec.write("p.yaml", periodic(1, "where: n <= 12")))
    numbers = [[int(each.split("n=")[1].split(",")[0]) for each in shard] for shard in shards]
    assert numbers == [[1, 6, 7, 11], [2, 4, 8, 12], [3, 5, 9, 10]]


@pytest.mark.parametrize("value", ["0/4", "5/4", "1", "1/0", "/", "1/2/3", "-1/2", "1/10001"])
def test_a_shard_that_there_is_not(opspec, value):
    outcome = opspec("list", *write_specs(opspec), f"--shard={value}")
    assert outcome.code == 2 and "--shard takes I/N" in outcome.stderr


def test_four_shards_merged_equal_the_whole_run(opspec):
    arguments = [*write_specs(opspec), "--set", "threads=1", "--seed", 5, "--require", "cpu"]
    whole = opspec.run(*arguments)
    names = run_shards(opspec, "s", 4, *arguments)
    merged = merge(opspec, *reversed(names))
    assert without_times(merged.report) == without_times(whole.report)
    assert merged.code == whole.code == 1 and len(merged.results) == 72

    shards = [load(opspec, name) for name in names]
    jsonschema.validate(shards[0], SCHEMA)
    plan = shards[0]["shard"]["plan"]
    assert [each["shard"] for each in shards] == [
        {"index": index, "count": 4, "plan": plan} for index in (1, 2, 3, 4)
    ]


def test_more_shards_than_jobs(opspec):
    write_specs(opspec)
    merged = merge(opspec, *run_shards(opspec, "s", 3, "b.yaml", "-k", "n=2]"))
    assert (merged.code, len(merged.results)) == (0, 2)


def assert_incomplete(outcome, words):
    assert outcome.code == 1 and not outcome.report["complete"]
    assert last_line(outcome).startswith("INCOMPLETE: ") and words in last_line(outcome)
    assert words in outcome.report["gaps"]


def edit(opspec, name, to, **heading):
    return opspec.write(to, json.dumps(load(opspec, name) | heading))


def test_a_missing_doubled_or_unfinished_shard(opspec):
    write_specs(opspec)
    one, two, three = run_shards(opspec, "s", 3, "b.yaml")
    assert merge(opspec, one, two, three).code == 0

    outcome = merge(opspec, one, three, "--junit", "j.xml")
    assert_incomplete(outcome, "shard 2/3 is missing")
    jsonschema.validate(outcome.report, SCHEMA)
    assert '<error type="incomplete" message="shard 2/3' in (opspec.folder / "j.xml").read_text()
    shutil.copy(opspec.folder / "merged.json", opspec.folder / "part.json")
    assert_incomplete(merge(opspec, "part.json"), "part.json is incomplete (shard 2/3 is missing)")

    assert_incomplete(merge(opspec, two), "shards 1/3, 3/3 are missing")
    assert_incomplete(merge(opspec, one, one, three), "shard 1/3 is doubled")
    retried = edit(opspec, two, "retried.json", seconds=99)
    assert_incomplete(merge(opspec, one, two, retried, three), "in s2.json and retried.json")
    assert_incomplete(merge(opspec, *[one, two, three] * 2), "is doubled")
    stopped = edit(opspec, two, "stopped.json", complete=False)
    assert_incomplete(merge(opspec, one, stopped, three), "the run of stopped.json stopped early")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--seed", 1], "seeds (0 and 1)"),
        (["--seeds", 2], "plans"),
        (["--impl", "cpu"], "plans"),
        (["--exclude", "n=11"], "plans"),
        (["--set", "threads=1"], "plans"),
        (["--rules", "rules.yaml"], "plans"),
        (["--shard", "2/3"], "counts"),
    ],
)
def test_shards_of_different_runs(opspec, flags, words):
    write_specs(opspec)
    opspec.write("rules.yaml", "- {when: {impl: other}, skip: why}")
    opspec("run", "b.yaml", "--shard", "1/2", "--json", "one.json")
    opspec("run", "b.yaml", "--shard", "2/2", "--json", "two.json", *flags)
    outcome = merge(opspec, "one.json", "two.json")
    assert_incomplete(outcome, f"one.json and two.json are shards of different {words}")


def test_a_plan_follows_the_text_of_its_specs_but_not_their_line_endings(opspec):
    def plan(text):
        spec = opspec.write("b.yaml", text.encode())
        return opspec.run(spec, "--shard", "1/9").report["shard"]["plan"]

    text = SPECS["b.yaml"]
    assert plan(text) == plan(text.replace("\n", "\r\n")) != plan(text + "    tolerance: exact\n")


def without_library(opspec, name):
    """The shard, as a machine that cannot run `cpu` would have written it."""
    report = load(opspec, name)
    for each in report["results"]:
        if each["impl"] == "cpu":
            each |= {"status": "skip", "reason": "unavailable", "message": "no card"}
    report["environment"]["implementations"][0] |= {"version": None, "unavailable": "no card"}
    report["environment"]["processor"] = "another"
    return opspec.write(f"bare-{name}", json.dumps(report | {"seconds": 7}))


def test_the_same_shards_from_two_kinds_of_machine(opspec):
    write_specs(opspec)
    full = run_shards(opspec, "s", 2, "b.yaml")
    bare = [without_library(opspec, name) for name in full]
    assert merge(opspec, *bare, "--require", "cpu").code == 3
    expected = without_times(merge(opspec, *full).results)
    outcome = merge(opspec, bare[0], full[1], full[0], bare[1], "--require", "cpu")
    assert outcome.code == 0 and without_times(outcome.results) == expected
    assert outcome.report["environment"]["processor"].startswith("another")

    # The same library, which lacks only an instruction set that one case asks for.
    report = load(opspec, full[0])
    report["environment"]["implementations"][0]["unavailable"] = "no avx512 here"
    assert merge(opspec, opspec.write("isa.json", json.dumps(report)), full[1]).code == 0

    half = merge(opspec, bare[0], full[1], "--require", "cpu")
    assert_incomplete(half, "cpu ran in shard 2/2, but was unavailable in 1/2")
    assert merge(opspec, *bare, full[1], "--require", "cpu").code == 1


@pytest.mark.parametrize(
    ("versions", "plugins", "reasons", "code"),
    [
        ([None, None], ["it"], [[None], ["unavailable"]], 1),  # a script's import failed
        (["1", "1"], ["it"], [[None], ["unavailable"]], 1),  # a plug-in did not start
        (["1", None], [], [[None, "unavailable"], ["unavailable"]], 1),  # no library in the second
        (["1", "1"], [], [[None], ["unavailable"]], 0),  # only that case's instruction set
        ([None, None], ["it"], [[None], [None, "unavailable"]], 0),
        ([None, None], ["it"], [[None], ["unsupported"]], 0),
    ],
)
def test_one_shard_does_not_vouch_for_another(opspec, versions, plugins, reasons, code):
    names = []
    for index, (version, each) in enumerate(zip(versions, reasons, strict=True), 1):
        why = "lacking" if "unavailable" in each else None
        names += [
            store(
                opspec,
                f"{index}.json",
                [result(f"c[n={index}{n}]", reason, "it") for n, reason in enumerate(each)],
                shard={"index": index, "count": 2, "plan": "0"},
                plugins=plugins,
                environment={
                    "implementations": [{"name": "it", "version": version, "unavailable": why}]
                },
            )
        ]
    outcome = merge(opspec, *names, "--require", "it")
    assert outcome.code == code
    assert ("it ran in shard 1/2, but was unavailable in 2/2" in last_line(outcome)) == bool(code)


def test_two_jobs_each_sharded_in_its_own_way(opspec):
    specs = [*write_specs(opspec), "--set", "threads=1"]
    first = run_shards(opspec, "c", 3, *specs, "--impl", "cpu")
    second = run_shards(opspec, "r", 2, *specs, "--impl", "reference")
    outcome = merge(opspec, *first, *second)
    assert without_times(outcome.report) == without_times(opspec.run(*specs).report)
    assert "shard 2/2 is missing beside r1.json" in last_line(merge(opspec, *first, second[0]))


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs far more address space")
def test_shards_merge_in_less_memory_than_their_ids_would_take(opspec):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (6 << 20, 6 << 20))

    names = [
        store(
            opspec,
            f"{index}.json",
            [result(f"{'long' * 50}[n={n},part={index}]") for n in range(20_000)],
            shard={"index": index, "count": 2, "plan": "0"},
        )
        for index in (1, 2)
    ]
    outcome = opspec("merge", *names, "-q", "--json", "all.json", preexec_fn=cap)
    assert outcome.stdout.startswith("PASSED: 40000 pass"), outcome.output
