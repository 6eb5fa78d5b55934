"""The index tensors of the operators for serving: their default data, and what is refused."""

import json

import numpy as np
import pytest

from harness import ROOT, SANITIZED

PASS, MISMATCH = ("pass", None), ("fail", "mismatch")
EXAMPLE = ROOT / "examples/paged/paged.py"


def spec(op, inputs, **keys):
    """An input that is a list is a shape."""
    tensors = {name: {"shape": x} if isinstance(x, list) else x for name, x in inputs.items()}
    return json.dumps({"op": op, "inputs": tensors} | keys)


def values(*numbers):
    return {"values": list(numbers)}


def paged(**changes):
    caches = {"k_cache": [9, 4, 1, 8], "v_cache": [9, 4, 1, 8]}
    inputs = {"q": [2, 2, 8], **caches, "page_table": [2, 3], "kv_lengths": [2]}
    return "paged_attention", inputs | changes


def varlen(**changes):
    keys = {"k": [7, 1, 8], "v": [7, 1, 8]}
    return "varlen_attention", {
        "q": [5, 2, 8],
        **keys,
        "q_offsets": [3],
        "kv_offsets": [3],
    } | changes


def written(slots):
    return "cache_write", {"cache": [2, 4, 1, 8], "x": [3, 1, 8], "slots": slots}


HUGE = 2**63 - 1
INVALID_DATA = {
    "page_table[1, 1] is 9, which is out of range for the 9 pages": paged(
        page_table=values([0, 1, 2], [3, 9, 4])
    ),
    "page_table[0, 1] is -1, which is out of range for the 9 pages of k_cache, and a length of 5": (
        paged(page_table=values([0, -1, -1], [3, 1, 4]), kv_lengths=values(5, 1))
    ),
    "page_table[0, 0] is 70": paged(page_table={"shape": [2, 3], "fill": {"constant": 70}}),
    "kv_lengths[1] is 13, but a row of page_table has room for 3 pages of 4": paged(
        kv_lengths=values(12, 13)
    ),
    f"kv_lengths[0] is {HUGE}, but": paged(
        kv_lengths={"file": "huge.npy", "dtype": "i64"}, q_offsets=[3]
    ),
    "kv_lengths[0] is -1, which is negative": paged(kv_lengths=values(-1, 2), q_offsets=[3]),
    "kv_lengths[1] is 2, but q_offsets gives that sequence 3 queries": paged(
        q=[4, 2, 8], kv_lengths=values(5, 2), q_offsets=values(0, 1, 4)
    ),
    "q_offsets[0] is 1, but offsets start at 0": paged(q_offsets=values(1, 1, 2)),
    "q_offsets[2] is 3, after 4, but offsets cannot fall": varlen(q_offsets=values(0, 4, 3)),
    "kv_offsets[2] is 6, but offsets end at the 7 rows of k": varlen(kv_offsets=values(0, 4, 6)),
    f"q_offsets[1] is {HUGE}, but offsets end at the 5 rows of q": varlen(
        q_offsets=values(0, HUGE, -HUGE) | {"dtype": "i64"}
    ),
    "slots[1] is 8, which is neither -1 nor one of the 8 slots": written(values(0, 8, 1)),
    "slots[0] is -2, which": written({"shape": [3], "fill": {"constant": -2}}),
    "slots[2] is 5, and so is slots[0]": written(values(5, -1, 5)),
}


def test_invalid_indices_are_named_with_their_place(opspec):
    np.save(opspec.folder / "huge.npy", np.array([HUGE, -HUGE]))
    cases = [spec(*case, name=f"c{i}") for i, case in enumerate(INVALID_DATA.values())]
    outcome = opspec.run_spec("\n---\n".join(cases), "--impl", "reference")
    for words, result in zip(INVALID_DATA, outcome.results, strict=True):
        assert result["reason"] == "bad_expectation" and words in result["message"], result


@pytest.mark.parametrize(
    ("case", "attrs", "words"),
    [
        (paged(q=[3, 2, 8]), {}, "q has 3 queries for the 2 sequences of page_table, so it needs"),
        (paged(v_cache=[9, 5, 1, 8]), {}, "v_cache must have the shape [9, 4, 1, 8]"),
        (paged(q_offsets=[2]), {}, "q_offsets must have the shape [3]"),
        (paged(), {"window": 0}, "it must be at least 1"),
        (varlen(), {"window": 4}, "window needs is_causal"),
        (varlen(q_offsets=[1], kv_offsets=[1]), {}, "q_offsets has no sequence for the rows of q"),
    ],
)
def test_invalid_shapes_stop_at_the_spec(opspec, case, attrs, words):
    outcome = opspec.run_spec(spec(*case, attrs=attrs), "--impl", "reference")
    assert outcome.code == 2 and words in outcome.stderr, outcome.output


