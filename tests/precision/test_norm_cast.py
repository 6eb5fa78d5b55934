"""`layer_norm` and `rms_norm` may round the normalised value to the input's type, and no more."""

KERNELS = """
import torch

ARRAYS = "torch"

def _norm(x, scale, epsilon, is_centred):
    wide = x.float()
    wide = wide - is_centred * wide.mean(-1, keepdim=True)
    rstd = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + epsilon)
    return (wide * %s).type_as(x) * scale

def _gradients(x, scale, dy, *rest):
    with torch.enable_grad():
        x, scale = x.clone().requires_grad_(), scale.clone().requires_grad_()
        return torch.autograd.grad(_norm(x, scale, *rest), (x, scale), dy)

def rms_norm(x, scale, epsilon): return _norm(x, scale, epsilon, False)
def layer_norm(x, scale, epsilon): return _norm(x, scale, epsilon, True)
def rms_norm_backward(x, scale, dy, epsilon): return _gradients(x, scale, dy, epsilon, False)
def layer_norm_backward(x, scale, dy, epsilon): return _gradients(x, scale, dy, epsilon, True)
"""


def run(opspec, rstd, matrix):
    spec = f"""
        matrix: {{norm: [rms_norm, layer_norm], dtype: [f16, bf16], {matrix}}}
        op: $norm
        dtype: $dtype
        direction: $way
        inputs: {{x: {{shape: [$rows, $n]}}, scale: {{shape: [$n]}}}}
    """
    plugin = opspec.write("mine.py", KERNELS % rstd)
    return opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", "-j1")


def test_a_cast_before_the_scale_passes(opspec):
    outcome = run(opspec, "rstd", "way: [forward, backward], rows: [2, 3, 40], n: [7, 1100]")
    assert outcome.verdicts == [("pass", None)] * 48, outcome.output


def test_a_narrow_rstd_besides_fails(opspec):
    outcome = run(opspec, "rstd.type_as(x)", "way: [forward], rows: [40], n: [64]")
    assert outcome.verdicts == [("fail", "mismatch")] * 4, outcome.output
