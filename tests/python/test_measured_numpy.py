"""The allowances that runs with rounding errors give a NumPy baseline."""

import math

import numpy as np
import pytest
from numpy import zeros

from measuring import Baseline, Untrackable

BUFFER = np.zeros((8, 32))


def inputs(dtype=np.float32):
    random = np.random.default_rng(0)
    return [random.normal(size=shape).astype(np.float32).astype(dtype) for shape in ((8, 32), 32)]


def scan(x, w):
    out, state = zeros(x.shape, x.dtype), np.zeros(32, dtype=x.dtype)
    for i, row in enumerate(x):
        state *= np.tanh(w)
        state += row
        out[i] = state
    return np.multiply(out, 2, out=out)


def totals(x, w):
    total = w[0]
    for value in w:
        before = total
        total += value
    return np.array([total, before])


def scattered(x, w):
    out, best = np.zeros_like(x[:3]), np.argsort(-x, -1)[:3, :2]
    np.add.at(out, np.arange(8) % 3, x)
    np.put_along_axis(out, best, w[:2], -1)
    return out


FUNCTIONS = {
    "scan": scan,
    "totals": totals,
    "scattered": scattered,
    "norm": lambda x, w: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * w,
    "products": lambda x, w: np.einsum("ij,kj->ik", x, x) + x.dot(w) + x @ x.T,
    "composites": lambda x, w: x.var(0, ddof=1) + np.linalg.norm(x, axis=0) + np.median(x, 0),
    "running": lambda x, w: np.cumsum(x, 1) + np.cumprod(np.tanh(w)),
    "moves": lambda x, w: np.pad(np.where(x > 0, x, 0.1 * x).clip(-1), 1).reshape(2, -1).T,
    "fourier": lambda x, w: np.fft.irfft(np.fft.rfft(x) * np.fft.rfft(w)),
    "numbers": lambda x, w: x / math.sqrt(float((w * w).sum())),
    "noise": lambda x, w: x + 0 * np.random.rand(32).astype(x.dtype),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_plain_f32_passes_within_a_narrow_allowance(name):
    baseline = Baseline(FUNCTIONS[name], *inputs())
    assert baseline.accepts(baseline.eager())
    assert 0 < baseline.width() < 1e-4
    assert baseline.dtypes == [np.float32]
    expected = FUNCTIONS[name](*inputs(np.float64))
    assert baseline.run(0)[0] == pytest.approx(expected, rel=1e-11, abs=1e-13)


def test_types_are_promoted_as_numpy_does():
    def function(x, w):
        assert isinstance(x, np.ndarray) and np.finfo(x.dtype).eps == 2**-10
        return x * 2.0, x * np.float32(2), x * np.arange(32), x > 0, x.sum(dtype=np.float32)

    baseline = Baseline(function, *inputs(np.float16))
    baseline.run(1)
    assert baseline.dtypes == [y.dtype for y in baseline.eager()]


def test_astype_only_marks_where_a_kernel_may_round():
    x, w = inputs(np.float16)
    stepwise, fused = np.exp(x) * w, (np.exp(x.astype(float)) * w).astype(x.dtype)
    narrow = Baseline(lambda x, w: np.exp(x) * w, x, w)
    assert narrow.accepts(stepwise) and narrow.accepts(fused)
    strict = Baseline(lambda x, w: (np.exp(x.astype(float)) * w).astype(x.dtype), x, w)
    assert strict.accepts(fused) and not strict.accepts(stepwise)


def test_of_two_equal_products_only_one_may_be_rounded():
    x, w = inputs(np.float16)
    baseline = Baseline(lambda x, w: x * w - w * x, x, w)
    assert baseline.accepts((x * w - w.astype(float) * x).astype(x.dtype))


def test_a_table_made_in_the_function_may_be_made_in_f32():
    def function(x, w, dtype=float):
        rates = 100 ** -(np.arange(32, dtype=dtype) / 32)
        return x * np.cos(np.arange(5000, 5008, dtype=dtype)[:, None] * rates)

    x, w = inputs()
    assert Baseline(function, x, w).accepts(function(x, w, np.float32))


def test_unseeded_draws_do_not_count_as_rounding():
    def function(x, w):
        return x + np.random.default_rng().random(32) + np.random.rand(32)

    assert Baseline(function, *inputs()).width() < 1e-5


def buffered(x, w):
    BUFFER[:] = x
    return BUFFER


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, w: np.linalg.inv(x[:, :8]), "numpy.linalg.inv"),
        (lambda x, w: np.vectorize(math.erf)(x), "calls numpy"),
        (lambda x, w: np.frompyfunc(math.erf, 1, 1)(x), "erf.*not NumPy's"),
        (lambda x, w: np.array([math.exp(value) for value in x.ravel()]), "Python numbers"),
        (lambda x, w: memoryview(x), "outside NumPy"),
        (buffered, "made outside it"),
    ],
)
def test_what_cannot_be_followed_is_refused(function, words):
    with pytest.raises(Untrackable, match=f"{words}.*write a tolerance.*\n  test_measured_numpy"):
        Baseline(function, *inputs()).run(0)
