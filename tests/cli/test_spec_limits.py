"""Input past a limit is refused, with the limit named, in at most 1 GiB."""

import os
import resource
import struct

import pytest

from harness import SANITIZED

RELU = "op: relu\nimplementations: cpu\n"
ONE_AXIS = RELU + "matrix:\n  n: [1, 2]\ninputs: {x: {shape: [$n]}}\n"
MILLION = "{from: 1, to: 1000000}"
TRILLION = (
    RELU + f"matrix: {{a: {MILLION}, b: {MILLION}, kind: [x, y]}}\n"
    "tags: [t]\nlink: $kind\ninputs: {x: {shape: [$a, $b]}}\n"
)


def cap():
    """The processor's time is capped only against hangs. ASan needs a vast address space."""
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def refusal(opspec, *arguments, **options):
    outcome = opspec("check", *arguments, preexec_fn=cap, **options)
    assert outcome.code == 2, outcome.output
    return outcome.stderr


def chain(levels, width):
    """Each list holds the one before it `width` times."""
    return "- &a0 [x]\n" + "".join(
        f"- &a{level + 1} [{', '.join([f'*a{level}'] * width)}]\n" for level in range(levels)
    )


def merges(levels):
    return "- &a0 {k: [x]}\n" + "".join(
        f"- &a{level + 1} {{<<: [{', '.join([f'*a{level}'] * 9)}]}}\n" for level in range(levels)
    )


def keys(prefix, count):
    return "{" + ",".join(f"{prefix}{i}: 1" for i in range(count)) + "}"


def tensor(text):
    return RELU + f"inputs: {{x: {{{text}}}}}"


def axis(text):
    return ONE_AXIS.replace("[1, 2]", text)


