"""Matrices, result ids, targets and selection, as `opspec list` shows them."""

import itertools
import re

import pytest

RELU = "op: relu\nimplementations: [cpu]\ninputs: {x: {shape: [1]}}\n"

SUITE = """
    op: relu
    implementations: [cpu, onednn, cuda]
    inputs: {x: {shape: [$n]}}
    matrix: {n: [1, 2]}
    cases:
      - {name: a, tags: [quick]}
      - {name: b, exclude: [{n: 2}]}
"""


def listed(opspec, *arguments, **options):
    outcome = opspec("list", *arguments, **options)
    assert outcome.code == 0, outcome.stderr
    ids = outcome.stdout.splitlines()
    assert opspec("list", "--count", *arguments, **options).stdout == f"{len(ids)}\n"
    return ids


def variants(opspec, spec):
    ids = listed(opspec, opspec.write("s.yaml", spec))
    return [re.fullmatch(r"s\.yaml::(.*)@cpu", id_)[1] for id_ in ids]


def using(*axes):
    """A rule that uses the axes, and does nothing."""
    return f"rules: [{{when: {{{', '.join(f'{axis}: unheard' for axis in axes)}}}}}]\n"


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ("[2, 17, 5]", "2x17x5"),
        ("[]", "()"),
        ("{name: wide, in: [1, 2]}", "wide"),
        ("{in: [1, 2], mode: linear}", "1x2-linear"),
        ("[[1, 2], [3]]", "1x2-3"),
        ("True", "true"),
        ("~", "null"),
        ("no", "no"),
        ("'7'", "7"),
        ("1e-5", "1e-5"),
        ("größe", "größe"),
        ('"a b,c=[d]@e::%\\n\'"', "a%20b%2Cc%3D%5Bd%5D%40e%3A%3A%25%0A%27"),
        ("x" * 48, "x" * 48),
        # The hash is the XXH32 of the 49 letters.
        ("x" * 49, "x" * 32 + "~40cb22c5"),
    ],
)
def test_a_label_shows_and_selects_its_value(opspec, value, label):
    assert variants(opspec, RELU + using("v") + f"matrix: {{v: [{value}, other]}}") == [
        f"relu[v={label}]",
        "relu[v=other]",
    ]
    id_ = f"s.yaml::relu[v={label}]@cpu"
    assert listed(opspec, id_) == [id_]


def test_enumerated_values_are_respelt_before_they_match(opspec):
    spec = """
        op: resize
        implementations: CPU
        matrix: {t: [FP16, Float32, bfloat16], mode: [LINEAR], layout: [NCW]}
        exclude: [{t: float}]
        where: t != "BF16" and mode == "Linear"
        dtype: $t
        inputs: {x: {shape: [1, 1, 2], layout: $layout}}
        attrs: {mode: $mode, sizes: [1, 1, 4]}
    """
    assert variants(opspec, spec) == ["resize[t=f16,mode=linear,layout=ncw]"]


@pytest.mark.parametrize(
    "condition",
    [
        "k <= n and not n % 2 == 0",
        "k == 1 or n > k * 2 and n != 5",
        "(n - k) // 2 == -1",
        "k != 0 and n // k >= 2",
        "-n < k - 3",
    ],
)
def test_where_agrees_with_python(opspec, condition):
    matrix = "matrix: {n: {from: 5, to: -2, step: -1}, k: [0, 1, 2, 3]}\n"
    kept = itertools.product(range(5, -3, -1), range(4))
    assert variants(opspec, RELU + using("n", "k") + matrix + f"where: {condition}") == [
        f"relu[n={n},k={k}]" for n, k in kept if eval(condition, {"n": n, "k": k})
    ]


def test_exclude_tells_a_shape_from_a_list_of_choices(opspec):
    spec = """
        op: relu
        implementations: [cpu]
        matrix: {s: [[2, 3], [3], [4, 5], [6, 7]], n: [1, 2, 3]}
        exclude: [{s: [2, 3]}, {s: [4x5, [6, 7]]}, {n: [1, 3.0]}]
        inputs: {x: {shape: $s}}
        seed: $n
    """
    assert variants(opspec, spec) == ["relu[s=3,n=2]"]


def test_default_names_count_through_the_documents_of_a_file(opspec):
    by_axis = RELU.replace("relu", "$kind") + "matrix: {kind: [identity]}"
    spec = f"{RELU}cases: [{{}}, {{name: relu-2}}]\n---\n---\n{RELU}---\n{by_axis}"
    assert variants(opspec, spec) == ["relu", "relu-2", "relu-3", "kind[kind=identity]"]


HUGE = RELU + using(*"ab") + "matrix: {a: &r {from: 1, to: 1000000}, b: *r}\n"


