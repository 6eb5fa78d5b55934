"""Grouped products, routers and mixtures of experts."""

from itertools import pairwise

import numpy as np
from kit import F32, NARROW, case, right, rounded, tf32, wrong

OWN = {"offsets": None, "experts": None}

case("grouped_matmul", a=[150, 72], b=[6, 72, 40], offsets=[7], plain=OWN)
case("grouped_matmul", a=[21, 300], b=[3, 300, 17], offsets=[4], plain=OWN)


def groups(offsets):
    return [slice(*ends) for ends in pairwise(offsets)]


@right("grouped_matmul")
def group_by_group(a, b, offsets):
    """One product for each group."""
    return np.concatenate([a[rows] @ b[e] for e, rows in enumerate(groups(offsets))])


@right("grouped_matmul")
def split_k(a, b, offsets):
    """Each row looks up its group, and adds up blocks of 32 along K."""
    own = b[np.searchsorted(offsets, np.arange(len(a)), "right") - 1]
    return sum(a[:, None, k : k + 32] @ own[:, k : k + 32] for k in range(0, a.shape[1], 32))[:, 0]


@wrong("grouped_matmul")
def empty_group_not_counted(a, b, offsets):
    """After an empty group, it takes the matrix before the right one."""
    used = [rows for rows in groups(offsets) if rows.stop > rows.start]
    return np.concatenate([a[rows] @ b[e] for e, rows in enumerate(used)])


@wrong("grouped_matmul")
def stops_at_empty_group(a, b, offsets):
    """An empty group is taken for the end of the list."""
    y = np.zeros((len(a), b.shape[2]), F32)
    for e, rows in enumerate(groups(offsets)):
        if rows.stop == rows.start:
            break
        y[rows] = a[rows] @ b[e]
    return y


