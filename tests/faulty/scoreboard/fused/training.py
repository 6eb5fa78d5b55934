"""Losses, and an optimiser's step."""

# ruff: noqa: F811
import math

import torch
import torch.nn.functional as F
from fused_kit import NARROW, operator
from fused_parts import (
    add_eager,
    in_f32,
    narrow_sum,
    online_softmax,
    padded,
    rounded,
    row_max,
    row_sum,
    split_sum,
)


def loss_case(rows, classes):
    target = {"shape": [rows], "dtype": "i64", "fill": {"integers": [0, classes - 1]}}
    return {"logits": [rows, classes], "target": target}


token_loss = operator(
    "token_loss",
    formula={
        "log_p": "log_softmax(logits)",
        # `gather` takes whole slices, so each row's target is found in the flattened rows.
        "starts": "cum_sum(target * 0 + logits.shape[1], axis=0, exclusive=true)",
        "loss": "-gather(reshape(log_p, shape=[-1]), starts + target)",
    },
    cases=[loss_case(33, 101), loss_case(6, 4099)],
    gradients=["logits"],
)


def picked(x, target):
    return x.gather(1, target[:, None])[:, 0]


@token_loss.reference
def _(logits, target):
    return -picked(torch.log_softmax(logits, -1), target)


add_eager(token_loss)


@token_loss.right
@in_f32
def fused(logits, target):
    """Computes in f32, and rounds once."""
    return F.cross_entropy(logits, target, reduction="none")


@token_loss.right
@in_f32
def online(logits, target):
    """Finds the maximum and the sum in one pass, and reads only the target's logit again."""
    top, total = online_softmax(logits, 64)
    return (top[:, 0] - picked(logits, target)) + total[:, 0].log()


@token_loss.wrong
@in_f32
def padded_with_zeros(logits, target):
    """Lanes past the last class load 0 in place of -inf."""
    return F.cross_entropy(padded(logits, 4), target, reduction="none")


@token_loss.wrong
@in_f32
def clamped_probability(logits, target):
    """Takes the logarithm of the probability, which it keeps above 1e-12."""
    return -picked(logits.softmax(-1), target).clamp(min=1e-12).log()


@token_loss.wrong
@in_f32
def stale_sum(logits, target):
    """Does not rescale the sum when a later tile of 1024 raises the maximum."""
    top, total = torch.tensor(-torch.inf), 0
    for part in logits.split(1024, -1):
        top = torch.maximum(top, row_max(part))
        total = total + row_sum((part - top).exp())
    return (top[:, 0] - picked(logits, target)) + total[:, 0].log()


def one_hot(logits, target):
    return torch.zeros_like(logits).scatter(1, target[:, None], 1)


@token_loss.right(backward=True)
@in_f32
def fused(logits, target, dloss):
    """Recomputes in f32, and rounds once."""
    return (logits.softmax(-1) - one_hot(logits, target)) * dloss[:, None]


@token_loss.right(backward=True)
@in_f32
def online(logits, target, dloss):
    """Scales the exponentials by dloss / sum, then takes dloss off the target's."""
    top, total = online_softmax(logits, 64)
    dlogits = (logits - top).exp() * (dloss[:, None] / total)
    return dlogits.scatter_add(1, target[:, None], -dloss[:, None])


@token_loss.wrong(backward=True)
@in_f32
def first_dloss(logits, target, dloss):
    """Reads one dloss for all rows, as is enough when the losses are averaged."""
    return (logits.softmax(-1) - one_hot(logits, target)) * dloss[0]


@token_loss.wrong(backward=True, dtypes=NARROW)
@in_f32
def narrow_lse(logits, target, dloss, dtype):
    """Saves each row's logsumexp in the case's type."""
    lse = rounded(logits.logsumexp(-1, keepdim=True), dtype)
    return ((logits - lse).exp() - one_hot(logits, target)) * dloss[:, None]


@token_loss.wrong(backward=True)
@in_f32
def drops_small_probabilities(logits, target, dloss):
    """Skips the classes whose probability is below 2^-12."""
    p = logits.softmax(-1)
    return (torch.where(p < 2**-12, 0, p) - one_hot(logits, target)) * dloss[:, None]


distillation = operator(
    "distillation",
    formula={
        "log_p": "log_softmax(teacher / temperature)",
        "log_q": "log_softmax(student / temperature)",
        "divergence": "reduce_sum(exp(log_p) * (log_p - log_q), axes=[-1])",
        "loss": "divergence * temperature ** 2",
    },
    attrs={"temperature": 2.0},
    cases=[
        {"student": [21, 103], "teacher": [21, 103]},
        {"student": [8, 2000], "teacher": [8, 2000]},
    ],
)


def log_probabilities(student, teacher, temperature):
    return (teacher / temperature).log_softmax(-1), (student / temperature).log_softmax(-1)


def divergence_terms(log_p, log_q):
    return log_p.exp() * (log_p - log_q)


@distillation.reference
def _(student, teacher, temperature):
    terms = divergence_terms(*log_probabilities(student, teacher, temperature))
    return terms.sum(-1, keepdim=True) * temperature**2


add_eager(distillation)


@distillation.right
@in_f32
def fused(student, teacher, temperature):
    """Computes in f32, and rounds once."""
    terms = divergence_terms(*log_probabilities(student, teacher, temperature))
    return row_sum(terms) * temperature**2