def test_a_huge_product_is_counted_sampled_and_picked_but_not_walked(opspec):
    opspec.write("s.yaml", HUGE)
    assert opspec("list", "--count", "s.yaml").stdout == f"{10**12}\n"
    assert "limit of 100 million" in opspec("check", "s.yaml").stderr
    assert listed(opspec, "s.yaml::relu[b=2,a=999999]") == ["s.yaml::relu[a=999999,b=2]@cpu"]

    sample = variants(opspec, HUGE + "sample: 50\nwhere: a < b")
    pairs = [tuple(map(int, re.findall(r"\d+", variant))) for variant in sample]
    assert len(pairs) == 50
    assert pairs == sorted(set(pairs))
    assert all(a < b for a, b in pairs)


def test_a_sample_is_the_same_in_every_release(opspec):
    assert variants(opspec, HUGE + "sample: 2") == [
        "relu[a=197888,b=192772]",
        "relu[a=508227,b=54847]",
    ]


def test_folders_are_sorted_bytewise_and_files_count_once(opspec):
    for name in ["d/b.yml", "d/a/z.yaml", "d/a.yaml", "d/B.yaml", "d/.hidden/c.yaml", "d/e.txt"]:
        opspec.write(name, RELU)
    opspec.write("d/axis.yaml", "[1, 2]")
    (opspec.folder / "d/a/loop").symlink_to("..")
    ids = listed(opspec, "./d/", opspec.folder / "d/a/../b.yml", "-", stdin=RELU)
    paths = ["d/B.yaml", "d/a.yaml", "d/a/z.yaml", "d/b.yml", "-"]
    assert ids == [f"{path}::relu@cpu" for path in paths]


@pytest.mark.parametrize("name", ["a::b.yaml", "a b é.yaml", "50%41.yaml", "a\nb.yaml", "-a.yaml"])
def test_an_id_finds_a_file_with_an_odd_name(opspec, name):
    opspec.write(name, RELU)
    (id_,) = listed(opspec, ".")
    assert listed(opspec, id_) == [id_]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("s.yaml::b", "b[n=1]@cpu b[n=1]@onednn b[n=1]@cuda"),
        ("s.yaml::a@torch", "a[n=1]@torch a[n=2]@torch"),
        (
            "s.yaml::b@cuda s.yaml::a[n=2]@onednn s.yaml::a@cpu s.yaml::b[n=1]@cuda",
            "a[n=1]@cpu a[n=2]@cpu a[n=2]@onednn b[n=1]@cuda",
        ),
        ("s.yaml --device gpu", "a[n=1]@cuda a[n=2]@cuda b[n=1]@cuda"),
        ("s.yaml --tag quick --impl reference", "a[n=1]@reference a[n=2]@reference"),
        ("s.yaml -k n=2]@c -k b[n=1]@o", "a[n=2]@cpu a[n=2]@cuda b[n=1]@onednn"),
        ("s.yaml --impl cpu --exclude n=2", "a[n=1]@cpu b[n=1]@cpu"),
        ("s.yaml -k @c --exclude cuda --exclude ::b", "a[n=1]@cpu a[n=2]@cpu"),
    ],
)
def test_selection(opspec, arguments, expected):
    opspec.write("s.yaml", SUITE)
    assert listed(opspec, *arguments.split()) == [f"s.yaml::{id_}" for id_ in expected.split()]
    assert opspec("list", *arguments.split(), "--count").stdout == f"{len(expected.split())}\n"


def test_the_baseline_is_not_run_against_itself_unasked(opspec):
    spec = "{op: relu, baseline: cpu, inputs: {x: {shape: [1]}}}"
    ids = listed(opspec, "-", stdin=spec)
    assert "-::relu@onednn" in ids
    assert not {"-::relu@cpu", "-::relu@reference"} & set(ids)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.yaml", "cannot read t.yaml"),
        ("s.yaml::c", 's.yaml has no case "c"'),
        ("s.yaml::a[m=1]", 'no axis "m"'),
        ("s.yaml::a[n=3]", 'no value "3"'),
        ("s.yaml::a[n=1,n=2]", "each axis once"),
        ("s.yaml::a[n=1", "not a result id"),
        ("s.yaml::b[n=2]", "leaves out"),
        ("s.yaml::a@mine", "--plugin"),
        ("s.yaml --impl ondenn", 'did you mean "onednn"'),
    ],
)
def test_what_names_nothing_is_an_error(opspec, arguments, message):
    opspec.write("s.yaml", SUITE)
    outcome = opspec("list", *arguments.split())
    assert (outcome.code, outcome.stdout) == (2, "")
    assert message in outcome.stderr


def test_a_case_that_is_not_selected_is_still_checked_for_its_form(opspec):
    opspec.write("s.yaml", RELU + "cases: [{name: a}, {name: b, sed: 1}]")
    assert 'unknown key "sed"' in opspec("list", "s.yaml::a").stderr
