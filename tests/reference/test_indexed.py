"""Experts, cross-entropy, the scans, einsum, and the operators that index slices."""

import numpy as np
import torch
import torch.nn.functional as F

from reference.peers import Example, agrees, by_onnx_reference, by_onnxruntime, by_torch


def briefly(make):
    return agrees(make, seeds=15)


def draw_offsets(draw, groups, total):
    return np.array(
        [0, *sorted(draw.integer(0, total) for _ in range(groups - 1)), total], np.int32
    )


@briefly
def test_grouped_matmul(draw):
    groups, rows, depth, width = draw.shape(ranks=(4, 4), sizes=(1, 9))
    dtype = draw.choice([np.float64, np.float32])
    inputs = {
        "a": draw.array([rows, depth], dtype),
        "b": draw.array([groups, depth, width], dtype),
        "offsets": draw_offsets(draw, groups, rows),
    }

    def row_by_row(a, b, offsets):
        own = torch.bucketize(torch.arange(rows), offsets, right=True) - 1
        return torch.einsum("tk,tkn->tn", a, b[own])

    yield from by_torch(draw, "grouped_matmul", row_by_row, inputs)


@briefly
def test_moe_route(draw):
    logits = draw.array(draw.shape(ranks=(2, 2), sizes=(1, 9)))
    attrs = {"k": draw.integer(1, logits.shape[1]), "normalize": draw.flag()}
    weights, experts = torch.from_numpy(logits).softmax(1).topk(attrs["k"])
    weights = F.normalize(weights, p=1) if attrs["normalize"] else weights
    outputs = {"weights": weights.numpy(), "experts": experts.numpy()}
    yield Example("moe_route", {"logits": logits}, outputs, attrs)


@briefly
def test_moe(draw):
    tokens, width, hidden, count, k = draw.shape(ranks=(5, 5))
    inputs = {
        "x": draw.array([tokens, width]),
        "w_gate": draw.array([count, width, hidden]),
        "w_up": draw.array([count, width, hidden]),
        "w_down": draw.array([count, hidden, width]),
        "weights": draw.array([tokens, k]),
        "experts": draw.rng.integers(0, count, [tokens, k]),
    }

    def by_choice(x, w_gate, w_up, w_down, weights, experts):
        gate, up = (torch.einsum("td,tkdf->tkf", x, w[experts]) for w in (w_gate, w_up))
        return torch.einsum("tk,tkf,tkfd->td", weights, F.silu(gate) * up, w_down[experts])

    yield from by_torch(draw, "moe", by_choice, inputs)


@agrees
def test_cross_entropy(draw):
    rows, columns = draw.shape(ranks=(2, 2), sizes=(2, 9), long=300)
    attrs = {
        "ignore_index": draw.choice([-100, 0]),
        "label_smoothing": draw.choice([0.0, 0.2]),
        "reduction": draw.choice(["mean", "sum", "none"]),
    }
    target = draw.rng.integers(1, columns, rows)
    target[1::3] = attrs["ignore_index"]
    logits = 3 * draw.array([rows, columns], draw.choice([np.float64, np.float32]))

    def loss(logits, target):
        return F.cross_entropy(logits, target, **attrs)

    yield from by_torch(draw, "cross_entropy", loss, {"logits": logits, "target": target}, attrs)


def delta_rule_at_once(q, k, v, g, beta, state):
    """No recurrence: what all steps write solves one triangular system. Heads come first."""
    total = g.cumsum(1)[..., None]
    decays = (total - total.mT).tril().exp().tril()
    system = (beta[..., None] * decays * (k @ k.mT)).tril(-1) + torch.eye(q.shape[1])
    news = torch.linalg.solve(system, beta[..., None] * (v - total.exp() * (k @ state)))
    last = g.sum(1)[:, None, None]
    y = total.exp() * (q @ state) + (decays * (q @ k.mT)) @ news
    return y, last.exp() * state + (k * (last - total).exp()).mT @ news


@briefly
def test_gated_delta_rule(draw):
    sequences, heads, repeats, keys, values = draw.shape(ranks=(5, 5), sizes=(1, 3))
    length, is_packed = draw.choice([1, 5, 70]), draw.flag()
    front = [1 if is_packed else sequences, length]
    attrs = {"use_qk_l2norm_in_kernel": draw.flag()} | draw.choice([{}, {"scale": 0.3}])
    inputs = {
        "q": draw.array([*front, heads, keys]),
        "k": draw.array([*front, heads, keys]) / 4,
        "v": draw.array([*front, heads * repeats, values]),
        "g": -draw.rng.random([*front, heads * repeats]) / 8,
        "beta": draw.rng.random([*front, heads * repeats]),
        "initial_state": draw.array([sequences, heads * repeats, keys, values]),
    }
    q, k, v, g, beta, states = map(torch.from_numpy, inputs.values())
    if attrs["use_qk_l2norm_in_kernel"]:
        q, k = (x / (x.square().sum(3, True) + 1e-6).sqrt() for x in (q, k))
    q, k = (x.repeat_interleave(repeats, 2) for x in (q * attrs.get("scale", keys**-0.5), k))
    ends = np.arange(sequences + 1) * length
    if is_packed:
        ends = inputs["cu_seqlens"] = draw_offsets(draw, sequences, length)
    parts = [
        x.flatten(0, 1).transpose(0, 1).split(np.diff(ends).tolist(), 1) for x in (q, k, v, g, beta)
    ]
    ys, finals = zip(*map(delta_rule_at_once, *parts, states), strict=True)
    y = torch.cat(ys, 1).transpose(0, 1).reshape(v.shape)
    outputs = {"y": y.numpy(), "final_state": torch.stack(finals).numpy()}
    yield Example("gated_delta_rule", inputs, outputs, attrs)


