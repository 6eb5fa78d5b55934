"""What scaled_matmul lets a kernel round: by default, and under `operands: i8`."""

import re

from harness import ROOT

SPEC = """
op: scaled_matmul
matrix: {{k: [32, 1024], size: [16, 32, 1024], kernel: [{kernel}]}}
where: size <= k
options: {{size: $size, kernel: $kernel}}
precision: {precision}
dtype: {dtype}
inputs:
  a: {{shape: [7, $k]}}
  b: {{shape: [$k, 19], dtype: i4}}
  b_scale: {{shape: [$(k / 32), 19], dtype: f16}}
attrs: {{b_block: [32, 1]}}
"""

KERNELS = """
import numpy as np

OPTIONS = ("size", "kernel")

def scaled_matmul(a, b, b_scale, b_block, options):
    kernel, blocks = options["kernel"], a.astype("f4").reshape(len(a), -1, options["size"])
    scales = b_scale.astype("f4").repeat(32, 0)
    weights = b.astype("f4") * scales
    if kernel == "narrow_weights":
        return (a.astype("f4") @ weights.astype(a.dtype).astype("f4")).astype(a.dtype)
    peak = abs(blocks).max(None if kernel == "one_scale" else -1, keepdims=True)
    step = peak / (63 if kernel == "seven_bits" else 127)
    steps = blocks / (step if kernel == "no_guard" else np.where(step > 0, step, 1))
    codes = np.trunc(steps) if kernel == "truncates" else np.rint(steps)
    kept = (codes * step.astype("f2")).reshape(a.shape)
    kept[:, -1] *= kernel != "loses_a_term"
    y = kept @ weights
    if kernel == "sums_of_the_originals":  # for the 8 that each stored weight has gained
        sums = a.astype("f4").reshape(len(a), -1, 32).sum(-1).astype("f2").astype("f4")
        y = kept @ (weights + 8 * scales) - 8 * sums @ b_scale.astype("f4")
    return y.astype(a.dtype)
"""


def verdicts(opspec, kernel, precision, dtype="f32"):
    """The statuses that each kernel got."""
    spec = SPEC.format(kernel=kernel, precision=precision, dtype=dtype)
    plugin = ("--plugin", opspec.write("mine.py", KERNELS), "--impl", "mine", "-j", 1)
    found = {}
    for result in opspec.run_spec(spec, *plugin).results:
        found.setdefault(result["params"]["kernel"], set()).add(result["reason"] or "pass")
    return found


def test_a_kernel_may_quantise_its_activations_only_if_that_is_declared(opspec):
    right = ("rounds", "sums_of_the_originals")
    assert verdicts(opspec, "rounds", "{}") == {"rounds": {"mismatch"}}
    for dtype in ("f32", "bf16"):
        found = verdicts(opspec, ", ".join(right), "{operands: i8}", dtype)
        assert found == {name: {"pass"} for name in right}


def test_the_declaration_hides_no_fault_of_the_quantiser(opspec):
    wrong = ("truncates", "seven_bits", "one_scale", "no_guard", "loses_a_term")
    found = verdicts(opspec, ", ".join(wrong), "{operands: i8}")
    assert found == {name: {"mismatch"} for name in wrong}


def test_wide_intermediates_forbid_narrow_weights(opspec):
    name = "narrow_weights"
    assert verdicts(opspec, name, "{}", "bf16") == {name: {"pass"}}
    assert verdicts(opspec, name, "{intermediates: f32}", "bf16") == {name: {"mismatch"}}


def test_a_formula_can_quantise_and_then_multiply(opspec):
    spec = """
    op: custom.w8a8
    matrix: {gain: [1, 1.02]}
    options: {gain: $gain}
    inputs:
      x: {shape: [9, 64]}
      w: {shape: [64, 24], dtype: i8}
      w_scale: {shape: [1, 24]}
    formula:
      codes, scale: dynamic_quantize(x, to=i8)
      y: scaled_matmul(codes, w, scale, w_scale, a_block=[1, -1], b_block=[-1, 1])
    """
    source = """
    import ml_dtypes
    import numpy as np

    OPTIONS = ("gain",)

    def w8a8(x, w, w_scale, options):
        scale = abs(x).max(1, keepdims=True) / 127
        y = np.rint(x / np.where(scale > 0, scale, 1)) @ w.astype("f4") * scale * w_scale
        return (y * options["gain"]).astype(ml_dtypes.bfloat16)
    """
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.py", source), "--impl", "mine")
    assert outcome.verdicts == [("pass", None), ("fail", "mismatch")], outcome.output


def test_the_manuals_specs_are_valid(opspec):
    specs = re.findall(
        r"^```yaml\n(.*?)^```", (ROOT / "docs/quantised.md").read_text(), re.M | re.S
    )
    outcome = opspec.run_spec("---\n".join(specs), "--impl", "reference")
    assert [status for status, _ in outcome.verdicts] == ["pass"] * 8, outcome.output