@distillation.right
@in_f32
def online(student, teacher, temperature):
    """Finds both normalisers in one pass, and sums the terms by tiles in a second."""

    def log_softmax(logits):
        top, total = online_softmax(logits, 128)
        return (logits - top) - total.log()

    terms = divergence_terms(*(log_softmax(x * (1 / temperature)) for x in (teacher, student)))
    return split_sum(terms, tile=128) * temperature**2


@distillation.wrong
@in_f32
def reversed_divergence(student, teacher, temperature):
    """Gives KL(student, teacher)."""
    terms = divergence_terms(*log_probabilities(teacher, student, temperature))
    return row_sum(terms) * temperature**2


@distillation.wrong
@in_f32
def log_of_softmax(student, teacher, temperature):
    """Takes logarithms of probabilities, which may have underflowed to 0."""
    p, q = (teacher / temperature).softmax(-1), (student / temperature).softmax(-1)
    return row_sum(p * (p.log() - q.log())) * temperature**2


@distillation.wrong
@in_f32
def epsilon_in_logs(student, teacher, temperature):
    """Adds 1e-10 to each probability under its logarithm."""
    p, q = (teacher / temperature).softmax(-1), (student / temperature).softmax(-1)
    return row_sum(p * ((p + 1e-10).log() - (q + 1e-10).log())) * temperature**2


@distillation.wrong(dtypes=NARROW)
@in_f32
def narrow_accumulator(student, teacher, temperature, dtype):
    """Sums the terms in the case's type."""
    terms = divergence_terms(*log_probabilities(student, teacher, temperature))
    return narrow_sum(terms, dtype) * temperature**2


def uniform(size, low, high):
    return {"shape": [size], "fill": {"uniform": [low, high]}}


adamw = operator(
    "adamw",
    formula={
        "new_m": "beta1 * m + (1 - beta1) * grad",
        "new_v": "beta2 * v + (1 - beta2) * grad * grad",
        "root": "sqrt(new_v / (1 - beta2 ** step)) + epsilon",
        "update": "new_m / (1 - beta1 ** step) / root",
        "new_param": "param * (1 - rate * decay) - rate * update",
    },
    outputs=["new_param", "new_m", "new_v"],
    attrs={"rate": 0.01, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-6, "decay": 0.1, "step": 7},
    cases=[
        {"param": [2051], "grad": [2051], "m": [2051], "v": uniform(2051, 0.01, 2)},
        {
            "param": [8192],
            "grad": uniform(8192, -0.02, 0.02),
            "m": uniform(8192, -0.01, 0.01),
            "v": uniform(8192, 0.0001, 0.0004),
        },
    ],
)


def averages(grad, m, v, beta1, beta2):
    return beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad * grad


def adam_update(m, v, beta1, beta2, epsilon, step):
    return m / (1 - beta1**step) / (torch.sqrt(v / (1 - beta2**step)) + epsilon)


@adamw.reference
def _(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    m, v = averages(grad, m, v, beta1, beta2)
    return param * (1 - rate * decay) - rate * adam_update(m, v, beta1, beta2, epsilon, step), m, v


add_eager(adamw)


@adamw.right
@in_f32
def fused(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Computes in f32, and rounds once."""
    m, v = averages(grad, m, v, beta1, beta2)
    return param * (1 - rate * decay) - rate * adam_update(m, v, beta1, beta2, epsilon, step), m, v


@adamw.right
@in_f32
def step_size(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Interpolates the averages, and folds the corrections into two constants."""
    m, v = m + (1 - beta1) * (grad - m), v * beta2 + grad * (grad * (1 - beta2))
    root = v.sqrt() * (1 / math.sqrt(1 - beta2**step)) + epsilon
    return param - rate * decay * param - rate / (1 - beta1**step) * (m / root), m, v


@adamw.wrong(dtypes=("f32",))
@in_f32
def epsilon_under_root(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Adds epsilon to the corrected v."""
    m, v = averages(grad, m, v, beta1, beta2)
    update = m / (1 - beta1**step) / torch.sqrt(v / (1 - beta2**step) + epsilon)
    return param * (1 - rate * decay) - rate * update, m, v


@adamw.wrong(dtypes=("f32",))
@in_f32
def epsilon_before_correction(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Moves v's correction into the step size, and leaves epsilon as it was."""
    m, v = averages(grad, m, v, beta1, beta2)
    size = rate * math.sqrt(1 - beta2**step) / (1 - beta1**step)
    return param * (1 - rate * decay) - size * m / (v.sqrt() + epsilon), m, v


@adamw.wrong(dtypes=("f32", "f16"))
@in_f32
def step_off_by_one(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Counts the step up again before the corrections."""
    m, v = averages(grad, m, v, beta1, beta2)
    update = adam_update(m, v, beta1, beta2, epsilon, step + 1)
    return param * (1 - rate * decay) - rate * update, m, v


@adamw.wrong(dtypes=("f32",))
@in_f32
def decays_after_update(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Decays the updated parameter."""
    m, v = averages(grad, m, v, beta1, beta2)
    update = adam_update(m, v, beta1, beta2, epsilon, step)
    return (param - rate * update) * (1 - rate * decay), m, v


@adamw.wrong
@in_f32
def coupled_decay(param, grad, m, v, rate, beta1, beta2, epsilon, decay, step):
    """Adds the decay to the gradient, as Adam does."""
    m, v = averages(grad + decay * param, m, v, beta1, beta2)
    return param - rate * adam_update(m, v, beta1, beta2, epsilon, step), m, v
