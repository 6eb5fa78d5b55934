"""`batch_invariant`: each row has the same bits alone, among others, and at another place."""

import json
import re
import textwrap

import numpy as np
import pytest

PASS, VARIES = ("pass", None), ("fail", "nondeterministic")
MISTAKEN = ("error", "bad_expectation")
MATMUL = """
    op: matmul
    inputs: {a: {shape: [20, 50]}, b: {shape: [50, 6]}}
    expect: {batch_invariant: {a: 0, y: 0}}
"""
HEAD = """
import numpy as np

def product(a, b):
    return np.cumsum(a[:, :, None] * b, 1)[:, -1]

def nudged(y, rows):
    y[rows] = np.nextafter(y[rows], np.float32(np.inf))
    return y
"""


def run(opspec, source, spec=MATMUL, *flags):
    plugin = opspec.write("mine.py", HEAD + textwrap.dedent(source))
    return opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", *flags)


def matmul(rows):
    return f"def matmul(a, b):\n    return nudged(product(a, b), {rows})\n"


@pytest.mark.parametrize(
    ("rows", "where"),
    [
        ("np.full(len(a), len(a) == 1)", "alone"),
        ("np.full(len(a), 4 < len(a) < 16)", r"at place 0 of 5"),
        ("np.full(len(a), len(a) == 12)", r"at place 0 of 12"),
        ("np.full(len(a), 21 < len(a) <= 32)", r"at place 0 of 24"),
        ("np.full(len(a), 64 < len(a) <= 128)", r"at place 0 of 65"),
        ("np.full(len(a), len(a) > 512)", r"at place 0 of 513"),
        ("np.full(len(a), len(a) > 128)", r"at place 0 of 129"),
        ("np.arange(len(a)) == 19", r"(alone|at place \d+ of \d+)"),
        ("np.arange(len(a)) >= len(a) // 4 * 4", "alone"),
        ("np.arange(len(a)) == 10", r"(alone|at place \d+ of \d+)"),
    ],
)
def test_a_kernel_whose_bits_depend_on_the_size_or_the_place_fails(opspec, rows, where):
    outcome = run(opspec, matmul(rows))
    assert outcome.verdicts == [VARIES]
    message = outcome.result["message"]
    assert re.match(rf"y: row \d+ has other bits {where} than in the case's batch of 20\n", message)
    assert "6 of its 6 values differ, by up to 1 ulp" in message
    assert "between runs" not in message


@pytest.mark.parametrize(("dtype", "step"), [("bf16", -1), ("f16", -1), ("bf16", 1)])
def test_another_order_of_summing_shows_through_a_narrow_output(opspec, dtype, step):
    spec = MATMUL.replace("50", "200").replace("6]", "24]") + f"    dtype: {dtype}\n"
    source = f"""
        def matmul(a, b):
            order = slice(None, None, {step} if len(a) == 1 else 1)
            return product(a[:, order].astype("f"), b[order].astype("f")).astype(a.dtype)
    """
    assert run(opspec, source, spec).verdicts == [PASS if step == 1 else VARIES]


def test_the_message_names_the_cases_own_row_and_gives_its_bits(opspec):
    spec = """
        op: exp
        inputs: {x: {values: [[1, 2, 0, 3]]}}
        expect: {batch_invariant: {x: -1, y: 1}}
    """
    source = "def exp(x):\n    return nudged(np.exp(x), (x == 0) & (x.size == 1))"
    lines = run(opspec, source, spec).result["message"].splitlines()
    assert [" ".join(line.split()) for line in lines[:4]] == [
        "y: row 2 has other bits alone than in the case's batch of 4",
        "1 of its 1 values differ, by up to 1 ulp, at [0, 2]",
        "in the case's batch 1 (0x3f800000)",
        "alone 1.00000012 (0x3f800001)",
    ]


def test_a_kernel_that_varies_anyway_is_told_so(opspec):
    counter = "import itertools\ncalls = itertools.count()\n"
    outcome = run(opspec, counter + matmul("np.full(len(a), next(calls) > 0)"))
    assert outcome.verdicts == [VARIES]
    assert "also vary between runs" in outcome.result["message"]


