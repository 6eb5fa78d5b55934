"""A Python plug-in as the baseline, and the custom operators that need one."""

import textwrap

import pytest

PASS, MISMATCH = ("pass", None), ("fail", "mismatch")
SCALE = """
    op: custom.scale
    baseline: base
    inputs: {x: {shape: [4, 9]}}
    outputs: {y: {shape: [4, 9]}}
    attrs: {by: 3}
    tolerance: exact
"""
SCALE_PY = "def scale(x, by): return x * by"
SCALE_C = """
    #include <opspec/kernel.h>
    OPSPEC_KERNEL(scale, .dtypes = OPSPEC_F32) {
        const float *x = call->in[0]->data;
        float *y = call->out[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++)
            y[i] = x[i] * opspec_real(call, "by");
        return OPSPEC_OK;
    }
"""
SCALE_CU = """
    #include <opspec/kernel.h>
    __global__ void multiply(const float *x, float *y, float by) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        y[i] = x[i] * by;
    }
    OPSPEC_KERNEL(scale, .dtypes = OPSPEC_F32) {
        const opspec_tensor *x = call->in[0], *y = call->out[0];
        multiply<<<x->shape[0], x->shape[1]>>>((const float *)x->data, (float *)y->data,
                                               opspec_real(call, "by"));
        return OPSPEC_OK;
    }
"""


def run(opspec, spec, mine, base, name="mine.py"):
    header = "import numpy as np\n"
    mine = header * name.endswith(".py") + textwrap.dedent(mine)
    base = opspec.write("base.py", header + textwrap.dedent(base))
    plugins = ("--plugin", opspec.write(name, mine), "--plugin", base)
    return opspec.run_spec(spec, *plugins, "--emulate", "-j", "1")


def test_a_baseline_computes_in_f64_and_is_not_rounded(opspec):
    spec = """
        op: sum
        implementations: []
        baseline: base
        dtype: bf16
        cases:
          - inputs: {x: [{shape: [9, 40], layout: transposed}, {shape: [9, 40]}, {shape: [40]}]}
          - inputs: {x: [{values: [1]}, {values: [0x1p-10]}]}
            tolerance: {atol: 0x1p-11}
          - inputs: {x: [{values: [1]}, {values: [0x1p-10]}]}
            tolerance: exact
          - inputs: {x: [{values: [1]}, {values: [0x1p-10]}]}
            tolerance: {ulp: 0}
    """
    mine = "def sum(x): return np.sum(np.broadcast_arrays(*x), 0, np.float32).astype(x[0].dtype)"
    base = """
        def sum(x):
            assert all(part.dtype == np.float64 and part.flags.c_contiguous for part in x)
            return np.sum(np.broadcast_arrays(*x), 0)
    """
    assert run(opspec, spec, mine, base).verdicts == [PASS, MISMATCH, PASS, PASS]


def test_auto_against_such_a_baseline_still_finds_one_wrong_step(opspec):
    spec = "{op: relu, implementations: [], baseline: base, inputs: {x: {values: [1, -2, 3]}}}"
    mine = "def relu(x): return np.where(x > 0, np.nextafter(x, np.float32(9)), 0)"
    assert run(opspec, spec, mine, "def relu(x): return x.clip(0)").verdicts == [MISMATCH]


@pytest.mark.parametrize("name", ["mine.py", "mine.c", "mine.cu"])
def test_a_custom_operator_is_held_to_its_baseline(opspec, name):
    source = {"mine.py": SCALE_PY, "mine.c": SCALE_C, "mine.cu": SCALE_CU}[name]
    outcome = run(opspec, SCALE, source, SCALE_PY, name)
    assert (outcome.verdicts, outcome.result["op"]) == ([PASS], "custom.scale")
    assert outcome.result["emulated"] == (name == "mine.cu")
    assert run(opspec, SCALE, source, SCALE_PY + " * 1.000001", name).verdicts == [MISMATCH]


def test_l2_bounds_the_errors_norm(opspec):
    spec = SCALE.replace("exact", "{l2: $limit}") + "    matrix: {limit: [0.011, 0.009]}"
    assert run(opspec, spec, SCALE_PY + " * 1.01", SCALE_PY).verdicts == [PASS, MISMATCH]


def test_a_custom_operator_in_every_form(opspec):
    spec = """
        baseline: base
        tolerance: {rtol: 1e-6}
        cases:
          - op: custom.scale
            matrix: {direction: [forward, backward], write: [overwrite, add, inplace]}
            direction: $direction
            inputs: {x: {shape: [7], fill: {uniform: [1, 2]}}, dy: {fill: {uniform: [1, 2]}}}
            outputs: {y: {shape: [7], write: $write}}
            tolerance: {atol: 1e-6}
          - op: custom.swap
            inputs: {a: {shape: [5]}, b: {shape: [5]}}
            outputs: {a: {write: {inplace: a}}, b: {write: {inplace: b}}}
          - op: custom.ranks
            inputs: {x: [{shape: [6]}, {shape: [3]}]}
            outputs: {y: [{shape: [6], dtype: i32}, {shape: [3], dtype: i32}]}
            attrs: {note: text, flag: true, sizes: [1, 2.5]}
            tolerance: null
    """
    mine = """
        def scale(x, out, write): out[...] = 2 * x + (out if write == "add" else 0)
        def scale_backward(x, dy, out, write): scale(dy, out, write)
        def swap(a, b): a[...], b[...] = b.copy(), a.copy()
        def ranks(x, **attrs):
            assert repr(attrs) == "{'note': 'text', 'flag': True, 'sizes': [1.0, 2.5]}"
            return [part.argsort().astype(np.int32) for part in x]
    """
    base = """
        def scale(x): return 2 * x
        def scale_backward(x, dy): return 2 * dy
        def swap(a, b): return b, a
        def ranks(x, **attrs): return [part.argsort() for part in x]
    """
    outcome = run(opspec, spec, mine, base)
    assert outcome.verdicts == [PASS] * 8, outcome.output