@wrong("grouped_matmul")
def one_group_a_tile(a, b, offsets):
    """A tile of 16 rows takes the matrix of its first row."""
    own = np.searchsorted(offsets, np.arange(len(a)) // 16 * 16, "right") - 1
    return (a[:, None] @ b[own])[:, 0]


@wrong("grouped_matmul")
def capacity(a, b, offsets):
    """It launches tiles for twice the mean size of a group."""
    y = group_by_group(a, b, offsets)
    for rows in groups(offsets):
        y[rows][2 * len(a) // len(b) :] = 0
    return y


@wrong("grouped_matmul")
def search_starts_at_second(a, b, offsets):
    """Row 0 is always given to group 0, even if that is empty."""
    y = group_by_group(a, b, offsets)
    y[0] = a[0] @ b[0]
    return y


@wrong("grouped_matmul", dtypes=NARROW, pattern="precision")
def narrow_partial_sums(a, b, offsets, dtype):
    """The running sum is stored after each block of 32."""
    y = 0
    for k in range(0, a.shape[1], 32):
        y = rounded(y + group_by_group(a[:, k : k + 32], b[:, k : k + 32], offsets), dtype)
    return y


@wrong("grouped_matmul", dtypes=("f32",), pattern="precision")
def in_tf32(a, b, offsets):
    """The operands are rounded to TF32."""
    return group_by_group(tf32(a), tf32(b), offsets)


@right("grouped_matmul_backward")
def two_products(a, b, offsets, dy):
    """Two products for each group."""
    db = np.stack([a[rows].T @ dy[rows] for rows in groups(offsets)])
    return group_by_group(dy, b.transpose(0, 2, 1), offsets), db


@wrong("grouped_matmul_backward")
def empty_group_keeps_last(a, b, offsets, dy):
    """The accumulator is cleared inside the loop over rows, which an empty group never enters."""
    da, db = two_products(a, b, offsets, dy)
    for e in np.flatnonzero(np.diff(offsets) == 0):
        db[e] = db[e - 1]
    return da, db


@wrong("grouped_matmul_backward")
def unmasked_tile(a, b, offsets, dy):
    """The last tile of a group takes in rows of the next."""
    padded = [slice(r.start, r.start + -(-(r.stop - r.start) // 8) * 8) for r in groups(offsets)]
    return two_products(a, b, offsets, dy)[0], np.stack([a[r].T @ dy[r] for r in padded])


case("moe_route", logits=[19, 60], attrs={"k": 4})
case("moe_route", logits=[9, 8], attrs={"k": 2, "normalize": True})


def softmax(x):
    exps = np.exp(x - x.max(-1, keepdims=True))
    return exps / exps.sum(-1, keepdims=True)


def best(p, k):
    return np.argsort(-p, -1, kind="stable")[:, :k]


def routed(p, experts, normalize):
    weights = np.take_along_axis(p, experts, -1)
    return weights / weights.sum(-1, keepdims=True) if normalize else weights, experts


@right("moe_route")
def by_probability(logits, k, normalize):
    """The first of equal probabilities wins."""
    return routed(softmax(logits), best(softmax(logits), k), normalize)


@right("moe_route")
def last_of_equals(logits, k, normalize):
    """It ranks the logits, and the last of equals wins. It normalises by a softmax of k."""
    experts = np.argsort(logits, -1, kind="stable")[:, ::-1][:, :k]
    if normalize:
        return softmax(np.take_along_axis(logits, experts, -1)), experts
    return routed(softmax(logits), experts, False)


@right("moe_route")
def stored_probabilities(logits, k, normalize, dtype):
    """The softmax is a kernel of its own."""
    p = rounded(softmax(logits), dtype)
    return routed(p, best(p, k), normalize)


@wrong("moe_route")
def skips_a_tied_expert(logits, k, normalize):
    """After each choice it masks all that equal it."""
    p = softmax(logits)
    left, experts = p.copy(), []
    for _ in range(k):
        experts.append(left.argmax(-1))
        left[left == left.max(-1, keepdims=True)] -= 2
        np.put_along_axis(left, experts[-1][:, None], -9, -1)
    return routed(p, np.stack(experts, -1), normalize)


@wrong("moe_route")
def names_an_expert_twice(logits, k, normalize):
    """It finds the k greatest values, and then the first place of each."""
    p = softmax(logits)
    values = np.take_along_axis(p, best(p, k), -1)
    return routed(p, (p[:, None] == values[..., None]).argmax(-1), normalize)


@wrong("moe_route")
def no_maximum(logits, k, normalize):
    """It takes exp of the logits as they are."""
    return routed(
        np.exp(logits) / np.exp(logits).sum(-1, keepdims=True), best(logits, k), normalize
    )


@wrong("moe_route")
def padded_with_zeros(logits, k, normalize):
    """The experts are padded to 64 with logits of 0."""
    p = softmax(np.pad(logits, [(0, 0), (0, 64 - logits.shape[1])]))
    return routed(p, best(logits, k), normalize)


@wrong("moe_route")
def always_normalises(logits, k):
    """It takes the softmax after the choice."""
    return by_probability(logits, k, True)


@wrong("moe_route")
def in_order_of_number(logits, k, normalize):
    """The right experts, but not the best first."""
    return routed(softmax(logits), np.sort(best(softmax(logits), k)), normalize)


@wrong("moe_route", dtypes=("f32",))
def key_of_16_bits(logits, k, normalize):
    """It packs the upper half of each probability with its index."""
    p = softmax(logits)
    return routed(p, best((p.view(np.uint32) >> 16).astype(np.int64), k), normalize)


def moe_case(tokens, width, hidden, experts, k, **keys):
    case(
        "moe",
        x=[tokens, width],
        w_gate=[experts, width, hidden],
        w_up=[experts, width, hidden],
        w_down=[experts, hidden, width],
        weights={"shape": [tokens, k], **keys},
        experts=[tokens, k],
        plain=OWN,
    )


moe_case(37, 48, 72, 8, 2)
moe_case(5, 40, 33, 12, 6, dtype="f32")


def swish(x):
    return x / (1 + np.exp(-x))


def shares(x, w_gate, w_up, w_down, experts, activation=swish, store=lambda x: x, **_):
    """[T, k, D], before the weights."""
    rows = x[:, None, None]
    gate, up = store(rows @ w_gate[experts]), store(rows @ w_up[experts])
    return store(store(store(activation(gate)) * up) @ w_down[experts])[:, :, 0]


def mixed(inputs, **changes):
    inputs = inputs | changes
    return (shares(**inputs) * inputs["weights"][..., None]).sum(1)


@right("moe")
def fused(**inputs):
    """Everything stays in f32."""
    return mixed(inputs)


@right("moe")
def eager(dtype, **inputs):
    """As model code does it: expert by expert, with every step and the running sum stored."""
    each = shares(**inputs, store=lambda x: rounded(x, dtype))
    each = rounded(each * rounded(inputs["weights"], dtype)[..., None], dtype)
    y = np.zeros_like(inputs["x"])
    for e in range(len(inputs["w_gate"])):
        tokens, slots = np.nonzero(inputs["experts"] == e)
        y[tokens] = rounded(y[tokens] + each[tokens, slots], dtype)
    return y


@right("moe")
def sorted_into_groups(x, w_gate, w_up, w_down, weights, experts, dtype):
    """Two grouped products, with the weights applied between them."""
    order = np.argsort(experts.ravel(), kind="stable")
    offsets = np.searchsorted(experts.ravel()[order], np.arange(len(w_gate) + 1))
    both = group_by_group(x[order // experts.shape[1]], np.concatenate([w_gate, w_up], 2), offsets)
    gate, up = np.split(rounded(both, dtype), 2, 1)
    hidden = rounded(swish(gate) * up * weights.ravel()[order, None], dtype)
    down = rounded(group_by_group(hidden, w_down, offsets), dtype)
    return down[np.argsort(order)].reshape(*experts.shape, -1).sum(1)


@wrong("moe")
def gate_and_up_swapped(**inputs):
    """The halves of a joined matrix are taken in the other order."""
    return mixed(inputs, w_gate=inputs["w_up"], w_up=inputs["w_gate"])


@wrong("moe")
def gelu_for_swish(**inputs):
    """It has the sigmoid form of gelu."""
    return mixed(inputs, activation=lambda x: swish(1.702 * x) / 1.702)


@wrong("moe")
def overflowing_swish(**inputs):
    """The sigmoid is exp(x) / (1 + exp(x))."""
    return mixed(inputs, activation=lambda x: x * (np.exp(x) / (1 + np.exp(x))))


@wrong("moe")
def clamped_gate(**inputs):
    """It clamps the gate at 7, as another model does."""
    return mixed(inputs, activation=lambda x: swish(np.minimum(x, 7)))


@wrong("moe", pattern="scaled_by_row")
def normalises_again(**inputs):
    """It divides the weights by their sum."""
    return mixed(inputs, weights=inputs["weights"] / inputs["weights"].sum(1, keepdims=True))


@wrong("moe")
def weights_not_sorted(**inputs):
    """A token's experts are sorted, and its weights are not."""
    return mixed(inputs, experts=np.sort(inputs["experts"]))


@wrong("moe")
def drops_past_capacity(**inputs):
    """An expert takes no more than twice its even share of the choices."""
    experts = inputs["experts"].ravel()
    earlier = np.tril(experts[:, None] == experts, -1).sum(1).reshape(inputs["experts"].shape)
    return mixed(
        inputs, weights=inputs["weights"] * (earlier < 2 * len(experts) / len(inputs["w_up"]))
    )


@wrong("moe")
def idle_expert_not_counted(**inputs):
    """The groups are numbered without the experts that have no token."""
    dense = np.unique(inputs["experts"], return_inverse=True)[1]
    return mixed(inputs, experts=dense.reshape(inputs["experts"].shape))


@wrong("moe")
def hidden_tail_dropped(**inputs):
    """It leaves out the hidden units past a multiple of 16."""
    kept = np.arange(inputs["w_up"].shape[2]) < inputs["w_up"].shape[2] // 16 * 16
    return mixed(inputs, w_up=inputs["w_up"] * kept)


@wrong("moe", dtypes=("f32",), pattern="precision")
def steps_in_tf32(**inputs):
    """Each step is rounded to TF32."""
    return mixed(inputs, store=tf32)