REFUSALS = {
    "aliases": (chain(12, 9), "10 million nodes"),
    "merged-aliases": (merges(12), "10 million nodes"),
    "aliased-text": (f"- &a {'x' * 100_000}\n- [{'*a,' * 4000}]", "10 million nodes"),
    "alias-cycle": ("&a [*a]", "inside the value that it refers to"),
    "merge-cycle": ("&a {<<: *a}", "inside the value that it refers to"),
    "deep-aliases": (chain(70, 1), "64 levels"),
    "brackets": ("[" * 100_000, "64 levels"),
    "braces": ("{a: " * 100_000, "64 levels"),
    "dashes": ("- " * 100_000, "64 levels"),
    "keys": (keys("a", 10_001), "10,000 keys"),
    "merged-keys": (f"<<: [{keys('a', 6000)}, {keys('b', 6000)}]", "10,000 keys"),
    "directives": ("".join(f"%TAG !a{i}! x\n" for i in range(2000)), "1,000 %TAG"),
    "defaults": (
        axis(str(list(range(20_000)))) + f"cases: [{'{},' * 20_000}]",
        "limit of 100 million nodes",
    ),
    "parentheses": (ONE_AXIS + "where: " + "(" * 100_000, "64 levels"),
    "negations": (ONE_AXIS + "where: " + "not " * 100_000, "64 levels"),
    "signs": (ONE_AXIS + "where: " + "-" * 100_000, "64 levels"),
    "terms": (ONE_AXIS + "where: " + "1 + " * 100_000, "1,000 terms"),
    "axis-product": (axis("&r {from: 0, to: 4294967296}\n  m: *r"), "2^63 combinations"),
    "walk": (TRILLION, "100 million combinations"),
    "sample": (TRILLION + "sample: 1000000000", "100 million combinations"),
    "range": (axis(f"{{from: {-(2**63)}, to: {2**63 - 1}}}"), "too long to count"),
    "range-end": (axis(f"{{from: 0, to: {2**63}}}"), "must be an integer"),
    "step": (axis("{from: 1, to: 2, step: 0}"), "step cannot be 0"),
    "division": (ONE_AXIS + "seed: $(4 / (n - 1))", "division by zero"),
    "remainder": (TRILLION + "sample: 5\nwhere: a % (b - b) == 1", "division by zero"),
    "arithmetic": (ONE_AXIS + f"seed: $(n * {2**62})", "integer overflow"),
    "shape": (tensor(f"shape: [{2**32}, {2**32}]"), "2^48 elements"),
    "empty-shape": (tensor(f"shape: [0, {2**62}, {2**62}]"), "2^48 elements"),
    "rank": (tensor(f"shape: {[1] * 9}"), "8 axes"),
    "strides": (tensor(f"shape: [3], layout: {{strides: [{2**63 - 1}]}}"), "2^48 elements"),
    "stride-sign": (tensor(f"shape: [3], layout: {{strides: [{-(2**63)}]}}"), "2^48 elements"),
    "offset": (tensor(f"shape: [3], layout: {{offset: {2**63 - 1}}}"), "2^48 elements"),
    "blocks": (tensor(f"shape: [{2**47}, 1], layout: aB1024b"), "2^48 elements"),
    "output": (
        f"op: add\ninputs: {{a: {{shape: [{2**40}, 1]}}, b: {{shape: [{2**40}]}}}}",
        "2^48 elements",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_limit_is_named(opspec, name):
    content, words = REFUSALS[name]
    assert words in refusal(opspec, opspec.write("s.yaml", content.encode()))


@pytest.mark.skipif(SANITIZED, reason="a million of anything is slow here")
def test_a_million_anchors_are_the_most(opspec):
    content = "[" + "&a 1," * 1_000_001 + "]"
    assert "1 million anchors" in refusal(opspec, opspec.write("s.yaml", content.encode()))


def test_one_combination_that_comes_last_is_still_found(opspec):
    opspec.write("s.yaml", axis("{from: 1, to: 300000}") + "where: n > 299999")
    assert opspec("list", "s.yaml").output == "s.yaml::relu[n=300000]@cpu\n"


def test_a_flood_of_errors_is_cut_short(opspec):
    opspec.write("s.yaml", RELU + "cases:\n" + "- {seed: x}\n" * 50_000)
    assert refusal(opspec, "s.yaml").endswith("only the first 1000 errors are shown\n")


def test_wrong_values_are_read_once_for_all_combinations(opspec):
    matrix = "\nmatrix: {n: {from: 1, to: 100000}}\nseed: $n"
    opspec.write("s.yaml", tensor(f"values: [{'1,' * 100_000}oops]") + matrix)
    assert refusal(opspec, "s.yaml").count(": error: ") == 1


def test_errors_far_along_one_line_are_each_shown_in_place(opspec):
    opspec.write("s.yaml", RELU + f"cases: [{{link: {'é' * 200}}}, {{seed: x}}, {{seed: yy}}]")
    lines = refusal(opspec, "s.yaml").splitlines()
    for text, carets, word in [(*lines[-5:-3], "x"), (*lines[-2:], "yy")]:
        assert text[carets.index("^") : carets.rindex("^") + 1] == word


def test_a_huge_file_is_refused(opspec):
    os.truncate(opspec.folder / opspec.write("s.yaml", ONE_AXIS), (64 << 20) + 1)
    assert "64 MiB" in refusal(opspec, "s.yaml")


def test_endless_standard_input_is_refused(opspec):
    with open("/dev/zero", "rb") as zeros, opspec.start("check", "-", stdin=zeros) as process:
        assert b"64 MiB" in process.stderr.read()
    assert process.returncode == 2


def test_a_long_list_of_values_is_read_whole(opspec):
    count = 100_000
    opspec.write("s.yaml", tensor(f"shape: [{count + 1}], values: [{'0.125, ' * count}]"))
    assert f"takes {count + 1} values, not {count}" in refusal(opspec, "s.yaml")


@pytest.mark.parametrize("path", ["pipe.yaml", "folder.yaml"])
def test_only_a_regular_file_is_read_as_data_or_as_an_axis(opspec, path):
    os.mkfifo(opspec.folder / "pipe.yaml")
    (opspec.folder / "folder.yaml").mkdir()
    opspec.write("data.yaml", tensor(f"file: {path}"))
    opspec.write("axis.yaml", axis(f"{{file: {path}}}"))
    assert refusal(opspec, "data.yaml", "axis.yaml").count("not a regular file") == 2


@pytest.mark.parametrize("target", ["pipe.yaml", "."])
def test_a_fifo_is_refused_as_a_spec(opspec, target):
    os.mkfifo(opspec.folder / "pipe.yaml")
    assert "not a regular file" in refusal(opspec, target)


@pytest.mark.parametrize(
    ("shape", "length", "words"),
    [
        ((2**40,), None, f"promises {2**42} bytes of data, but it holds 8"),
        ((1,), None, "promises 4 bytes of data, but it holds 8"),
        ((2**32, 2**32), None, "2^48 elements"),
        ((10**30,), None, "2^48 elements"),
        ((1,) * 9, None, "more than 8 axes"),
        ((2,), 2**32 - 1, "cut short or too long"),
    ],
)
def test_a_npy_header_is_not_believed(opspec, shape, length, words):
    header = str({"descr": "<f4", "fortran_order": False, "shape": shape}).encode()
    start = b"\x93NUMPY\2\0" + struct.pack("<I", length or len(header))
    opspec.write("x.npy", start + header + bytes(8))
    assert words in refusal(opspec, opspec.write("s.yaml", tensor("file: x.npy")))


@pytest.mark.parametrize(
    ("message", "pattern"),
    [
        ("'a' * 60 + '!'", "^(a+)+$"),
        # Each start stays below the limit that PCRE2 has for one.
        ("('a' * 17 + '!') * 220", r"(a+)+\d"),
    ],
)
def test_a_runaway_regex_is_given_up(opspec, message, pattern):
    opspec.write("mine.py", f"def relu(x):\n    raise ValueError({message})\n")
    spec = tensor("shape: [1]") + f"\nexpect: {{error: {{regex: '{pattern}'}}}}"
    outcome = opspec.run_spec(spec, "--plugin", "mine.py", "--impl", "mine")
    assert outcome.verdicts == [("fail", "wrong_error")]
    assert "within the limit on matching" in outcome.result["message"]
