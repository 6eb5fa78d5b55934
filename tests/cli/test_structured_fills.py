"""Fills for indices, as a kernel receives them."""

import json

import numpy as np
import pytest

RECORDER = """
    import json

    def identity(x):
        with open("seen.jsonl", "a") as file:
            print(json.dumps(x.tolist()), file=file)
        return x.copy()
"""


def spec(shape, fill, dtype="i32"):
    return f"{{op: identity, inputs: {{x: {{shape: {shape}, dtype: {dtype}, fill: {fill}}}}}}}"


def drawn(opspec, shape, fill, seeds=12):
    flags = ("--plugin", opspec.write("mine.py", RECORDER), "--impl", "mine", "--seeds", seeds)
    outcome = opspec.run_spec(spec(shape, fill), *flags)
    assert outcome.code == 0, outcome.output
    lines = dict.fromkeys((opspec.folder / "seen.jsonl").read_text().splitlines())
    return [np.array(json.loads(line)) for line in lines]


def test_a_permutation_has_each_number_once(opspec):
    tensors = drawn(opspec, [3, 7], "Permutation")
    assert len(tensors) >= 12
    assert all(sorted(x.flat) == list(range(21)) for x in tensors)


def test_distinct_numbers_cover_their_range(opspec):
    tensors = drawn(opspec, [2, 4], "{distinct: [-1, 9]}")
    assert all(len(set(x.flat)) == 8 for x in tensors)
    assert set(np.array(tensors).flat) == set(range(-1, 10))


def test_a_short_row_seldom_keeps_its_order(opspec):
    rows = drawn(opspec, [20000, 7], "{distinct: [0, 6], within: row}", seeds=1)[0]
    assert (rows == np.arange(7)).all(1).sum() < 15  # 4 are expected


def test_distinct_within_rows(opspec):
    rows = np.concatenate(drawn(opspec, [50, 2], "{distinct: [0, 3], within: row}"))
    assert {tuple(row) for row in rows} == {(a, b) for a in range(4) for b in range(4) if a != b}


@pytest.mark.parametrize(("groups", "least"), [(1, 0), (2, 0), (3, 0), (9, 0), (9, 3), (10, 10)])
def test_offsets_cover_their_total(opspec, groups, least):
    for x in drawn(opspec, [2, groups + 1], f"{{offsets: 100, least: {least}}}"):
        sizes = np.diff(x)
        assert x[:, [0, -1]].tolist() == [[0, 100]] * 2
        assert sizes.min() >= least
        if groups == 9:
            assert all({least, least + 1} <= set(row) and row.max() > 25 for row in sizes)


def test_lengths_hold_their_edges(opspec):
    for x in drawn(opspec, [5], "{lengths: 70}"):
        assert {0, 1, 70} <= set(x) <= set(range(71))


@pytest.mark.parametrize(
    ("fill", "stored"),
    [
        ("permutation", [3, 4, 5, 0, 1, 2]),
        ("{distinct: [10, 99]}", [26, 91, 82, 59, 45, 11]),
        ("{offsets: 50}", [0, 2, 25, 49, 49, 50]),
        ("{lengths: 50, least: 1}", [6, 50, 2, 27, 49, 1]),
    ],
)
def test_a_seed_keeps_its_data(opspec, fill, stored):
    """The numbers are those of the first version that had these fills."""
    assert drawn(opspec, [6], fill, seeds=1)[0].tolist() == stored


@pytest.mark.parametrize(
    ("shape", "fill", "dtype", "message"),
    [
        ([4], "permutation", "f32", "this fill is for integers, but x is f32"),
        ([200], "permutation", "i8", "199 is too large for this fill in i8"),
        ([3, 2], "{distinct: [0, 3]}", "i32", "only 4 numbers; if only each row"),
        ([3, 5], "{distinct: [0, 3], within: row}", "i32", "a row of x has 5 elements"),
        ([2], "{distinct: [0, 0xffffffffffffffff]}", "u64", "within 2^53 of 0"),
        ([1], "{offsets: 5}", "i32", "one element for each group and one more"),
        ([0], "{offsets: 0}", "i32", "one element for each group and one more"),
        ([4], "{offsets: 5, least: 2}", "i32", "3 groups of at least 2 are more than 5"),
        ([4], "{lengths: -1}", "i32", "0 or more"),
        ([4], "{lengths: 3, least: 4}", "i32", "between 0 and"),
        ([4], "{integers: [0, 3], least: 1}", "i32", 'is only for "offsets" and "lengths"'),
        ([4], "{least: 1}", "i32", "exactly one kind"),
    ],
)
def test_what_cannot_be_drawn_is_refused(opspec, shape, fill, dtype, message):
    outcome = opspec("check", opspec.write("a.yaml", spec(shape, fill, dtype)))
    assert outcome.code == 2
    assert message in outcome.stderr
