"""The gated delta rule and the selective scan."""

from itertools import pairwise

import numpy as np
from kit import BF16, F32, NARROW, case, right, rounded, tf32, wrong


def delta_case(batch, length, heads, value_heads, keys, values, sequences, attrs=None, **more):
    inputs = {
        "q": [batch, length, heads, keys],
        "k": [batch, length, heads, keys],
        "v": [batch, length, value_heads, values],
        "g": {"shape": [batch, length, value_heads], "dtype": "f32"},
        "beta": [batch, length, value_heads],
        "initial_state": {"shape": [sequences, value_heads, keys, values], "dtype": "f32"},
    }
    own = dict.fromkeys(["k", "g", "beta", "cu_seqlens"])
    case("gated_delta_rule", **inputs, **more, attrs=attrs, plain=own)


delta_case(1, 150, 2, 4, 32, 24, 1)
delta_case(1, 75, 4, 4, 16, 16, 4, {"use_qk_l2norm_in_kernel": True}, cu_seqlens=[5])


def same(x):
    return x


def by_sequence(scan, given, epsilon=1e-6, spread=np.repeat, carries=False, **settings):
    """Gives `scan` one sequence at a time, as [heads, steps, width]."""
    q, k, v, g, beta = (given[name][0].swapaxes(0, 1) for name in ("q", "k", "v", "g", "beta"))
    if given["use_qk_l2norm_in_kernel"]:
        store = settings.get("store", same)
        q, k = (store(x / np.sqrt((x * x).sum(-1, keepdims=True) + F32(epsilon))) for x in (q, k))
    own = spread(np.arange(len(q)), len(v) // len(q))
    steps = q[own], k[own], v, g[..., None], beta[..., None]
    y, states = np.zeros_like(v), given["initial_state"].copy()
    for i, (start, end) in enumerate(pairwise(given.get("cu_seqlens", [0, v.shape[1]]))):
        state = states[i - 1 if carries and i else i]
        part = [x[:, start:end] for x in steps]
        states[i] = scan(*part, state, y[:, start:end], **settings)
    return (y * F32(given["scale"] or q.shape[-1] ** -0.5)).swapaxes(0, 1)[None], states


def step_by_step(q, k, v, g, beta, state, y, keep=same, fault=None):
    for t in range(q.shape[1]):
        key, before = k[:, t, None], state
        state = state * np.exp(g[:, t, None])
        held = key @ (before if fault == "undecayed" else state)
        value, share = v[:, t, None], beta[:, t, None]
        change = share * value - held if fault == "beta" else share * (value - held)
        before, state = state, keep(state + key.swapaxes(1, 2) * change)
        y[:, t] = (q[:, t, None] @ (before if fault == "late" else state))[:, 0]
    return state


def in_chunks(q, k, v, g, beta, state, y, size=64, store=same, fault=None):
    for start in range(0, q.shape[1], size):
        qs, ks, vs, gs, betas = (x[:, start : start + size] for x in (q, k, v, g, beta))
        total, keys = np.cumsum(gs, 1, F32), ks.swapaxes(1, 2)
        decays = np.tril(np.exp(total - total.swapaxes(1, 2)))
        if fault == "factored":
            decays = np.tril(np.exp(total) * np.exp(-total.swapaxes(1, 2)))
        if fault == "multiplied":
            decays = np.exp(total - total.swapaxes(1, 2)) * np.tri(len(total[0]), dtype=F32)
        system, eye = np.tril(betas * (ks @ keys) * decays, -1), np.eye(len(total[0]), dtype=F32)
        inverse = np.broadcast_to(eye, system.shape).copy()
        for i in range(1, len(eye)):
            inverse[:, i] -= (system[:, i, None, :i] @ inverse[:, :i])[:, 0]
        if fault == "series":
            inverse = (eye - system) @ (eye + system @ system)
        inverse, read = store(inverse), store(state)
        weights = store(inverse @ store(ks * betas * np.exp(total)))
        news = store(store(inverse @ store(vs * betas)) - weights @ read)
        y[:, start : start + size] = (qs @ read) * np.exp(total) + store(qs @ keys * decays) @ news
        last = 0 * total[:, -1:] if fault == "tail" and len(eye) < size else total[:, -1:]
        state = state * np.exp(last) + keys @ store(news * np.exp(total[:, -1:] - total))
    return state


@right("gated_delta_rule")
def recurrent(**given):
    """One token at a time."""
    return by_sequence(step_by_step, given)


@right("gated_delta_rule")
def chunks_of_64(dtype, **given):
    """In chunks, with every operand of a product stored for the tensor cores."""
    return by_sequence(in_chunks, given, store=lambda x: rounded(x, dtype))


@right("gated_delta_rule")
def chunks_of_16(dtype, **given):
    """Likewise in short chunks."""
    return by_sequence(in_chunks, given, size=16, store=lambda x: rounded(x, dtype))


@right("gated_delta_rule")
def chunks_of_128(**given):
    """In long chunks, all in f32."""
    return by_sequence(in_chunks, given, size=128)


@wrong("gated_delta_rule")
def initial_state_ignored(**given):
    """It starts from zeros."""
    return recurrent(**given | {"initial_state": 0 * given["initial_state"]})


@wrong("gated_delta_rule")
def reads_undecayed_state(**given):
    """What the key holds is read before the decay."""
    return by_sequence(step_by_step, given, fault="undecayed")


@wrong("gated_delta_rule")
def beta_on_value_only(**given):
    """All that the key holds is erased, whatever beta is."""
    return by_sequence(step_by_step, given, fault="beta")


@wrong("gated_delta_rule")
def output_before_update(**given):
    """A query does not see its own token."""
    return by_sequence(step_by_step, given, fault="late")


@wrong("gated_delta_rule")
def heads_interleaved(**given):
    """Value head h reads key head h % H."""
    return by_sequence(step_by_step, given, spread=np.tile)


@wrong("gated_delta_rule")
def state_crosses_sequences(**given):
    """A sequence starts from the state of the one before."""
    return by_sequence(step_by_step, given, carries=True)


@wrong("gated_delta_rule")
def empty_sequence_clears_state(**given):
    """An empty sequence's final state is 0."""
    y, states = recurrent(**given)
    states[np.diff(given.get("cu_seqlens", [0, 1])) == 0] = 0
    return y, states


@wrong("gated_delta_rule")
def other_epsilon(**given):
    """The norms have an epsilon of 1e-12."""
    return by_sequence(step_by_step, given, epsilon=1e-12)


@wrong("gated_delta_rule")
def decays_factored(**given):
    """It takes exp(a) * exp(-b) for exp(a - b)."""
    return by_sequence(in_chunks, given, fault="factored")


@wrong("gated_delta_rule")
def mask_multiplied(**given):
    """Decays above the diagonal overflow, and are then multiplied by 0."""
    return by_sequence(in_chunks, given, fault="multiplied")


@wrong("gated_delta_rule")
def inverse_cut_short(**given):
    """It takes four terms of the inverse's series."""
    return by_sequence(in_chunks, given, size=16, fault="series")


@wrong("gated_delta_rule")
def last_chunk_not_decayed(**given):
    """A short last chunk reads its total decay from the padding."""
    return by_sequence(in_chunks, given, fault="tail")


@wrong("gated_delta_rule", dtypes=NARROW, pattern="precision")
def narrow_state(dtype, **given):
    """The state is stored in the inputs' type after each token."""
    return by_sequence(step_by_step, given, keep=lambda x: rounded(x, dtype))


@wrong("gated_delta_rule", dtypes=("f32",), pattern="precision")
def chunks_in_tf32(**given):
    """The products take TF32."""
    return by_sequence(in_chunks, given, store=tf32)


def scan_case(batch, channels, length, states, groups, attrs=None, **more):
    weights = [batch, *groups, states, length]
    case(
        "selective_scan",
        u=[batch, channels, length],
        delta=[batch, channels, length],
        A={"shape": [channels, states], "dtype": "f32"},
        B=weights,
        C=weights,
        initial_state={"shape": [batch, channels, states], "dtype": "f32"},
        **more,
        attrs=attrs,
        plain=dict.fromkeys(["delta", "A", "delta_bias"]),
    )


scan_case(2, 6, 150, 16, [], {"delta_softplus": True}, D=[6], z=[2, 6, 150], delta_bias=[6])
scan_case(1, 8, 70, 5, [2])


def softplus(x):
    return np.where(x > 20, x, np.log1p(np.exp(x)))


def one_by_one(exponents, terms, state, keep=same):
    states = np.empty_like(terms)
    for t in range(terms.shape[-1]):
        states[..., t] = state = keep(np.exp(exponents[..., t]) * state + terms[..., t])
    return states


def scanned(given, scan=one_by_one, activation=softplus, spread=np.repeat, fault=None):
    u, delta, rates = given["u"], given["delta"], given["A"][..., None]
    bias = given.get("delta_bias", np.zeros(1, F32))[:, None]
    delta = delta if fault == "bias" else delta + bias
    delta = activation(delta) if given["delta_softplus"] else delta
    delta = (delta + bias if fault == "bias" else delta)[:, :, None]
    b, c = (given[name].reshape(len(u), -1, rates.shape[1], u.shape[2]) for name in "BC")
    own = spread(np.arange(b.shape[1]), u.shape[1] // b.shape[1])
    held = np.expm1(delta * rates) / rates if fault == "hold" else delta
    states = scan(delta * rates, held * b[:, own] * u[:, :, None], given["initial_state"])
    y, skip = (states * c[:, own]).sum(2), given.get("D", np.zeros(1, F32))[:, None] * u
    gate = given["z"] / (1 + np.exp(-given["z"])) if "z" in given else 1
    return y * gate + skip if fault == "skip" else (y + skip) * gate, states[..., -1]


@right("selective_scan")
def sequential(**given):
    """One step at a time."""
    return scanned(given)


@right("selective_scan")
def by_doubling(**given):
    """A parallel scan of pairs, with exp2, and softplus as log(1 + exp(x))."""

    def scan(exponents, terms, state):
        decays, terms = np.exp2(exponents * F32(np.log2(np.e))), terms.copy()
        for shift in 2 ** np.arange(terms.shape[-1].bit_length()):
            terms[..., shift:] += decays[..., shift:] * terms[..., :-shift]
            decays[..., shift:] = decays[..., shift:] * decays[..., :-shift]
        return terms + decays * state[..., None]

    return scanned(given, scan, lambda x: np.where(x > 20, x, np.log(1 + np.exp(x))))


def chunked(exponents, terms, state, fault=None):
    states = np.empty_like(terms)
    for start in range(0, terms.shape[-1], 64):
        total, own = (
            np.cumsum(exponents[..., start : start + 64], -1),
            terms[..., start : start + 64],
        )
        if fault == "divided":
            inside = np.exp(total) * np.cumsum(own / np.exp(total), -1)
        else:
            inside = (np.tril(np.exp(total[..., None] - total[..., None, :])) @ own[..., None])[
                ..., 0
            ]
        states[..., start : start + 64] = inside + np.exp(total) * state[..., None]
        state = inside[..., -1] if fault == "carry" else states[..., start + own.shape[-1] - 1]
    return states


@right("selective_scan")
def by_running_sums(**given):
    """In chunks, with decays from differences of running sums."""
    return scanned(given, chunked)


@wrong("selective_scan")
def starts_from_zeros(**given):
    """It ignores the initial state."""
    return scanned(given | {"initial_state": 0 * given["initial_state"]})


@wrong("selective_scan")
def carries_one_chunk(**given):
    """What is carried over is the last chunk's own part."""
    return scanned(given, lambda *parts: chunked(*parts, fault="carry"))


@wrong("selective_scan")
def divides_by_decay(**given):
    """Inside a chunk it divides by the running product of the decays."""
    return scanned(given, lambda *parts: chunked(*parts, fault="divided"))


@wrong("selective_scan")
def softplus_overflows(**given):
    """The softplus has no threshold."""
    return scanned(given, activation=lambda x: np.log1p(np.exp(x)))


@wrong("selective_scan")
def bias_after_softplus(**given):
    """The bias is added last."""
    return scanned(given, fault="bias")


@wrong("selective_scan")
def zero_order_hold(**given):
    """It takes B as the paper does, and not as the kernel."""
    return scanned(given, fault="hold")


@wrong("selective_scan")
def skip_not_gated(**given):
    """D * u is added after the gate."""
    return scanned(given, fault="skip")


@wrong("selective_scan")
def groups_interleaved(**given):
    """Channel d reads group d % G."""
    return scanned(given, spread=np.tile)


@wrong("selective_scan")
def padding_decays_state(**given):
    """The final state has gone through padded steps, whose delta is softplus(0)."""
    y, state = scanned(given)
    padding = -y.shape[2] % 4 * given["delta_softplus"]
    return y, state * np.exp(padding * F32(np.log(2)) * given["A"])


@wrong("selective_scan", dtypes=NARROW, pattern="precision")
def state_in_narrow_type(dtype, **given):
    """The state is stored in the inputs' type after each step."""
    return scanned(given, lambda *parts: one_by_one(*parts, keep=lambda x: rounded(x, dtype)))


@wrong("selective_scan", pattern="precision")
def rates_in_bf16(**given):
    """A is rounded to bf16."""
    return scanned(given | {"A": rounded(given["A"], BF16)})
