"""The allowances that runs with rounding errors give a PyTorch baseline."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from measuring import Baseline, Untrackable, wide

F32, F16, BF16 = torch.float32, torch.float16, torch.bfloat16


def normal(*shape, dtype=F32, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def scan(x, w):
    out, state = torch.empty_like(x), torch.zeros(x.shape[1], dtype=x.dtype)
    for i in range(len(x)):
        out[i] = state = state * w.sigmoid() + x[i]
    out[:, ::2] *= 2
    out[torch.tensor([1, 3])] = w
    return out


def module(x, w):
    norm = nn.LayerNorm(x.shape[-1], dtype=x.dtype)
    return torch.func.functional_call(norm, {"weight": w}, x)


def rotated(x, w):
    angles = torch.outer(torch.arange(8.0), 100 ** (-torch.arange(16) / 16)).double()
    pairs = torch.view_as_complex(x.double().reshape(8, 16, 2))
    turned = pairs * torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(turned).flatten(1).to(x.dtype) * w


def convolved(x, w):
    y = F.conv2d(x.view(1, 4, 8, 8), w.view(2, 4, 2, 2), w[:2])
    return F.max_pool2d(F.group_norm(y, 1, w[2:4], w[4:6]).relu(), 2)


def attended(x, w):
    q, v = x.view(1, 2, 8, 16), (x * w).view(1, 2, 8, 16)
    return F.scaled_dot_product_attention(q, q.flip(2), v, is_causal=True)


def channels_last(x, w):
    y = F.group_norm(x.view(2, 4, 4, 8).contiguous(memory_format=torch.channels_last), 2)
    return y.permute(0, 2, 3, 1).view(-1, 4) * w[:4]


FUNCTIONS = {
    "scan": scan,
    "module": module,
    "attended": attended,
    "convolved": convolved,
    "linear": lambda x, w: F.gelu(F.linear(x, x * w, w[:8])),
    "softmax": lambda x, w: F.softmax(x * w, -1),
    "loss": lambda x, w: F.cross_entropy(x + w, torch.arange(8)),
    "batch": lambda x, w: F.batch_norm(x, None, None, w, w, training=True),
    "spread": lambda x, w: x.std(0) * w + x.logsumexp(0),
    "scatter": lambda x, w: w.repeat(3, 1).index_add(0, torch.arange(8) % 3, x),
    "running": lambda x, w: (x * w).cumsum(1) + x.logcumsumexp(0),
    "channels_last": channels_last,
    "resized": lambda x, w: F.interpolate((x * w).view(1, 4, 8, 8), (11, 5), mode="bilinear"),
    "cubic": lambda x, w: F.interpolate((x * w).view(1, 4, 8, 8), (5, 11), mode="bicubic"),
    "sampled": lambda x, w: F.grid_sample(
        x.view(1, 4, 8, 8), w.view(1, 4, 4, 2) / 2, align_corners=False
    ),
}


@pytest.mark.parametrize("is_backward", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_eager_f32_passes_within_a_narrow_allowance(name, is_backward):
    function, x, w = FUNCTIONS[name], normal(8, 32), normal(32, seed=1)
    dy = normal(*function(x, w).shape, seed=2) if is_backward else None
    baseline = Baseline(function, x, w, dy=dy)
    assert baseline.accepts(baseline.eager())
    assert baseline.width() < 1e-4
    in_f64 = Baseline(function, x.double(), w.double(), dy=dy if dy is None else dy.double())
    for exact, expected in zip(baseline.run(0), in_f64.eager(), strict=True):
        assert exact == pytest.approx(wide(expected), rel=1e-11, abs=1e-13)


@pytest.mark.parametrize("function", [scan, attended, rotated, FUNCTIONS["linear"]])
@pytest.mark.parametrize("dtype", [F16, BF16])
def test_eager_and_fused_narrow_kernels_pass(function, dtype):
    x, w = normal(8, 32, dtype=dtype), normal(32, dtype=dtype, seed=1)
    baseline = Baseline(function, x, w)
    assert baseline.accepts(baseline.eager())
    assert baseline.accepts(function(x.float(), w.float()).to(dtype))
    assert baseline.dtypes == [dtype]
    assert baseline.width() < 8 * torch.finfo(dtype).eps


@pytest.mark.parametrize("scale", [0.01, 1, 30])
def test_logsumexp_may_keep_its_steps_narrow_as_pytorch_does(scale):
    x = normal(200, 9, dtype=BF16) * scale
    baseline = Baseline(lambda x: x.logsumexp(1), x)
    assert baseline.accepts(baseline.eager())
    assert not baseline.accepts(x[:, 1:].float().logsumexp(1).to(BF16))


def test_logsumexp_does_not_round_its_operand_again():
    x = normal(200, 1, dtype=BF16)
    plain, inside = (
        Baseline(function, x).allowances()[1][0].mean()
        for function in (lambda x: x.exp() + 0, lambda x: x.exp().logsumexp(1))
    )
    assert inside < 1.1 * plain


@pytest.mark.parametrize("loss", [F.mse_loss, F.huber_loss, F.binary_cross_entropy_with_logits])
def test_a_loss_may_keep_its_steps_narrow_as_pytorch_does(loss):
    x, target = normal(2, 300, dtype=BF16)
    baseline = Baseline(lambda x, target: loss(x, target, reduction="none"), x, target)
    assert baseline.accepts(baseline.eager())
    assert not baseline.accepts(baseline.eager()[0] * 1.05)


def test_a_norm_may_have_narrow_statistics_only_if_it_says_so():
    x = normal(64, 32, dtype=BF16) + 4
    mean, rstd = x.mean(0).float(), (x.float().var(0, correction=0) + 1e-5).rsqrt().to(BF16)
    narrow = ((x - mean) * rstd).to(BF16)

    def norm(x):
        return F.batch_norm(x, None, None, training=True)

    assert not Baseline(norm, x).accepts(narrow)
    assert Baseline(norm, x, intermediates="bf16").accepts(narrow)


def test_a_norm_may_fold_its_mean_into_its_bias_where_rounding_makes_a_row_constant():
    x, w = normal(8, 32, dtype=BF16), normal(32, dtype=BF16, seed=1)
    baseline = Baseline(lambda x, w: F.group_norm(x + 3e6, 1, w), x, w)
    level, factor = (x + 3e6).double(), (w.float() * 1e-5**-0.5).double()
    assert baseline.accepts((level * factor - (level * factor).float()).to(BF16))


def test_a_cross_entropy_may_store_its_gradient_before_it_knows_dy():
    x, labels, dy = normal(64, 32, dtype=F16), torch.arange(64) % 32, normal(64, dtype=F16, seed=1)
    baseline = Baseline(lambda x: F.cross_entropy(x, labels, reduction="none"), x, dy=dy)
    stored = (x.float().softmax(1) - F.one_hot(labels)).to(F16)
    assert baseline.accepts(stored * dy[:, None])
    assert not baseline.accepts(stored * dy[:, None] * 1.01)


def test_casts_only_mark_where_a_kernel_may_round():
    x = normal(500, dtype=BF16)
    stepwise, fused = x.exp() * x, (x.float().exp() * x).to(BF16)
    narrow = Baseline(lambda x: x.float().exp().to(x.dtype) * x, x)
    assert narrow.run(0)[0] == pytest.approx(wide(x.double().exp() * x), rel=1e-14)
    assert narrow.accepts(stepwise) and narrow.accepts(fused)
    for strict in (
        Baseline(lambda x: (x.float().exp() * x).to(x.dtype), x),
        Baseline(lambda x: x.exp() * x, x, intermediates="f32"),
    ):
        assert strict.accepts(fused) and not strict.accepts(stepwise)


def test_of_two_equal_products_only_one_may_be_rounded():
    x, w = normal(2, 500, dtype=BF16)
    baseline = Baseline(lambda x, w: x * w - w * x, x, w)
    assert baseline.accepts(((x * w).float() - w.float() * x).to(BF16))


@pytest.mark.parametrize("norm", [F.layer_norm, F.rms_norm])
def test_a_norm_may_round_before_its_weight(norm):
    x, w = normal(8, 32, dtype=BF16), normal(32, dtype=BF16, seed=1)
    baseline = Baseline(lambda x, w: norm(x, [32], w, eps=1e-5), x, w)
    assert baseline.accepts(norm(x.float(), [32], eps=1e-5).to(BF16) * w)
    assert not baseline.accepts((norm(x.float(), [32], w.float(), eps=1e-5) * 1.02).to(BF16))
    gradients = Baseline(baseline.function, x.float(), w.float(), dy=normal(8, 32, seed=2))
    assert gradients.accepts(gradients.eager()) and gradients.width() < 1e-5


def test_declared_intermediates_narrow_the_steps_but_not_the_inputs():
    x = normal(500)
    baseline = Baseline(lambda x: x.exp() * 3, x, intermediates="bf16")
    assert baseline.accepts(x.exp().to(BF16).float() * 3)
    assert not baseline.accepts((x * 8).to(BF16).float().exp() ** 0.125 * 3.1)
    assert Baseline(lambda x: x.flip(0), x, intermediates="bf16").width() < 1e-30


def test_widening_to_f64_demands_f64_only_of_a_case_in_f64():
    x = normal(500)
    assert Baseline(lambda x: x.double().exp().float(), x).accepts(x.exp())
    assert not Baseline(torch.exp, x.double()).accepts(x.exp().double())


def test_the_last_rounding_and_moves_add_nothing():
    x = normal(8, 32, dtype=BF16)
    assert Baseline(lambda x: torch.cat([x.exp().T, x.T]).relu(), x).width() < 1e-5


def test_runs_differ_from_each_other_and_not_from_themselves():
    counted = nn.BatchNorm1d(32)

    def function(x):
        return counted(x) + counted.running_mean + torch.rand(32)

    first, second = (Baseline(function, normal(8, 32)) for _ in range(2))
    assert (first.run(3)[0] == second.run(3)[0]).all()
    assert (first.run(3)[0] != first.run(2)[0]).any()
    assert first.width() < 1e-5


def test_a_module_may_draw_its_weights_in_the_function():
    def function(x):
        torch.manual_seed(3)
        return nn.Sequential(nn.Linear(32, 4), nn.BatchNorm1d(4))(x)

    baseline = Baseline(function, normal(8, 32))
    assert baseline.accepts(baseline.eager()) and baseline.width() < 1e-4


def test_whole_numbers_stay_exact():
    def function(x):
        label = torch.full_like(x.bfloat16(), 1001, dtype=torch.int64)
        codes = (x.round() + 3).to(torch.int8)
        return codes, (x > 0).float().sum().long(), (torch.arange(9) / 3).floor(), label

    assert Baseline(function, normal(500)).width() < 1e-30


def test_near_a_tie_both_choices_pass():
    x, w = torch.tensor([1.5, 2.5, 2.6]) * 0.1, torch.tensor(0.1)
    baseline = Baseline(lambda x, w: (x / w).round().int(), x, w)
    assert baseline.accepts(torch.tensor([1, 2, 3])) and baseline.accepts(torch.tensor([2, 3, 3]))
    assert not baseline.accepts(torch.tensor([2, 2, 2]))


@pytest.mark.parametrize("chosen", [0, 255])
def test_the_first_or_last_of_many_computed_ties_may_be_chosen(chosen):
    def function(x):
        return torch.zeros_like(x).scatter(1, x.softmax(1).topk(1).indices, 1.0)

    x = torch.zeros(4, 256)
    assert Baseline(function, x).accepts(F.one_hot(torch.full((4,), chosen), 256).float())


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (torch.relu, [0, 1, 1], [1, 1, 1]),
        (lambda x: x.clamp(max=0), [1, 0, 0], [1, 1, 1]),
        (lambda x: x.clamp(max=0).amax(0, keepdim=True), [0, 1, 0], [1, 0, 0]),
    ],
)
def test_any_subgradient_passes(function, right, wrong):
    x = torch.tensor([-1.0, 0, 2])
    baseline = Baseline(function, x, dy=torch.ones_like(function(x)))
    assert baseline.accepts(torch.tensor(right).float())
    assert not baseline.accepts(torch.tensor(wrong).float())


def test_a_sum_of_equal_terms_may_lean():
    x = torch.full((4096,), 0.1)
    in_order = torch.tensor(x.numpy().cumsum()[-1])
    assert Baseline(torch.sum, x, is_random=False).accepts(in_order)


def test_a_running_mean_rounds_even_if_the_total_is_whole():
    x = (normal(189) * 16).round() / 16 - 128
    x[0] -= x.sum().frac()
    mean = torch.tensor(0.0)
    for count, value in enumerate(x, 1):
        mean += (value - mean) / count
    assert Baseline(torch.mean, x, is_random=False).accepts(mean)
    assert Baseline(torch.mean, x, is_random=False).accepts(x.mean() * (1 + 2**-20))


def test_anything_passes_where_a_step_may_overflow():
    x = torch.tensor([300.0, 3], dtype=F16)
    baseline = Baseline(lambda x: x * x / x, x)
    assert baseline.accepts(torch.tensor([math.inf, 3], dtype=F16))
    assert not baseline.accepts(torch.tensor([300, math.inf], dtype=F16))


def test_a_few_numbers_may_pass_through_python():
    def function(x):
        return x / math.sqrt(x.square().sum().item())

    baseline = Baseline(function, normal(500))
    assert baseline.accepts(baseline.eager()) and baseline.width() < 1e-5


def test_out_and_inference_mode():
    @torch.inference_mode()
    def function(x):
        out = torch.empty(0, dtype=x.dtype)
        torch.mul(F.softmax(x, -1), 3, out=out)
        return out.t_()

    baseline = Baseline(function, normal(8, 32))
    assert baseline.accepts(baseline.eager()) and 0 < baseline.width() < 1e-5


def written_from_outside(x):
    y = torch.zeros_like(x)
    torch._C.TensorBase.numpy(y)[:] = 1
    return y + x


def swallowing(x):
    try:
        return x.lgamma()
    except Exception:
        return x


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (torch.linalg.inv, "linalg_inv"),
        (swallowing, "lgamma"),
        (lambda x: torch.from_numpy(x.numpy()), "Tensor.numpy"),
        (lambda x: torch.tensor(x.tolist()), "Python numbers"),
        (lambda x: F.dropout(x), "draws at random"),
        (lambda x: ThreadPoolExecutor(1).submit(x.exp).result(), "starts a thread"),
        (written_from_outside, "outside PyTorch"),
    ],
)
def test_what_cannot_be_followed_is_refused(function, words):
    with pytest.raises(Untrackable, match=f"{words}.*write a tolerance"):
        Baseline(function, normal(9, 9)).allowances(1)
