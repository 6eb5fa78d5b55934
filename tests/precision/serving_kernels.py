"""Kernels for test_serving_data.py. The option `way` picks a fault, or another right way."""

import numpy as np

OPTIONS = ("way",)
F32 = np.float32
np.seterr(all="ignore")


def wide(*arrays):
    return [x.astype(F32) for x in arrays]


def stored(x, like):
    return x.astype(like.dtype).astype(F32)


def gated_delta_rule(q, k, v, g, beta, options, initial_state=None):
    way, (qs, ks, vs, decays, betas) = options["way"], wide(q, k, v, g, beta)
    decays = stored(np.exp(decays), v) if way == "narrow_decay" else np.exp(decays)
    state, y = np.zeros((len(k), *k.shape[2:], v.shape[3]), F32), np.zeros_like(vs)
    state += 0 if initial_state is None else initial_state.astype(F32)
    for t in range(v.shape[1]):
        state, key = state * decays[:, t, :, None, None], ks[:, t, :, :, None]
        state += key * (betas[:, t, :, None] * (vs[:, t] - (key * state).sum(2)))[:, :, None]
        if way == "narrow_state" or (way == "narrow_carry" and t % 64 == 63):
            state = stored(state, v)
        y[:, t] = (qs[:, t, :, :, None] * state).sum(2) * F32(q.shape[3] ** -0.5)
    return y.astype(v.dtype), state


def selective_scan(u, delta, z, delta_softplus, options, **more):
    assert delta_softplus
    way = options["way"]
    us, steps, zs, rates, b, c = wide(u, delta, z, more["A"], more["B"], more["C"])
    steps = np.where(steps > (5 if way == "early_threshold" else 20), steps, np.logaddexp(0, steps))
    state, y = np.zeros((len(u), *rates.shape), F32), np.zeros_like(us)
    for t in range(u.shape[2]):
        step = steps[..., t, None]
        state = np.exp(step * rates) * state + step * us[..., t, None] * b[:, None, :, t]
        y[..., t] = (state * c[:, None, :, t]).sum(2)
    gate = zs / (1 + np.exp(-zs))
    return (y * (stored(gate, z) if way == "narrow_gate" else gate)).astype(u.dtype), state


def cross_entropy(logits, target, options):
    way, x, target = options["way"], logits.astype(F32)[target >= 0], target[target >= 0]
    lse = np.full(len(x), -np.inf, F32)
    for block in np.array_split(x, 4, axis=1):
        peak = block.max(1, keepdims=True)
        peak = peak if way == "empty_tile" else np.where(peak == -np.inf, 0, peak)
        lse = np.logaddexp(lse, peak[:, 0] + np.log(np.exp(block - peak).sum(1)))
    losses = (stored(lse, logits) if way == "narrow_lse" else lse) - x[np.arange(len(x)), target]
    losses += 0 * x.mean(1) if way == "always_smooths" else 0
    return np.asarray(losses.mean()).astype(logits.dtype)


def moe_route(logits, k, options, outputs):
    p = np.exp(logits - logits.max(1, keepdims=True))
    p /= p.sum(1, keepdims=True)
    left, experts = p.copy(), np.zeros((len(p), k), outputs[1][2])
    for i in range(k):
        experts[:, i] = left.argmax(1)
        left[np.arange(len(p)), experts[:, i]] = 0 if options["way"] == "strikes_with_0" else -1
    return np.take_along_axis(p, experts, 1), experts


def grouped_matmul(a, b, offsets, options):
    y, group = np.zeros((len(a), b.shape[2]), a.dtype), np.searchsorted(offsets, 0, "right") - 1
    for row in range(len(a)):
        for _ in range(2 if options["way"] == "skips_one_empty" else len(b)):
            group += row >= offsets[group + 1]
        y[row] = a[row] @ b[group]
    return y


def merge_attention(y_a, lse_a, y_b, lse_b, options):
    lse, y = np.logaddexp(lse_a, lse_b), np.zeros_like(y_a)
    least = 1e-4 if options["way"] == "drops_weak_side" else 0
    for side, own in ((y_a, lse_a), (y_b, lse_b)):
        weight = np.exp(own - lse)[..., None]
        y += np.where(weight > least, weight * side, 0)
    return y, lse


def cache_write(cache, x, slots, options):
    y = cache.copy()
    x = x.astype(np.float16).astype(x.dtype) if options["way"] == "by_way_of_f16" else x
    y[np.divmod(slots[slots >= 0], cache.shape[1])] = x[slots >= 0]
    return y


def attention(q, k, v, softcap, options):
    x = q @ k.swapaxes(2, 3) * F32(q.shape[3] ** -0.5 / softcap)
    sign = {"tanh_overflows_above": 1, "tanh_overflows_below": -1}.get(options["way"])
    x = sign * np.expm1(2 * sign * x) / (np.exp(2 * sign * x) + 1) if sign else np.tanh(x)
    p = np.exp(F32(softcap) * (x - x.max(3, keepdims=True)))
    return p / p.sum(3, keepdims=True) @ v


def dynamic_quantize(x, to, options):
    assert to == "i8"
    scale = stored(abs(x.astype(F32)).max(1, keepdims=True) / 127, x)
    steps = stored(x.astype(F32) / np.where(scale > 0, scale, 1), x).clip(-127, 127)
    return (np.trunc if options["way"] == "truncates" else np.rint)(steps).astype("i1"), scale
