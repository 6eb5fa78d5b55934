"""Kernels that round as a `precision` key declares, each with faults that options switch on.

`way` is `once` (f64, rounded at the end), `stages` (every step stored), `sums` (every partial sum
stored) or `both`. `form` picks one of several usual formulas.
"""

import numpy as np

OPTIONS = ("way", "form", "fault")

np.seterr(all="ignore")

ROOT, CUBIC = np.sqrt(2 / np.pi), 0.044715


class Arithmetic:
    def __init__(self, like, options):
        self.dtype = like.dtype
        self.way = options.get("way", "stages")
        self.form = options.get("form")
        self.fault = options.get("fault")

    def store(self, x):
        return np.asarray(x).astype(self.dtype)

    def __call__(self, x):
        """The result of one step."""
        return wide(self.store(x)) if self.way in ("stages", "both") else x

    def add(self, terms):
        total = 0
        for term in terms:
            total = wide(self.store(total + term))
        return total

    def sum(self, x):
        if self.way in ("sums", "both"):
            return self.add(np.moveaxis(x, -1, 0))[..., None]
        return self(x.sum(-1, keepdims=True))

    def product(self, a, b):
        if self.way in ("sums", "both"):
            return self.add(a[..., k, None] * b[..., None, k, :] for k in range(a.shape[-1]))
        return self(a @ b)

    def kept(self, count):
        """The numbers of the terms that the fault leaves in a sum."""
        lost = {"last": [count - 1], "middle": [count // 2]}.get(self.fault, [])
        return np.delete(np.arange(count), lost)


def wide(x):
    return x.astype(np.float64)


def logistic(r, x):
    x = x * 1.1 if r.fault == "steep" else x
    if r.form == "tanh":
        return r(r(np.tanh(r(x / 2)) / 2) + 0.5)
    return r(1 / r(1 + r(np.exp(-x))))


def sigmoid(x, options):
    r = Arithmetic(x, options)
    return r.store(logistic(r, wide(x)))


def tanh(x, options):
    r = Arithmetic(x, options)
    return r.store(2 * logistic(r, 2 * wide(x)) - 1)


def swish(x, options, post=()):
    r, x = Arithmetic(x, options), wide(x)
    y = x * logistic(r, x)
    for step in post:
        y = r(y) * wide(step["b"])
    return r.store(y)


def swish_backward(x, dy, options):
    r, x, dy = Arithmetic(x, options), wide(x), wide(dy)
    gate = logistic(r, x)
    return r.store(r(dy * gate) + r(r(dy * x) * r(gate * r(1 - gate))))


def soft_plus(r, x):
    x = x * 1.05 if r.fault == "steep" else x
    return r(np.maximum(x, 0) + r(np.log(r(1 + r(np.exp(-abs(x)))))))


def softplus(x, options):
    r = Arithmetic(x, options)
    return r.store(soft_plus(r, wide(x)))


def mish(x, options):
    r = Arithmetic(x, options)
    return r.store(wide(x) * r(np.tanh(soft_plus(r, wide(x)))))


def elu(x, alpha, options):
    r, x = Arithmetic(x, options), wide(x)
    below = r(alpha) * r(r(np.exp(x * 1.1 if r.fault == "steep" else x)) - 1)
    return r.store(np.where(x < 0, below, x))


def hard_swish(x, options):
    r, x = Arithmetic(x, options), wide(x)
    slope = 0.2 if r.fault == "steep" else 1 / 6
    return r.store(x * np.clip(r(r(x * r(slope)) + 0.5), 0, 1))


def gelu_tanh(r, x):
    cubic = {"steep": 0.08, "cubic": 0.0445}.get(r.fault, CUBIC)
    inner = r(r(ROOT) * r(x + r(r(cubic) * r(r(x * x) * x))))
    # As in XLA and Eigen, whose tanh is 1 from about 8 on.
    limit = {"early": 6.5, "never": np.inf}.get(r.fault, 7.9)
    ceiling = 1 - 2.0**-24 if r.fault == "never" else 1
    return np.where(abs(inner) < limit, np.clip(r(np.tanh(inner)), -ceiling, ceiling), np.sign(x))


def gelu(x, approximate, options):
    r, x = Arithmetic(x, options), wide(x)
    if r.form != "table":
        return r.store(r(x / 2) * r(1 + gelu_tanh(r, x)))
    index = x.astype(np.float16)
    if r.fault == "neighbour":
        index = (index.view(np.uint16) & 0xFFFE).view(np.float16)
    entry = (wide(index) / 2 * (1 + gelu_tanh(r, wide(index)))).astype(np.float16)
    return r.store(np.where(x > 10, x, np.where(x < -10, 0, wide(entry))))


def gelu_backward(x, dy, approximate, options):
    r, x = Arithmetic(x, options), wide(x)
    t = gelu_tanh(r, x)
    steepness = r(r(ROOT) * r(1 + r(r(3 * CUBIC) * r(x * x))))
    return r.store(wide(dy) * r(r(1 + t) / 2 + r(r(x / 2 * r(1 - r(t * t))) * steepness)))


def weigh(r, x):
    powers = r(np.exp(r(x - x.max(-1, keepdims=True))))
    return r(powers / r.sum(powers[..., r.kept(x.shape[-1])]))


def softmax(x, options):
    r = Arithmetic(x, options)
    if r.form != "table":
        return r.store(weigh(r, wide(x)))
    index = (x - x.max(-1, keepdims=True)).astype(np.float16)
    powers = wide(np.exp(wide(index)).astype(np.float16))
    return r.store(powers / powers[..., r.kept(x.shape[-1])].sum(-1, keepdims=True))


def reduce_sum(x, axes, options):
    r = Arithmetic(x, options)
    return r.store(r.sum(wide(x)[..., r.kept(x.shape[-1])]))


def sum(x, options):
    r = Arithmetic(x[0], options)
    return r.store(r.add(wide(x[i]) for i in r.kept(len(x))))


def cum_sum(x, axis, options):
    r, x = Arithmetic(x, options), wide(x)
    y, kept = np.zeros_like(x), set(r.kept(x.shape[-1]))
    for i in range(x.shape[-1]):
        y[..., i] = r(y[..., i - 1] + (x[..., i] if i in kept else 0))
    return r.store(y)


def average_pool(x, kernel_shape, options):
    r = Arithmetic(x, options)
    windows = np.lib.stride_tricks.sliding_window_view(wide(x), kernel_shape, (2, 3))
    taps = np.moveaxis(windows.reshape(*windows.shape[:4], -1), -1, 0)
    return r.store(r.add(taps[r.kept(len(taps))]) * r(1 / len(taps)))


def matmul(a, b, options):
    r = Arithmetic(a, options)
    kept = r.kept(len(b))
    return r.store(r.product(wide(a)[:, kept], wide(b)[kept]))


def attention_weights(r, q, k, is_causal):
    scale = q.shape[-1] ** -0.5
    if r.form == "prescaled":
        scores = r.product(r(q * r(scale**0.5)), r(k * r(scale**0.5)).mT)
    else:
        scores = r(r.product(q, k.mT) * r(scale))
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    powers = r(np.exp(r(scores - scores.max(-1, keepdims=True))))
    return r(powers / r.sum(powers))


def attention(q, k, v, is_causal, options, nonpad_kv_seqlen=None):
    r = Arithmetic(q, options)
    lengths = [k.shape[2]] * len(k) if nonpad_kv_seqlen is None else nonpad_kv_seqlen
    samples = []
    for sample, length in enumerate(lengths):
        keys, values = (wide(cache[sample][:, r.kept(length)]) for cache in (k, v))
        samples.append(r.product(attention_weights(r, wide(q[sample]), keys, is_causal), values))
    return r.store(samples)


def attention_backward(q, k, v, dy, is_causal, options):
    r = Arithmetic(q, options)
    q, k, v, dy = map(wide, (q, k, v, dy))
    p, dp = attention_weights(r, q, k, is_causal), r.product(dy, v.mT)
    mean = r.sum(r(p * dp)[..., r.kept(k.shape[2])])
    ds = r(r(p * r(dp - mean)) * r(q.shape[-1] ** -0.5))
    return [r.store(r.product(*pair)) for pair in ((ds, k), (ds.mT, q), (p.mT, dy))]


def flushed(r, x):
    """`x` with zeros for subnormals, except in a last element that a scalar loop would handle."""
    limit = 2.0**-14 if r.dtype == np.float16 else 2.0**-126
    is_tiny = abs(wide(x)) < (4 * limit if r.fault == "too-many" else limit)
    is_tiny.flat[-1] = False
    return np.where(is_tiny, np.copysign(0, wide(x)), wide(x))


def log(x, options):
    r = Arithmetic(x, options)
    return r.store(np.log(flushed(r, x)))


def floor(x, options):
    r = Arithmetic(x, options)
    return r.store(np.floor(flushed(r, x)))


def mul(a, b, options):
    r = Arithmetic(a, options)
    return r.store(flushed(r, flushed(r, a) * flushed(r, b)))


def arg_max(x, options):
    return flushed(Arithmetic(x, options), x).argmax(0, keepdims=True)