@briefly
def test_selective_scan(draw):
    """Against the closed form: each step's term, decayed by the sum of the later steps."""
    batch, groups, members, states = draw.shape(ranks=(4, 4), sizes=(1, 3))
    dim, length, has_softplus = groups * members, draw.choice([1, 9]), draw.flag()
    inputs = {
        "u": draw.array([batch, dim, length]),
        "delta": draw.rng.random([batch, dim, length]),
        "A": -draw.rng.random([dim, states]),
        "B": draw.array([batch, groups, states, length]),
        "C": draw.array([batch, states, length]),
        "D": draw.array([dim]),
        "z": draw.array([batch, dim, length]),
        "delta_bias": draw.rng.random([dim]),
        "initial_state": draw.array([batch, dim, states]),
    }
    u, delta, rates, b, c, skip, z, bias, initial = map(torch.from_numpy, inputs.values())
    delta = (F.softplus if has_softplus else torch.clone)(delta + bias[:, None])
    total = delta.cumsum(2)[:, :, None] * rates[..., None]
    terms = (delta * u)[:, :, None] * b.repeat_interleave(members, 1)
    decays = (total[..., None] - total[..., None, :]).exp().tril()
    h = total.exp() * initial[..., None] + (decays @ terms[..., None])[..., 0]
    y = ((h * c[:, None]).sum(2) + skip[:, None] * u) * F.silu(z)
    outputs = {"y": y.numpy(), "final_state": h[..., -1].numpy()}
    yield Example("selective_scan", inputs, outputs, {"delta_softplus": has_softplus})


@agrees
def test_einsum(draw):
    sizes = {letter: draw.integer(1, 4) for letter in "abZ"} | {"c": draw.choice([2, 2, 300])}
    batch, terms, x = draw.shape(ranks=(0, 2), sizes=(1, 3)), [], []
    for _ in range(draw.integer(1, 3)):
        letters = [draw.choice("abZ") for _ in range(draw.integer(0, 2))] + ["c"] * draw.flag()
        at = draw.integer(0, len(letters))
        shape = [sizes[letter] for letter in letters]
        terms.append("".join([*letters[:at], "...", *letters[at:]]))
        x.append(draw.array([*shape[:at], *draw.part_of(batch), *shape[at:]]))
    equation = ", ".join(terms)
    if draw.flag():
        equation += " -> " + "".join(c for c in "cZba" if c in equation and draw.flag()) + "..."
    attrs = {"equation": equation}
    yield from by_torch(draw, "einsum", lambda x: torch.einsum(equation, *x), {"x": x}, attrs)


@briefly
def test_trilu(draw):
    attrs = {"k": draw.integer(-6, 6), "upper": draw.flag()}
    function = torch.triu if attrs["upper"] else torch.tril
    inputs = {"x": draw.array(draw.shape(ranks=(2, 4)))}
    yield from by_torch(draw, "trilu", lambda x: function(x, attrs["k"]), inputs, attrs)


def draw_rows(draw, front, sizes):
    return np.stack([draw.rng.integers(-size, size, front) for size in sizes], -1)


@briefly
def test_gather_nd(draw):
    shape = draw.shape(ranks=(1, 4))
    batch = draw.integer(0, len(shape) - 1)
    indexed = shape[batch : draw.integer(batch + 1, len(shape))]
    inputs = {"x": draw.array(shape), "indices": draw_rows(draw, [*shape[:batch], 3], indexed)}
    attrs = {"batch_dims": batch}
    yield Example("gather_nd", inputs, {"y": by_onnx_reference("GatherND", inputs, attrs)}, attrs)


@briefly
def test_scatter_nd(draw):
    shape = draw.shape(ranks=(1, 4))
    depth, attrs = (
        draw.integer(1, len(shape)),
        {"reduction": draw.choice(["add", "mul", "max", "min"])},
    )
    inputs = {
        "x": draw.array(shape),
        "indices": draw_rows(draw, [2, 3], shape[:depth]),
        "updates": draw.array([2, 3, *shape[depth:]]),
    }
    yield Example("scatter_nd", inputs, {"y": by_onnxruntime("ScatterND", inputs, attrs)}, attrs)