@pytest.mark.parametrize("rows", [1, 20, 30000])
def test_the_batches_hold_the_cases_rows_and_their_cost_is_bounded(opspec, rows):
    spec = f"""
        op: neg
        inputs: {{x: {{shape: [{rows}, 1], fill: {{ramp: [0, 1]}}}}}}
        expect: {{batch_invariant: {{x: 0, y: 0}}}}
    """
    source = """
        def neg(x):
            with open("seen.txt", "a") as log:
                print(x[:, 0].astype(int).tolist(), file=log)
            return -x
    """
    assert run(opspec, source, spec).result["status"] == "pass"
    seen = [json.loads(line) for line in (opspec.folder / "seen.txt").read_text().splitlines()]
    assert {0, rows - 1} <= {batch[0] for batch in seen if len(batch) == 1}
    assert {1, 2, 3, rows + 1, 2 * rows, 256} <= set(map(len, seen))
    assert all(min(batch) >= 0 and max(batch) < rows for batch in seen)
    assert rows == 1 or any(len(x) == rows and all(np.arange(rows) != x) for x in seen)
    assert len(seen) <= 48
    assert sum(map(len, seen)) <= 9 * rows + 2000


def test_every_batch_has_a_layout_like_the_cases(opspec):
    spec = """
        op: neg
        matrix: {layout: [transposed, strided, view, {strides: [-7, 2], offset: 30}], axis: [0, 1]}
        inputs: {x: {shape: [5, 3], layout: $layout}}
        expect: {batch_invariant: {x: $axis, y: $axis}}
    """
    source = """
        def neg(x):
            with open("seen.txt", "a") as log:
                print(*x.shape, *(stride // 4 for stride in x.strides), file=log)
            return -x
    """
    assert run(opspec, source, spec).verdicts == [PASS] * 8
    seen = {tuple(map(int, row)) for row in np.loadtxt(opspec.folder / "seen.txt")}
    assert {x[2:] for x in seen if x[:2] == (7, 3)} == {(1, 7), (8, 2), (6, 1), (-7, 2)}
    assert {x[2:] for x in seen if x[:2] == (5, 7)} == {(1, 5), (16, 2), (10, 1), (-15, 2)}


def test_a_plain_kernel_passes_in_every_form_of_case(opspec):
    spec = """
        cases:
          - op: spatial_transformer
            matrix: {way: [forward, backward]}
            direction: $way
            attrs: {size: [3, 3]}
            inputs: {x: {shape: [5, 2, 4, 4]}, theta: {shape: [5, 2, 3]}}
            expect: {batch_invariant: {x: 0, theta: 0, y: 0}}
          - op: sum
            matrix: {write: [add, inplace], axis: [0, 1]}
            inputs: {x: [{shape: [3, 5, 2, 2], layout: nChw4c}, {same_as: "x[0]"}]}
            outputs: {y: {write: $write}}
            expect: {batch_invariant: {x: $axis, y: $axis}}
          - op: concat
            attrs: {axis: 0}
            inputs: {x: [{shape: [2, 4]}, {shape: [3, 4]}]}
            expect: {batch_invariant: {x: 1, y: 1}}
    """
    outcome = opspec.run_spec(spec, "--impl", "cpu")
    assert outcome.verdicts == [PASS] * 7
    assert all(result["trials"] >= 15 for result in outcome.results)


def test_a_fused_steps_operand_has_rows_too(opspec):
    spec = """
        op: neg
        inputs: {x: {shape: [4, 3]}}
        post: [{op: mul, b: {shape: [4, 1]}}]
        expect: {batch_invariant: {x: 0, y: 0, "post[0].b": 0}}
    """
    source = "def neg(x, post):\n    return -x * post[0]['b']"
    assert run(opspec, source, spec).verdicts == [PASS]
    unnamed = opspec.write("spec.yaml", spec.replace(', "post[0].b": 0', ""))
    assert "post[0].b would not fit the output" in opspec("check", unnamed).stderr


@pytest.mark.parametrize("names", ["{a: 0, y: 0}", "{a: 0, dy: 0, da: 0}"])
@pytest.mark.parametrize(("limit", "verdict"), [(0, PASS), (3, VARIES)])
def test_going_backward_the_gradients_of_rows_are_compared(opspec, names, limit, verdict):
    spec = MATMUL.replace("{a: 0, y: 0}", names) + "    direction: backward\n"
    source = f"""
        def matmul_backward(a, b, dy):
            return nudged(product(dy, b.T), np.full(len(a), len(a) < {limit})), a.T @ dy
    """
    outcome = run(opspec, source, spec)
    assert outcome.verdicts == [verdict]
    assert verdict == PASS or outcome.result["message"].startswith("da: row")


OWN = """
    op: custom.centre
    baseline: truth
    inputs: {x: {shape: [6, 8]}}
    expect: {batch_invariant: {x: 0, y: 0}}
"""