def test_default_indices_agree_with_any_that_are_written(opspec):
    table, offsets = values([8, 2, -1], [5, -1, -1]), values(0, 7, 11)
    cases = [
        paged(q=[11, 2, 8], q_offsets=[3]),
        paged(q=[11, 2, 8], q_offsets=offsets),
        paged(q=[11, 2, 8], q_offsets=[3], page_table=table),
        paged(q=[11, 2, 8], q_offsets=[3], kv_lengths=values(2, 9)),
        paged(q=[11, 2, 8], q_offsets=offsets, page_table=table),
        paged(kv_lengths={"shape": [2], "set": [{"at": [1], "value": 12}]}),
        paged(kv_lengths={"shape": [2], "fill": {"lengths": 12}}, page_table=[2, 40]),
        paged(page_table={"shape": [2, 3], "fill": {"distinct": [0, 8]}}),
        paged(k_cache=[1, 4, 1, 8], v_cache={"same_as": "k_cache"}, kv_lengths=values(12, 12)),
        paged(page_table=[2, 0]),
        varlen(q_offsets=values(0, 5, 5)),
        varlen(kv_offsets=values(0, 0, 7)),
        varlen(q=[7, 1, 8], k={"same_as": "q"}, kv_offsets={"same_as": "q_offsets"}),
        varlen(k=[0, 1, 8], v=[0, 1, 8]),
    ]
    text = "\n---\n".join(spec(*case, name=f"c{i}") for i, case in enumerate(cases))
    outcome = opspec.run_spec(text, "--impl", "reference", "--seeds", 20)
    assert [status for status, _ in outcome.verdicts] == ["pass"] * len(cases), outcome.output


RECORDER = """
import json
import numpy as np
from paged import paged_attention as attend

def paged_attention(q, k_cache, v_cache, page_table, kv_lengths):
    is_nan = np.isnan(k_cache).all((2, 3)) & np.isnan(v_cache).all((2, 3))
    with open("seen.json", "a") as log:
        print(json.dumps([x.tolist() for x in (page_table, kv_lengths, is_nan)]), file=log)
    return attend(q, k_cache, v_cache, page_table, kv_lengths)
"""


@pytest.mark.parametrize("count", [1, 6])
def test_any_batch_gets_every_kind_of_length_and_nan_in_what_is_unused(opspec, count):
    opspec.write("paged.py", EXAMPLE.read_text())
    caches = {name: [6 * count + 1, 4, 1, 8] for name in ("k_cache", "v_cache")}
    case = paged(q=[count, 8, 8], **caches, page_table=[count, 6], kv_lengths=[count])
    plugin = ("--plugin", opspec.write("mine.py", RECORDER), "--impl", "mine")
    assert opspec.run_spec(spec(*case), *plugin).verdicts == [PASS]
    lengths, spoilt_runs, is_shuffled = set(), 0, False
    for line in (opspec.folder / "seen.json").read_text().splitlines():
        table, counts, is_nan = map(np.array, json.loads(line))
        lengths |= set(counts)
        slots = [
            row[j // 4] * 4 + j % 4 for row, n in zip(table, counts, strict=True) for j in range(n)
        ]
        assert len(set(slots)) == len(slots)
        is_shuffled |= slots != sorted(slots)
        if is_nan.any():
            spoilt_runs += 1
            assert sorted(slots) == list(np.flatnonzero(~is_nan))
            assert is_nan[table[np.arange(6) * 4 >= counts[:, None]]].all()
    assert is_shuffled and spoilt_runs == 1 and {0, 1, 24} <= lengths
    assert {n % 4 for n in lengths if 4 < n < 24} >= {0, 1}


def run_example(opspec, text, old="", new="", command="run"):
    assert old in EXAMPLE.read_text()
    plugin = opspec.write("mine.py", EXAMPLE.read_text().replace(old, new))
    arguments = (opspec.write("spec.yaml", text), "--plugin", plugin, "--impl", "mine")
    return (
        opspec.run(*arguments) if command == "run" else opspec(command, *arguments, "-o", "s.yaml")
    )


def test_the_example_and_the_manual(opspec):
    text = (EXAMPLE.parent / "paged.yaml").read_text()
    page = (ROOT / "docs/serving.md").read_text()
    assert len(text.splitlines()) <= 10 and text in page and EXAMPLE.read_text() in page
    assert run_example(opspec, text).verdicts == [PASS] * 3
    assert (
        run_example(opspec, text, "if length == 0:", "if length <= 1:").verdicts == [MISMATCH] * 3
    )


# Only in the longest sequence, and with no lse to give it away.
LOSES_NEWEST = ("np.arange(length)", "np.arange(length - (length == 32768))")


def test_a_lost_newest_token_shows_among_32768_keys_in_bf16(opspec):
    caches = {name: [2048, 16, 1, 16] for name in ("k_cache", "v_cache")}
    text = spec(*paged(q=[1, 4, 16], **caches, page_table=[1, 2048], kv_lengths=[1]), dtype="bf16")
    assert run_example(opspec, text, *LOSES_NEWEST).verdicts == [MISMATCH]
    if not SANITIZED:
        assert run_example(opspec, text).verdicts == [PASS]


def test_finite_leaves_out_the_nan_in_unused_slots(opspec):
    fault = ("v_cache[slots].astype(np.float32)", "v_cache[slots] + 0 * v_cache.max()")
    outcome = run_example(opspec, spec(*paged()), *fault)
    assert "NaN in the slots of the caches that are not in use" in outcome.result["message"]
    assert run_example(opspec, spec(*paged(), finite=True), *fault).verdicts == [PASS]


def test_a_shrunk_case_is_valid_and_still_fails(opspec):
    fault = ("np.arange(length)", "np.arange(max(length - 1, 1))")
    outcome = run_example(opspec, spec(*paged()), *fault, command="shrink")
    assert outcome.code == 0, outcome.output
    shrunk = (opspec.folder / "s.yaml").read_text()
    assert run_example(opspec, shrunk, *fault).verdicts == [MISMATCH]
    assert run_example(opspec, shrunk).verdicts == [PASS]
