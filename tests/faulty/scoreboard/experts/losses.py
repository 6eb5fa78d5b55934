"""Cross-entropy, forward and backward."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, wrong

OWN = {"target": None}

case("cross_entropy", logits=[24, 1003], target=[24], plain=OWN)
case("cross_entropy", logits=[9, 300], target=[9], attrs={"reduction": "none"}, plain=OWN)
case(
    "cross_entropy",
    logits=[11, 70],
    target=[11],
    attrs={"label_smoothing": 0.1, "ignore_index": 3, "reduction": "sum"},
    plain=OWN,
)


def log_sum_exp(x):
    peak = x.max(1)
    return peak + np.log(np.exp(x - peak[:, None]).sum(1))


def online_log_sum_exp(x, rescales=True):
    peak, total = np.full(len(x), -np.inf, F32), np.zeros(len(x), F32)
    for start in range(0, x.shape[1], 128):
        block = x[:, start : start + 128]
        new = np.maximum(peak, block.max(1))
        shift = np.where(new == -np.inf, 0, new)
        kept = total * np.exp(peak - shift) if rescales else total
        peak, total = new, kept + np.exp(block - shift[:, None]).sum(1)
    return peak + np.log(total)


def divisor(target, ignore_index, reduction, **_):
    return F32(max((target != ignore_index).sum(), 1) if reduction == "mean" else 1)


def losses(lse, logits, target, ignore_index, label_smoothing, **_):
    picked = logits[np.arange(len(logits)), np.where(target == ignore_index, 0, target)]
    smoothed = label_smoothing * logits.mean(1) if label_smoothing else 0
    each = lse - (1 - label_smoothing) * picked - smoothed
    return np.where(target == ignore_index, 0, each)


def loss(lse, given, **changes):
    given = given | changes
    each = losses(lse, **given)
    return each if given["reduction"] == "none" else each.sum() / divisor(**given)


@right("cross_entropy")
def two_passes(**given):
    """The maximum, and then the sum."""
    return loss(log_sum_exp(given["logits"]), given)


@right("cross_entropy")
def online(dtype, **given):
    """An online log-sum-exp. Each row stores its share of the loss, and those are added up."""
    each = rounded(losses(online_log_sum_exp(given["logits"]), **given) / divisor(**given), dtype)
    return each if given["reduction"] == "none" else each.sum()


@right("cross_entropy")
def by_log_softmax(dtype, **given):
    """The log-probabilities are stored, and a second kernel picks from them."""
    shifted = given["logits"] - given["logits"].max(1, keepdims=True)
    return loss(F32(0), given, logits=rounded(shifted - log_sum_exp(shifted)[:, None], dtype))


@wrong("cross_entropy")
def no_maximum(**given):
    """It takes exp of the logits as they are."""
    return loss(np.log(np.exp(given["logits"]).sum(1)), given)


@wrong("cross_entropy")
def maximum_from_zero(**given):
    """The running maximum starts from 0."""
    peak = np.maximum(given["logits"].max(1), 0)
    return loss(peak + np.log(np.exp(given["logits"] - peak[:, None]).sum(1)), given)


@wrong("cross_entropy")
def sum_not_rescaled(**given):
    """The running sum is not rescaled when the maximum rises."""
    return loss(online_log_sum_exp(given["logits"], rescales=False), given)


@wrong("cross_entropy")
def tail_dropped(**given):
    """The sum leaves out the columns past a multiple of 8."""
    return loss(log_sum_exp(given["logits"][:, : given["logits"].shape[1] // 8 * 8]), given)


@wrong("cross_entropy")
def log_of_probability(**given):
    """It takes the logarithm of a probability plus 1e-12."""
    p = np.exp(given["logits"] - log_sum_exp(given["logits"])[:, None])
    return loss(F32(0), given, logits=np.log(p + F32(1e-12)))


@wrong("cross_entropy", pattern="scaled")
def mean_counts_ignored(**given):
    """The mean is over all rows."""
    y = two_passes(**given)
    return y * divisor(**given) / len(given["target"]) if given["reduction"] == "mean" else y


@wrong("cross_entropy")
def ignores_only_negative(**given):
    """A target is ignored if it is below 0, whatever ignore_index is."""
    return two_passes(**given | {"ignore_index": -100})


@wrong("cross_entropy")
def last_column_ignored(**given):
    """Its check of the target's range is off by one."""
    is_last = given["target"] == given["logits"].shape[1] - 1
    return two_passes(
        **given | {"target": np.where(is_last, given["ignore_index"], given["target"])}
    )