@pytest.mark.parametrize(
    ("body", "reason", "words"),
    [
        ("assert np.allclose(y, by * x) and y.dtype == np.float64", None, None),
        ("assert (y == x).all(), 'not the same'", "mismatch", "not the same\nAssertionError"),
        ("return np.allclose(y, x)", "mismatch", "scale_check returned False"),
        ("assert np.isfinite(y).all()", "weak", "zeros would have passed"),
        ("return (y == by * x.astype('f')).all()", None, None),
        ("return False, 'why'", "baseline", "returned a tuple, not a bool or None"),
        ("y[9]", "baseline", "IndexError"),
    ],
)
def test_a_check_judges_in_place_of_a_comparison(opspec, body, reason, words):
    opspec.env["PYTHONOPTIMIZE"] = "1"
    base = f"def scale_check(ins, outs, by):\n    x, y = ins['x'], outs['y']\n    {body}"
    result = run(opspec, SCALE.replace("tolerance: exact", ""), SCALE_PY, base).result
    assert result["reason"] == reason
    assert words is None or words in result["message"]


def test_a_check_cannot_overlook_an_unwritten_element(opspec):
    mine = "def scale(x, out, by): out[1:] = x[1:] * by"
    assert run(opspec, SCALE, mine, "def scale_check(inputs, outputs): pass").verdicts == [MISMATCH]


def test_a_baseline_that_fails_is_an_error_of_its_own(opspec):
    outcome = run(opspec, SCALE, SCALE_PY, "def scale(x, by): return x[0]")
    assert outcome.verdicts == [("error", "baseline")]
    assert "returned the shape [9]" in outcome.result["message"]


@pytest.mark.parametrize(
    "tolerance", ["", "tolerance: auto", "rules: [{when: {impl: mine}, tolerance: auto}]"]
)
def test_a_compiled_baseline_needs_a_tolerance(opspec, tolerance):
    spec = (
        SCALE + "    " + tolerance
        if "rules" in tolerance
        else SCALE.replace("tolerance: exact", tolerance)
    )
    plugins = opspec.write("mine.py", SCALE_PY), opspec.write("base.c", SCALE_C)
    outcome = opspec.run_spec(spec, "--plugin", plugins[0], "--plugin", plugins[1])
    assert outcome.code == 2
    assert "y needs a tolerance" in outcome.stderr


def test_a_misspelt_custom_kernel_is_caught(opspec):
    outcome = run(opspec, SCALE, SCALE_C.replace("(scale", "(sacle"), SCALE_PY, "mine.c")
    assert outcome.code == 2
    assert 'did you mean "scale"?' in outcome.stderr


def test_a_rerun_may_carry_plugins_for_other_specs(opspec):
    spec = opspec.write("relu.yaml", "{op: relu, inputs: {x: {shape: [3]}}}")
    flags = ("--plugin", opspec.write("mine.c", SCALE_C))
    assert opspec("run", spec, *flags).code == 2
    assert opspec("run", f"{spec}::relu@cpu", *flags).code == 0


@pytest.mark.parametrize(
    ("terms", "mine", "theirs", "verdict"),
    [
        ([65504, 16], "np.inf", "65504", PASS),
        ([65504, 16], "65504", "np.inf", PASS),
        ([-65504, -16], "-np.inf", "-65504", PASS),
        ([65504, 16], "-np.inf", "65504", MISMATCH),
        ([65504, 16], "np.nan", "65504", MISMATCH),
        ([65504, 16], "60000", "np.inf", MISMATCH),
        ([65504, 8], "np.inf", "65504", MISMATCH),
        ([65504, 64], "65504", "np.inf", MISMATCH),
    ],
)
def test_a_sum_at_the_edge_of_the_range_may_overflow_on_one_side(
    opspec, terms, mine, theirs, verdict
):
    """The last term is a fraction, so that the sum is inexact. 65520 is the first to overflow."""
    values = ", ".join(f"{{values: [{term}, 1]}}" for term in [*terms, 2**-14])
    spec = (
        f"{{op: sum, implementations: [], baseline: base, dtype: f16, inputs: {{x: [{values}]}}}}"
    )
    base = """
        #include <opspec/kernel.h>
        #include <string.h>
        OPSPEC_KERNEL(sum, .dtypes = OPSPEC_F16) {
            memcpy(call->out[0]->data, (uint16_t[]){%d, 0x4200}, 4);
            return OPSPEC_OK;
        }
    """
    bits = {"65504": 0x7BFF, "-65504": 0xFBFF, "np.inf": 0x7C00}[theirs]
    source = f"import numpy as np\ndef sum(x): return np.float16([{mine}, 3])"
    plugins = opspec.write("mine.py", source), opspec.write("base.c", base % bits)
    outcome = opspec.run_spec(spec, "--plugin", plugins[0], "--plugin", plugins[1])
    assert outcome.verdicts == [verdict]