@pytest.mark.parametrize(
    ("truth", "limit", "verdict"),
    [
        ("x - x.max(1, keepdims=True)", 0, PASS),
        ("x - x.max(1, keepdims=True)", 3, VARIES),
        ("x - x.max(0, keepdims=True)", 0, MISTAKEN),
        ("x - x[5]", 0, MISTAKEN),
    ],
)
def test_an_own_operator_is_checked_and_its_baseline_may_be_to_blame(opspec, truth, limit, verdict):
    opspec.write("truth.py", f"def centre(x):\n    return {truth}\n")
    source = f"def centre(x):\n    return nudged({truth}, np.full(len(x), len(x) < {limit}))"
    assert run(opspec, source, OWN, "--plugin", "truth.py").verdicts == [verdict]


@pytest.mark.parametrize(
    "case", ["op: cum_sum, attrs: {axis: 0}", "op: custom.scaled, formula: {y: x * reduce_max(x)}"]
)
def test_an_operator_whose_rows_depend_on_each_other_is_the_specs_mistake(opspec, case):
    source = """
        def cum_sum(x, axis):
            return x.cumsum(axis)
        def scaled(x):
            return x * x.max()
    """
    rest = "inputs: {x: {shape: [6, 8]}}, expect: {batch_invariant: {x: 0, y: 0}}"
    outcome = run(opspec, source, f"{{{case}, {rest}}}")
    assert outcome.verdicts == [MISTAKEN]
    assert "are not independent" in outcome.result["message"]


@pytest.mark.parametrize(
    ("axes", "error"),
    [
        ("{a: 0, y: 1}", "3:37: error: the batch axes disagree: axis 1 of y has the size 6"),
        ("{a: 2, y: 0}", "a has the shape [20, 50], and so no axis 2"),
        ("{x: 0, y: 0}", 'the case has no tensor "x"'),
        ("{a: 0}", "gives no output of this case a batch axis"),
        ("{y: 0}", "gives no input of this case a batch axis"),
        ("{}", "gives no input of this case a batch axis"),
        ("true", "a map from tensors to their batch axes"),
    ],
)
def test_axes_that_make_no_batch_are_refused(opspec, axes, error):
    outcome = opspec("check", opspec.write("spec.yaml", MATMUL.replace("{a: 0, y: 0}", axes)))
    assert outcome.code == 2
    assert error in outcome.stderr


@pytest.mark.parametrize(
    ("axes", "error"),
    [("{a: 0, y: 1}", "y would have the shape [1, 20], not [20, 1]"), ("{a: 1, y: 0}", "of 1: ")],
)
def test_axes_that_only_happen_to_agree_are_refused(opspec, axes, error):
    spec = re.sub(r"\b(50|6)\b", "20", MATMUL.replace("{a: 0, y: 0}", axes))
    outcome = opspec("check", opspec.write("spec.yaml", spec))
    assert outcome.code == 2
    assert error in outcome.stderr


def declining(condition):
    return f"""
        def matmul(a, b):
            if {condition}:
                raise NotImplementedError("not that many")
            return product(a, b)
    """


def test_a_kernel_that_declines_smaller_batches_is_not_checked(opspec):
    outcome = run(opspec, declining("len(a) % 4"))
    assert (outcome.code, outcome.verdicts) == (3, [("skip", "unsupported")])
    assert "with a batch of 1: not that many" in outcome.result["message"]


def test_one_that_declines_only_larger_ones_passes_with_a_remark(opspec):
    outcome = run(opspec, declining("len(a) > 32"))
    assert outcome.verdicts == [PASS]
    assert outcome.result["message"] == "not run with a batch of 33: not that many"


def test_shrink_keeps_the_key(opspec):
    run(opspec, matmul("np.full(len(a), len(a) == 1)"))
    flags = ("--plugin", "mine.py", "--impl", "mine")
    assert opspec("shrink", "spec.yaml", *flags, "-o", "small.yaml").code == 0
    assert "batch_invariant: {a: 0, y: 0}" in (opspec.folder / "small.yaml").read_text()
    outcome = opspec.run("small.yaml", *flags)
    assert outcome.verdicts == [VARIES]
    assert "1 of its 1 values differ" in outcome.result["message"]


def test_empty_rows_are_not_gone_through(opspec):
    spec = """
        op: relu
        inputs: {x: {shape: [1000000000000, 0]}}
        expect: {batch_invariant: {x: 0, y: 0}}
    """
    assert opspec.run_spec(spec, "--impl", "cpu").result["status"] == "pass"