@wrong("cross_entropy")
def smoothing_over_others(**given):
    """The smoothing is spread over the V - 1 other columns."""
    columns = given["logits"].shape[1]
    return two_passes(
        **given | {"label_smoothing": given["label_smoothing"] * columns / (columns - 1)}
    )


@wrong("cross_entropy", dtypes=NARROW)
def narrow_lse(dtype, **given):
    """The log-sum-exp is stored in the logits' type."""
    return loss(rounded(log_sum_exp(given["logits"]), dtype), given)


def slopes(lse, logits, target, ignore_index, label_smoothing, **_):
    """Before dy and the divisor."""
    is_target = np.arange(logits.shape[1]) == target[:, None]
    wanted = F32(1 - label_smoothing) * is_target + F32(label_smoothing / logits.shape[1])
    return np.where(target[:, None] == ignore_index, 0, np.exp(logits - lse[:, None]) - wanted)


def gradient(lse, given, **changes):
    given = given | changes
    return slopes(lse, **given) * np.reshape(given["dy"], (-1, 1)) / divisor(**given)


@right("cross_entropy_backward")
def from_lse(**given):
    """The forward pass has kept the log-sum-exp in f32."""
    return gradient(online_log_sum_exp(given["logits"]), given)


@right("cross_entropy_backward")
def stored_in_place(dtype, **given):
    """The forward pass stores the gradient over the logits, and dy scales it later."""
    stored = rounded(gradient(log_sum_exp(given["logits"]), given, dy=F32(1)), dtype)
    return stored * np.reshape(given["dy"], (-1, 1))


@right("cross_entropy_backward")
def from_log_softmax(dtype, **given):
    """It starts from stored log-probabilities."""
    stored = rounded(given["logits"] - log_sum_exp(given["logits"])[:, None], dtype)
    return gradient(np.zeros(len(stored), F32), given, logits=stored)


@wrong("cross_entropy_backward", pattern="scaled")
def dy_taken_for_one(**given):
    """It takes the loss for the last step."""
    return from_lse(**given | {"dy": F32(1)})


@wrong("cross_entropy_backward")
def first_dy_for_all(**given):
    """Without a reduction, it still reads one dy."""
    return from_lse(**given | {"dy": np.ravel(given["dy"])[0]})


@wrong("cross_entropy_backward")
def ignored_rows_keep_softmax(**given):
    """An ignored row gets its probabilities."""
    lse = log_sum_exp(given["logits"])
    each = slopes(lse, **given | {"ignore_index": -7})
    return each * np.reshape(given["dy"], (-1, 1)) / divisor(**given)


@wrong("cross_entropy_backward")
def smoothing_forgotten(**given):
    """The gradient is that without smoothing."""
    return from_lse(**given | {"label_smoothing": 0})


@wrong("cross_entropy_backward", pattern="scaled")
def divides_by_all_rows(**given):
    """The mean's divisor counts ignored rows."""
    dx = from_lse(**given)
    return dx * divisor(**given) / len(dx) if given["reduction"] == "mean" else dx


@wrong("cross_entropy_backward")
def small_gradients_dropped(**given):
    """Probabilities below 2^-12 count as 0."""
    lse = log_sum_exp(given["logits"])
    is_small = given["logits"] - lse[:, None] < np.log(2.0**-12)
    return gradient(lse, given, logits=np.where(is_small, -np.inf, given["logits"]))


@wrong("cross_entropy_backward", dtypes=NARROW)
def from_narrow_lse(dtype, **given):
    """The forward pass has kept the log-sum-exp in the logits' type."""
    return gradient(rounded(log_sum_exp(given["logits"]), dtype), given)
